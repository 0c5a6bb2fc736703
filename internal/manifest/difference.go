package manifest

import (
	"maps"
	"reflect"
	"slices"
)

// Differences returns the deepest paths at which two values differ. Lists of different lengths differ as a whole.
func Differences(a, b any) []Path { return differences(nil, a, b) }

func differences(at Path, a, b any) (found []Path) {
	mapA, isMapA := a.(map[string]any)
	mapB, isMapB := b.(map[string]any)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	switch {
	case isMapA && isMapB:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(mapA)), maps.Keys(mapB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = append(found, differences(at.Key(key), mapA[key], mapB[key])...)
		}
	case isListA && isListB && len(listA) == len(listB):
		for i := range listA {
			found = append(found, differences(at.Index(i), listA[i], listB[i])...)
		}
	case !reflect.DeepEqual(a, b):
		found = []Path{at}
	}
	return found
}

// Overwrite sets a field of a plain value in place, or with nil takes it out of its map. It is for copies that are only compared.
func Overwrite(value map[string]any, path Path, with any) {
	if len(path) == 0 {
		return
	}
	last := path.Last()
	parent, _ := path[:len(path)-1].In(value)
	switch holder := parent.(type) {
	case map[string]any:
		holder[last.Key] = with
		if with == nil {
			delete(holder, last.Key)
		}
	case []any:
		if last.IsIndex && last.Index < len(holder) {
			holder[last.Index] = with
		}
	}
}

// Showable returns a value of the object as YAML to be diffed by line, or no text for a nil one.
// What is secret by its place is masked, and marked where it differs from old, if there is one.
func (o *Object) Showable(value, old map[string]any) []byte {
	if value == nil {
		return nil
	}
	if old == nil {
		old = value
	}
	return []byte(emitter{lineEnd: "\n", showsLines: true}.block(o.maskable(value).Masked(old), 0))
}

// HasList reports whether any of the stream's objects stands in a List.
func (s *Stream) HasList() bool {
	return slices.ContainsFunc(s.documents, func(d *document) bool { return d.items != nil || d.whole.list != nil })
}
