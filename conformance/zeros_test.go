package conformance

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
)

const zerosPerSample = 4

var zeroOfType = map[string]any{"boolean": false, "integer": int64(0), "string": "", "array": []any{}, "object": map[string]any{}}

// withSeededZeros returns objects that state zeros and empty values where they stated nothing, as charts do.
func (s *suite) withSeededZeros(t *testing.T, count int) []sample {
	random, admitted := s.newRandom(), s.admitted(t)
	samples := make([]sample, count)
	for i := range samples {
		o := admitted.draw(random)
		schema, err := s.cluster.Schema(o.GroupVersionKind())
		check(t, err)
		var made []object.Edit
		for _, zero := range someOf(random, zerosPerSample, unstatedZeros(schema, schema.Root, o.Root())) {
			if _, err := s.cluster.DryRun(t.Context(), o.With(zero)); err == nil {
				o, made = o.With(zero), append(made, zero)
			}
		}
		samples[i] = sample{name: fmt.Sprint("seeded with ", made), text: o.YAML(), objects: []object.Object{o}}
	}
	return samples
}

func unstatedZeros(schema *testcluster.Schema, node *spec.Schema, field manifest.Field) []object.Edit {
	var zeros []object.Edit
	node = schema.Resolve(node)
	for _, item := range field.Items() {
		if node.Items != nil && node.Items.Schema != nil {
			zeros = append(zeros, unstatedZeros(schema, node.Items.Schema, item)...)
		}
	}
	if field.Map() == nil {
		return zeros
	}
	for _, key := range slices.Sorted(maps.Keys(node.Properties)) {
		property, child := node.Properties[key], field.Get(key)
		switch types := schema.Resolve(&property).Type; {
		case isServersOwn(child.Path):
		case child.Exists:
			zeros = append(zeros, unstatedZeros(schema, &property, child)...)
		case len(types) == 1 && zeroOfType[types[0]] != nil:
			zeros = append(zeros, object.Edit{Path: child.Path, Value: zeroOfType[types[0]]})
		}
	}
	return zeros
}

// isServersOwn is true of an object's identity, status and bookkeeping, which neither authors nor other writers vary.
func isServersOwn(path manifest.Path) bool {
	isFreeMetadata := path.Under("metadata", "labels") || path.Under("metadata", "annotations") || path.Under("metadata", "finalizers")
	return path.Under("apiVersion") || path.Under("kind") || path.Under("status") || (path.Under("metadata") && len(path) > 1 && !isFreeMetadata)
}
