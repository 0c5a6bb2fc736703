package admission

import (
	"slices"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

const unknownDefaults = "the defaults of its CRD are not known"

// mayGainByDefault reports whether a CRD that is not at hand may fill in a field with one of these names before a policy reads it.
func (r *review) mayGainByDefault(names []string) bool {
	if r.Type.Endpoint != nil {
		return false
	}
	return slices.ContainsFunc(names, func(name string) bool {
		// A schema that is no CRD may have other defaults than the cluster, but seldom for other fields.
		if r.Type.HasVerdict() && r.Type.Shape != nil && !hasDefaultFor(r.Type.Shape, name, map[*schema.Shape]bool{}) {
			return false
		}
		return name != "metadata" && name != "labels" && name != "annotations" && !statesThroughout(r.stated(), name)
	})
}

func hasDefaultFor(shape *schema.Shape, name string, seen map[*schema.Shape]bool) bool {
	if shape == nil || seen[shape] {
		return false
	}
	seen[shape] = true
	for key, field := range shape.Fields {
		if (key == name && field.Default != nil) || hasDefaultFor(field, name, seen) {
			return true
		}
	}
	return hasDefaultFor(shape.Element, name, seen)
}

// statesThroughout reports whether a value has a field of that name somewhere, and in no list only for some of the items.
func statesThroughout(value manifest.Field, name string) bool {
	has := func(child manifest.Field) bool { return statesThroughout(child, name) }
	lacks := func(child manifest.Field) bool { return !has(child) }
	if items := value.Items(); len(items) > 0 {
		return !slices.ContainsFunc(items, lacks)
	}
	return value.Get(name).IsSet() || slices.ContainsFunc(value.Entries(), has)
}
