package checks

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Webhook reports what an operator's validating webhook refuses.
type Webhook struct {
	*rule.Pass
	// Of names the operator.
	Of string
}

// Refuses reports what every release in use refuses. An app may sync all the same, so inside Argo CD it is a warning.
func (w Webhook) Refuses(at manifest.Field, format string, args ...any) {
	Report(w.Pass, at, rule.Error(format+", which "+w.Of+" refuses", args...).Except("the webhook may be turned off, or the object be live already"))
}

// NowRefuses reports what older releases take.
func (w Webhook) NowRefuses(at manifest.Field, format string, args ...any) {
	Report(w.Pass, at, rule.Warning(format+", which recent releases of "+w.Of+" refuse", args...))
}

// Requires reports each blank string at a path such as key.name, if the holder is there.
func (w Webhook) Requires(holder manifest.Field, paths ...string) {
	for _, path := range paths {
		if at := holder.Get(strings.Split(path, ".")...); holder.Map() != nil && at.IsBlankText() {
			w.Refuses(at, "%s has no %s", NameOf(holder), path)
		}
	}
}

// OneOf reports a map that has none of the keys, or several. Other keys may be those of a later release.
func (w Webhook) OneOf(holder manifest.Field, keys ...string) {
	stated := Stated(holder, keys...)
	switch {
	case holder.Map() == nil:
	case len(stated) > 1:
		w.Refuses(holder.Get(stated[1]), "%s are set together", rule.InWords(stated))
	case len(stated) == 0:
		Report(w.Pass, holder, rule.Warning("%s has none of %s, which %s refuses", NameOf(holder), strings.Join(keys, ", "), w.Of))
	}
}

// Stated returns those of the keys that have a value other than null or "".
func Stated(holder manifest.Field, keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return holder.Get(key).IsBlankText() })
}

// NameOf returns a field's key, or "the entry" for an item of a list.
func NameOf(f manifest.Field) string {
	if f.Path.Last().IsIndex {
		return "the entry"
	}
	return f.Key()
}

// Repeats returns each field whose text an earlier one has too.
func Repeats(fields []manifest.Field) []manifest.Field {
	var repeats []manifest.Field
	seen := map[string]bool{}
	for _, field := range fields {
		if seen[field.Text()] {
			repeats = append(repeats, field)
		}
		seen[field.Text()] = field.Text() != ""
	}
	return repeats
}
