package manifest

import (
	"bytes"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/preadmit/preadmit/internal/finding"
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

// Overwrite changes a field of a plain value in place, if the value has it. It is for copies that are only compared.
func Overwrite(value map[string]any, path Path, with any) {
	if _, found := path.In(value); !found || len(path) == 0 {
		return
	}
	parent, _ := path[:len(path)-1].In(value)
	switch holder := parent.(type) {
	case map[string]any:
		holder[path.Last().Key] = with
	case []any:
		holder[path.Last().Index] = with
	}
}

// Unstable holds the fields that differ between two renders, by the object's identity in the first.
type Unstable map[finding.Ref][]Path

// CompareRenders pairs the objects of two renders by their order, since a name may differ too.
// It parses only the documents whose text differs, and finds nothing if either render does not parse.
func CompareRenders(ctx context.Context, first, second Source) Unstable {
	a, errA := split(first)
	b, errB := split(second)
	if errA != nil || errB != nil {
		return nil
	}
	unstable := Unstable{}
	for i, d := range a.documents[:min(len(a.documents), len(b.documents))] {
		if bytes.Equal(d.text, b.documents[i].text) {
			continue
		}
		one, errA := Load(ctx, Source{Data: d.text})
		other, errB := Load(ctx, Source{Data: b.documents[i].text})
		if errA != nil || errB != nil {
			continue
		}
		others := other.Objects()
		for j, o := range one.Objects() {
			if j < len(others) && o.Kind() == others[j].Kind() {
				unstable[o.Ref()] = Differences(o.Value(), others[j].Value())
			}
		}
	}
	return unstable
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
