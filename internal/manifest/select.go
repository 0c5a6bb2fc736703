package manifest

import (
	"slices"
	"strings"
)

// Select returns the fields that are set where a pattern such as endpoints[].relabelings[] leads.
func (f Field) Select(patterns ...string) []Field {
	var found []Field
	for _, pattern := range patterns {
		found = appendSelected(found, f, pattern)
	}
	return found
}

func appendSelected(found []Field, at Field, pattern string) []Field {
	if pattern == "" {
		return append(found, at)
	}
	step, rest, _ := strings.Cut(pattern, ".")
	key, isList := strings.CutSuffix(step, "[]")
	if at.Map()[key] == nil {
		return found
	}
	if !isList {
		return appendSelected(found, at.Get(key), rest)
	}
	for _, item := range at.Get(key).Items() {
		found = appendSelected(found, item, rest)
	}
	return found
}

// MapsBelow returns every map at or below a field, in a fixed order. It does not enter the skipped keys.
func (f Field) MapsBelow(skipped ...string) []Field {
	var found []Field
	children := f.Items()
	if f.Map() != nil {
		found, children = append(found, f), f.Entries()
	}
	for _, child := range children {
		if child.Len() > 0 && !slices.Contains(skipped, child.Key()) {
			found = append(found, child.MapsBelow(skipped...)...)
		}
	}
	return found
}

// IsBlankText reports whether a string field is absent, null or "". A value of another type is the schema's to refuse.
func (f Field) IsBlankText() bool { return f.Value == nil || f.Value == "" }

// IsBlankList reports whether a list field is absent, null or empty.
func (f Field) IsBlankList() bool {
	list, isList := f.Value.([]any)
	return f.Value == nil || (isList && len(list) == 0)
}
