package rules

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Index finds the objects of a run for one related rule, without a scan for each object.
// It leaves out what earlier rules dropped. Objects that no related rule is applied to, such as
// Secrets, are already in their final form, and are parsed again when their value is first read.
type Index struct {
	byKind map[schema.GroupKind][]*manifest.Object
	byName map[schema.GroupKind]map[string][]*manifest.Object
	memos  map[any]any
}

func newIndex(byKind map[schema.GroupKind][]*manifest.Object) *Index {
	return &Index{byKind: byKind, byName: map[schema.GroupKind]map[string][]*manifest.Object{}, memos: map[any]any{}}
}

// OfKind returns the objects of a kind, in the order of the input.
func (x *Index) OfKind(kind schema.GroupKind) []*manifest.Object { return x.byKind[kind] }

// Named returns the objects of a kind and name, in every namespace.
func (x *Index) Named(kind schema.GroupKind, name string) []*manifest.Object {
	if x.byName[kind] == nil {
		names := map[string][]*manifest.Object{}
		for _, o := range x.byKind[kind] {
			names[o.Name()] = append(names[o.Name()], o)
		}
		x.byName[kind] = names
	}
	return x.byName[kind][name]
}

// memoKey keeps apart the tables of different types that have the same name.
type memoKey[K comparable, T any] struct{ name K }

// memo builds a rule's own lookup table once for all the objects that the rule is applied to.
func memo[K comparable, T any](x *Index, name K, build func() T) T {
	key := memoKey[K, T]{name}
	table, built := x.memos[key].(T)
	if !built {
		table = build()
		x.memos[key] = table
	}
	return table
}
