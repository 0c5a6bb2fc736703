// Package inventory indexes the objects of an app or a cluster, so that a rule can find related objects without scanning them all.
//
// Start with [Inventory], which looks objects up by kind, name, label or similar name. [ReferencesOf] lists the objects that one
// object names, [ProductsOf] those that controllers make of it, and [Memo] lets a rule build an index of its own.
// There is no global state.
//
// An object's namespace is "" if it names none and the app's destination is not known. It may then end up in any namespace, so
// queries with May in their name include it, and the others do not.
package inventory

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Inventory indexes a fixed set of objects. It is safe for concurrent use.
// Each index is built on first use, so make a new Inventory after an edit.
type Inventory struct {
	*contents
	visible func(schema.GroupKind) bool
}

type contents struct {
	byKind map[schema.GroupKind][]*manifest.Object
	tables parallel.Memo[tableKey, table]
}

// tableKey and table let one memo hold tables of different types. [Memo] is their only user.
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
		if !o.Dropped() {
			kind := o.Kind().GroupKind()
			all.byKind[kind] = append(all.byKind[kind], o)
		}
	}
	return Inventory{contents: all}
}

// Only returns a view that panics if it is asked for any other kind. It enforces what a rule declares that it reads.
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

// Memo builds a lookup table once for the inventory. Callers share it if they give an equal name and ask for the same type.
func Memo[K comparable, T any](x Inventory, name K, build func() T) T {
	built, _ := x.tables.Get(typedKey[K, T]{name}, func() (table, error) { return typedTable[T]{build()}, nil })
	return built.(typedTable[T]).value
}

// Key names an object within its kind. The namespace is "" for an unknown destination.
type Key struct{ Namespace, Name string }

// KeyOf returns the namespace and name that an object will have in the cluster.
func KeyOf(o *manifest.Object) Key { return Key{o.LiveNamespace(), o.Name()} }

// Copies returns all objects of a kind with this namespace and name, in the order of the input.
func (x Inventory) Copies(kind schema.GroupKind, key Key) []*manifest.Object {
	return groupedBy(x, kind, KeyOf)[key]
}

// LookUp returns the object with exactly this namespace and name, or nil. Of several copies it returns the last, as an apply keeps.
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

// All yields the objects of every kind, in no order. Reading more than an object's annotations may parse its text again.
func (x Inventory) All() iter.Seq[*manifest.Object] {
	return func(yield func(*manifest.Object) bool) {
		for _, objects := range x.byKind {
			for _, o := range objects {
				if !yield(o) {
					return
				}
			}
		}
	}
}
