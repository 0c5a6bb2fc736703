package manifest

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/preadmit/preadmit/internal/finding"
)

// Unstable holds the fields that differ with each render, by the identity of their object.
type Unstable map[finding.Ref][]UnstableField

// UnstableField is a field whose value a chart draws at random, or takes from the clock.
type UnstableField struct {
	Path Path
	// Functions are the template functions that it comes from, where those are known.
	Functions []string
	// Fixed is what stands for the value when revisions are compared, as JSON.
	Fixed []byte
}

// CompareRenders returns the fields that differ between two renders, with the second one's values as Fixed.
//
// It pairs objects by their order, since a name may differ too. It parses only the documents
// whose text differs, and finds nothing if either render does not parse.
func CompareRenders(ctx context.Context, first, second []byte) Unstable {
	a, errA := split(Source{Data: first})
	b, errB := split(Source{Data: second})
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
				unstable.add(o, others[j])
			}
		}
	}
	return unstable
}

func (u Unstable) add(o, other *Object) {
	for _, path := range Differences(o.Value(), other.Value()) {
		fixed, _ := json.Marshal(other.At(path).Value) // It was read from YAML.
		u[o.Ref()] = append(u[o.Ref()], UnstableField{Path: path, Fixed: fixed})
	}
}

// Fix gives the field its Fixed value, in a copy of the object's value that is only compared.
func (f UnstableField) Fix(value map[string]any) {
	fixed, _ := decodeJSON(f.Fixed)
	Overwrite(value, f.Path, fixed.value)
}
