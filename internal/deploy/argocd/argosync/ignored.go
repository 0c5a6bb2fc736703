package argosync

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Ignored is what an Application's ignoreDifferences says of one object.
type Ignored struct {
	// pointers are its JSON pointers, each cut into keys.
	pointers [][]string
	// IsOpen says that a jq expression or a manager may cover any field, since they are not evaluated.
	IsOpen bool
}

// IgnoredIn takes the entries of ignoreDifferences.
func IgnoredIn(o *manifest.Object, entries []manifest.Field) Ignored {
	var ignored Ignored
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, entry := range entries {
		matches := func(key, value string, isOptional bool) bool {
			matched, _ := path.Match(entry.Get(key).Text(), value)
			return matched || (isOptional && entry.Get(key).Text() == "")
		}
		if !matches("group", o.Kind().Group, false) || !matches("kind", o.Kind().Kind, false) || !matches("name", o.Name(), true) || !matches("namespace", o.LiveNamespace(), true) {
			continue
		}
		ignored.IsOpen = ignored.IsOpen || entry.Get("jqPathExpressions").Len()+entry.Get("managedFieldsManagers").Len() > 0
		for _, pointer := range entry.Get("jsonPointers").Texts() {
			if keys := strings.Split(pointer, "/"); len(keys) > 1 && keys[0] == "" {
				for i, key := range keys {
					keys[i] = unescape.Replace(key)
				}
				ignored.pointers = append(ignored.pointers, keys[1:])
			}
		}
	}
	return ignored
}

// MayCover reports whether a field may be ignored.
func (i Ignored) MayCover(field manifest.Path) bool {
	keys := make([]string, len(field))
	for n, step := range field {
		if keys[n] = step.Key; step.IsIndex {
			keys[n] = strconv.Itoa(step.Index)
		}
	}
	// The live Secret has its stringData as data.
	stored := keys
	if field.Under("stringData") {
		stored = slices.Concat([]string{"data"}, keys[1:])
	}
	return i.IsOpen || slices.ContainsFunc(i.pointers, func(above []string) bool {
		return len(above) <= len(keys) && (slices.Equal(above, keys[:len(above)]) || slices.Equal(above, stored[:len(above)]))
	})
}

// Restore gives sent the live value at each pointer, as a sync with RespectIgnoreDifferences=true does.
// See normalizeTargetResources in https://github.com/argoproj/argo-cd/blob/v3.4.3/controller/sync.go.
func (i Ignored) Restore(sent, live map[string]any) {
	for _, pointer := range i.pointers {
		if pointer[0] != "status" {
			restored(sent, live, pointer)
		}
	}
}

// restored changes sent in place where it can. nil stands for no value.
func restored(sent, live any, keys []string) any {
	if len(keys) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	if items, isList := sent.([]any); isList {
		liveItems, _ := live.([]any)
		if n, err := strconv.Atoi(keys[0]); err == nil && n >= 0 && n < min(len(items), len(liveItems)) {
			items[n] = restored(items[n], liveItems[n], keys[1:])
		}
		return sent
	}
	fields, isMap := sent.(map[string]any)
	liveFields, _ := live.(map[string]any)
	switch value := restored(fields[keys[0]], liveFields[keys[0]], keys[1:]); {
	case value == nil:
		delete(fields, keys[0])
	case isMap:
		fields[keys[0]] = value
	case sent == nil:
		return map[string]any{keys[0]: value}
	}
	return sent
}
