package checks

import (
	"slices"
	"strings"
	"time"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Webhook reports what an operator's validating webhook refuses.
type Webhook struct {
	*rule.Pass
	Operator string
}

// Refuses reports an error for what all current releases refuse. Inside Argo CD it is a warning, since the app may still sync.
func (w Webhook) Refuses(at manifest.Field, format string, args ...any) {
	refusal := rule.Error(format+", which "+w.Operator+" refuses", args...)
	Report(w.Pass, at, refusal.With(finding.FailsSync).Except("the webhook may be turned off, or the object be live already"))
}

// MayRefuse reports a warning for what only recent releases refuse.
func (w Webhook) MayRefuse(at manifest.Field, format string, args ...any) {
	Report(w.Pass, at, rule.Warning(format+", which recent releases of "+w.Operator+" refuse", args...))
}

// Requires refuses each path, such as secretRef.name, that is blank. It does nothing if the parent is absent.
func (w Webhook) Requires(parent manifest.Field, paths ...string) {
	for _, path := range paths {
		if at := parent.Get(strings.Split(path, ".")...); parent.Map() != nil && at.IsBlankText() {
			w.Refuses(at, "%s has no %s", describe(parent), path)
		}
	}
}

// OneOf refuses a map with several of the keys. One with none gets a warning, since a later release may have more keys.
func (w Webhook) OneOf(parent manifest.Field, keys ...string) {
	w.AtMostOneOf(parent, keys...)
	if parent.Map() != nil && len(SetKeys(parent, keys...)) == 0 {
		Report(w.Pass, parent, rule.Warning("%s has none of %s, which %s refuses", describe(parent), strings.Join(keys, ", "), w.Operator))
	}
}

// AtMostOneOf refuses a map with several of the keys.
func (w Webhook) AtMostOneOf(parent manifest.Field, keys ...string) {
	if set := SetKeys(parent, keys...); len(set) > 1 {
		w.Refuses(parent.Get(set[1]), "%s are set together", rule.InWords(set))
	}
}

// Duration parses a Go duration, and refuses a string that is not one.
func (w Webhook) Duration(at manifest.Field) (time.Duration, bool) {
	text, isText := at.Value.(string)
	duration, err := time.ParseDuration(text)
	if isText && err != nil {
		w.Refuses(at, "%q is not a duration in h, m and s", text)
	}
	return duration, err == nil
}

// SetKeys returns those of the keys that have a value other than null or "".
func SetKeys(parent manifest.Field, keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return parent.Get(key).IsBlankText() })
}

// describe returns a field's key, or "the entry" for an item of a list.
func describe(f manifest.Field) string {
	if f.Path.Last().IsIndex {
		return "the entry"
	}
	return f.Key()
}

// Duplicates returns each field that repeats the text of an earlier one.
func Duplicates(fields []manifest.Field) []manifest.Field {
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
