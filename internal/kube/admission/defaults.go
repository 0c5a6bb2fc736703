package admission

import (
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

const unknownDefaults = "the defaults of its CRD are not known"

// mayGainByDefault reports whether a CRD that is not at hand may fill in a field with one of these names before a policy reads it.
func (r *review) mayGainByDefault(names []string) bool {
	if r.Type.Endpoint != nil {
		return false
	}
	return slices.ContainsFunc(names, func(name string) bool {
		if name == "metadata" || name == "labels" || name == "annotations" || statesThroughout(r.stated(), name) {
			return false
		}
		return r.MayDefault == nil || r.MayDefault(r.Kind, name)
	})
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
