package manifest

import (
	"maps"
	"slices"
)

// Field is a place in an object with the value found there, if any.
// Its readers give zero values for a missing field or one of another type, so they never panic.
//
// A value is nil, bool, int64, float64, string, []any or map[string]any.
type Field struct {
	Path   Path
	Value  any
	Exists bool
}

// Get descends through nested maps.
func (f Field) Get(keys ...string) Field {
	path := slices.Grow(slices.Clip(f.Path), len(keys))
	for _, key := range keys {
		path = append(path, Step{Key: key})
	}
	value, found := path[len(f.Path):].In(f.Value)
	return Field{Path: slices.Clip(path), Value: value, Exists: f.Exists && found}
}

// IsSet reports whether the field is there and not null.
func (f Field) IsSet() bool { return f.Value != nil }

// Items returns the elements of a list.
func (f Field) Items() []Field {
	list, _ := f.Value.([]any)
	items := make([]Field, len(list))
	for i, item := range list {
		items[i] = Field{Path: f.Path.Index(i), Value: item, Exists: true}
	}
	return items
}

// Entries returns the values of a map, ordered by key.
func (f Field) Entries() []Field {
	fields := f.Map()
	entries := make([]Field, 0, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		entries = append(entries, Field{Path: f.Path.Key(key), Value: fields[key], Exists: true})
	}
	return entries
}

// Key returns the map key that holds the field.
func (f Field) Key() string { return f.Path.Last().Key }

// Len returns the size of a list or map.
func (f Field) Len() int {
	if list, isList := f.Value.([]any); isList {
		return len(list)
	}
	return len(f.Map())
}

// Text returns a string value.
func (f Field) Text() string {
	text, _ := f.Value.(string)
	return text
}

// Int returns an integer value.
func (f Field) Int() (n int64, isInt bool) {
	n, isInt = f.Value.(int64)
	return n, isInt
}

// IsTrue reports whether the value is the boolean true.
func (f Field) IsTrue() bool { return f.Value == true }

// Map returns a map value, which the caller must not change.
func (f Field) Map() map[string]any {
	fields, _ := f.Value.(map[string]any)
	return fields
}

// Texts returns the strings of a list.
func (f Field) Texts() []string {
	list, _ := f.Value.([]any)
	var texts []string
	for _, item := range list {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// TextMap returns the string entries of a map, such as labels.
func (f Field) TextMap() map[string]string {
	texts := make(map[string]string, f.Len())
	for key, value := range f.Map() {
		if text, isText := value.(string); isText {
			texts[key] = text
		}
	}
	return texts
}
