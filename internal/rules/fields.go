package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

// fieldsAt returns the fields below root that a pattern such as endpoints[].relabelings[] leads to.
func fieldsAt(root manifest.Field, patterns ...string) []manifest.Field {
	var found []manifest.Field
	for _, pattern := range patterns {
		found = appendFieldsAt(found, root, pattern)
	}
	return found
}

func appendFieldsAt(found []manifest.Field, at manifest.Field, pattern string) []manifest.Field {
	if pattern == "" {
		return append(found, at)
	}
	step, rest, _ := strings.Cut(pattern, ".")
	key, isList := strings.CutSuffix(step, "[]")
	if at.Map()[key] == nil {
		return found
	}
	if !isList {
		return appendFieldsAt(found, at.Get(key), rest)
	}
	for _, item := range at.Get(key).Items() {
		found = appendFieldsAt(found, item, rest)
	}
	return found
}

// mapsBelow returns every map at or below a field, in a fixed order. It does not enter the skipped keys.
func mapsBelow(at manifest.Field, skipped ...string) []manifest.Field {
	var found []manifest.Field
	children := at.Items()
	if at.Map() != nil {
		found, children = append(found, at), at.Entries()
	}
	for _, child := range children {
		if child.Len() > 0 && !slices.Contains(skipped, child.Key()) {
			found = append(found, mapsBelow(child, skipped...)...)
		}
	}
	return found
}

// isBlankText reports whether a string field is absent, null or "". A value of another type is the schema's to refuse.
func isBlankText(f manifest.Field) bool { return f.Value == nil || f.Value == "" }

// isBlankList reports whether a list field is absent, null or empty.
func isBlankList(f manifest.Field) bool {
	list, isList := f.Value.([]any)
	return f.Value == nil || (isList && len(list) == 0)
}

// inWords lists names for a message: "a, b and c".
func inWords(names []string) string {
	const most = 6
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("%d more", len(names)-most+1))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// canSet reports whether a field can be written without replacing a value of the wrong shape above it.
func (c *Context) canSet(f manifest.Field) bool {
	for depth, step := range f.Path {
		if above := c.Object.At(f.Path[:depth]); !step.IsIndex && above.IsSet() && above.Map() == nil {
			return false
		}
	}
	return true
}
