// Package inventory answers queries over the objects of an app or a cluster, without a scan for each.
package inventory

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Inventory is a view of some kinds among a fixed set of objects. It is safe for concurrent use.
// Its tables are built on first use, so an edit calls for a new Inventory.
type Inventory struct {
	*contents
	visible func(schema.GroupKind) bool
}

type contents struct {
	byKind map[schema.GroupKind][]*manifest.Object
	tables parallel.Memo[tableKey, table]
}

// A table is of whatever type its builder gives, and its key is a [typedKey].
type (
	tableKey interface{ isTableKey() }
	table    interface{ isTable() }
)

// typedKey keeps apart the tables of different types that have the same name.
type typedKey[K comparable, T any] struct{ name K }

type typedTable[T any] struct{ value T }

func (typedKey[K, T]) isTableKey() {}
func (typedTable[T]) isTable()     {}

// New returns an inventory of the objects that are not dropped.
func New(objects []*manifest.Object) Inventory {
	all := &contents{byKind: map[schema.GroupKind][]*manifest.Object{}}
	for _, o := range objects {
		if kind := o.Kind().GroupKind(); !o.Dropped() {
			all.byKind[kind] = append(all.byKind[kind], o)
		}
	}
	return Inventory{contents: all}
}

// Only returns a view in which asking for another kind than own and these is a bug, and panics.
func (x Inventory) Only(own schema.GroupKind, kinds []schema.GroupKind) Inventory {
	x.visible = func(kind schema.GroupKind) bool { return kind == own || slices.Contains(kinds, kind) }
	return x
}

// OfKind returns the objects of a kind, in the order of the input.
func (x Inventory) OfKind(kind schema.GroupKind) []*manifest.Object {
	if x.visible != nil && !x.visible(kind) {
		panic(fmt.Sprintf("the rule does not declare that it reads %s", kind))
	}
	return x.byKind[kind]
}

// Memo builds a lookup table once for all who ask for it by that name and type.
func Memo[K comparable, T any](x Inventory, name K, build func() T) T {
	built, _ := x.tables.Get(typedKey[K, T]{name}, func() (table, error) { return typedTable[T]{build()}, nil })
	return built.(typedTable[T]).value
}

// Key names an object within its kind. The namespace is "" for an unknown destination.
type Key struct{ Namespace, Name string }

// KeyOf returns where an object will be.
func KeyOf(o *manifest.Object) Key { return Key{o.LiveNamespace(), o.Name()} }

// Copies returns the objects of a kind that will be at one place, in the order of the input.
func (x Inventory) Copies(kind schema.GroupKind, key Key) []*manifest.Object {
	return groupedBy(x, kind, KeyOf)[key]
}

// LookUp returns the object that is certain to be there, or nil. Of two copies the last is applied last.
func (x Inventory) LookUp(kind schema.GroupKind, namespace, name string) *manifest.Object {
	return last(x.Copies(kind, Key{namespace, name}))
}

// LookUpAnywhere returns an object of that name in any namespace, or nil.
func (x Inventory) LookUpAnywhere(kind schema.GroupKind, name string) *manifest.Object {
	return last(groupedBy(x, kind, (*manifest.Object).Name)[name])
}

// MayBeIn returns, in a new list, the objects of a kind that are in a namespace or may turn out to be.
func (x Inventory) MayBeIn(kind schema.GroupKind, namespace string) []*manifest.Object {
	if namespace == "" {
		return slices.Clone(x.OfKind(kind))
	}
	type inNamespace string
	groups := groupedBy(x, kind, func(o *manifest.Object) inNamespace { return inNamespace(o.LiveNamespace()) })
	return slices.Concat(groups[inNamespace(namespace)], groups[""])
}

func groupedBy[K comparable](x Inventory, kind schema.GroupKind, keyOf func(*manifest.Object) K) map[K][]*manifest.Object {
	objects := x.OfKind(kind)
	return Memo(x, kind, func() map[K][]*manifest.Object {
		groups := make(map[K][]*manifest.Object, len(objects))
		for _, o := range objects {
			groups[keyOf(o)] = append(groups[keyOf(o)], o)
		}
		return groups
	})
}

func last(objects []*manifest.Object) *manifest.Object {
	if len(objects) == 0 {
		return nil
	}
	return objects[len(objects)-1]
}

// MayShareNamespace reports whether two namespaces are, or may turn out to be, the same.
func MayShareNamespace(a, b string) bool { return a == b || a == "" || b == "" }
