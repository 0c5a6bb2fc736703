package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/internal/manifest"
)

// sloppiness is a fault that at least one way of applying may tolerate, with what another writer then puts in its place.
type sloppiness struct{ stated, written object.Edit }

// withSloppiness returns objects that each have one null, emptied value or repeated list item.
func (s *suite) withSloppiness(t *testing.T, count int) []sample {
	random, admitted := s.newRandom(), s.admitted(t)
	samples := make([]sample, count)
	for i := range samples {
		o := admitted.draw(random)
		schema, err := s.cluster.Schema(o.GroupVersionKind())
		check(t, err)
		fault := sloppinessIn(random, o, unstatedZeros(schema, schema.Root, o.Root()))
		o = o.With(fault.stated)
		samples[i] = sample{
			name: fmt.Sprint("sloppy with ", fault.stated), text: o.YAML(),
			objects: []object.Object{o}, writes: []object.Edit{fault.written},
		}
	}
	return samples
}

// sloppinessIn draws a kind of fault first, so that the rare kinds are met too.
func sloppinessIn(random *rand.Rand, o object.Object, unstated []object.Edit) sloppiness {
	var nulled, emptied, repeated, nullFields []sloppiness
	nullEntries := []sloppiness{nullAt(manifest.Keys("metadata", "labels", "blank"), theirs)}
	for _, field := range o.Fields() {
		if isServersOwn(field.Path) || field.Path.Last().IsIndex || field.Path.String() == "metadata" {
			continue
		}
		nulled = append(nulled, nullAt(field.Path, field.Value))
		restore := object.Edit{Path: field.Path, Value: field.Value}
		switch value := field.Value.(type) {
		case map[string]any:
			emptied = append(emptied, sloppiness{object.Edit{Path: field.Path, Value: map[string]any{}}, restore})
			if slices.Contains([]string{"data", "stringData", "annotations", "nodeSelector", "limits"}, field.Key()) {
				nullEntries = append(nullEntries, nullAt(field.Path.Key("blank"), theirs))
			}
		case []any:
			emptied = append(emptied, sloppiness{object.Edit{Path: field.Path, Value: []any{}}, restore})
			if len(value) > 0 {
				twice := object.Edit{Path: field.Path, Value: append(slices.Clone(value), value[0])}
				repeated = append(repeated, sloppiness{twice, restore})
			}
		}
	}
	for _, zero := range unstated {
		change := changeOf(manifest.Field{Path: zero.Path, Value: zero.Value})
		nullFields = append(nullFields, sloppiness{object.Edit{Path: zero.Path}, change})
	}
	kinds := [][]sloppiness{nulled, emptied, repeated, nullFields, nullEntries}
	return oneOf(random, oneOf(random, slices.DeleteFunc(kinds, func(kind []sloppiness) bool { return len(kind) == 0 })))
}

func nullAt(path manifest.Path, written any) sloppiness {
	return sloppiness{object.Edit{Path: path}, object.Edit{Path: path, Value: written}}
}
