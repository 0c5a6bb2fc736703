package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// reader reads the entries of a config, and keeps the first error.
type reader struct {
	object *manifest.Object
	err    error
}

func (r *reader) fail(at manifest.Field, err error) {
	if r.err == nil && err != nil {
		r.err = &manifest.SetupError{Position: r.object.Position(at.Path), Reason: "config: " + err.Error()}
	}
}

// settings reads a map of keys. own has the readers of the keys that are particular to this map.
func (r *reader) settings(keys manifest.Field, own map[string]func(manifest.Field)) Config {
	var c Config
	for _, entry := range r.entries(keys) {
		if read, isOwn := own[entry.Key()]; isOwn {
			read(entry)
			continue
		}
		if _, err := FindKey(entry.Key()); err != nil {
			if hint := suggest.Hint(entry.Key(), slices.Sorted(maps.Keys(own))); hint != "" {
				err = fmt.Errorf("unknown key %q%s", entry.Key(), hint)
			}
			r.fail(entry, err)
		}
		r.fail(entry, c.Set(entry.Key(), r.texts(entry)...))
	}
	return c
}

func (r *reader) entries(f manifest.Field) []manifest.Field {
	if f.IsSet() && f.Map() == nil {
		r.fail(f, fmt.Errorf("%s: it takes a map of keys and values", f.Key()))
	}
	return f.Entries()
}

// texts returns values as they were typed, so that kubeVersion: 1.40 is not read as 1.4.
func (r *reader) texts(entry manifest.Field) []string {
	fields := []manifest.Field{entry}
	if _, isList := entry.Value.([]any); isList {
		fields = entry.Items()
	}
	var values []string
	for _, field := range fields {
		switch value := field.Value.(type) {
		case nil:
		case string:
			values = append(values, value)
		case []any, map[string]any:
			r.fail(entry, fmt.Errorf("%s: it takes text or a list of texts", entry.Key()))
		default:
			values = append(values, r.object.Typed(field.Path))
		}
	}
	return values
}

func (r *reader) textMap(f manifest.Field) map[string]string {
	texts := map[string]string{}
	for _, entry := range r.entries(f) {
		texts[entry.Key()] = strings.Join(r.texts(entry), ",")
	}
	return texts
}
