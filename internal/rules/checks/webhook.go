package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Webhook reports what an operator's validating webhook refuses, where that does not fit a table of [Conditions].
type Webhook struct {
	*rule.Pass
	Operator string
}

// Refuses reports what is [Refused].
func (w Webhook) Refuses(at manifest.Field, format string, args ...any) {
	Report(w.Pass, at, Refused(w.Operator)(fmt.Sprintf(format, args...)))
}

// MayRefuse reports what [MayBeRefused].
func (w Webhook) MayRefuse(at manifest.Field, format string, args ...any) {
	Report(w.Pass, at, MayBeRefused(w.Operator)(fmt.Sprintf(format, args...)))
}

// Requires refuses each path, such as secretRef.name, that is blank. It does nothing if the parent is absent.
func (w Webhook) Requires(parent manifest.Field, paths ...string) {
	for _, path := range paths {
		if at := fieldAt(parent, path); parent.Map() != nil && at.IsBlankText() {
			w.Refuses(at, "%s has no %s", describe(parent), path)
		}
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

// Duplicates returns each field that repeats the text or number of an earlier one.
func Duplicates(fields []manifest.Field) []manifest.Field {
	var repeats []manifest.Field
	seen := map[string]bool{}
	for _, field := range fields {
		if seen[scalarOf(field)] {
			repeats = append(repeats, field)
		}
		seen[scalarOf(field)] = scalarOf(field) != ""
	}
	return repeats
}
