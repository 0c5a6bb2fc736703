// Package inventory indexes the objects of an app or a cluster, so that a rule can find related objects without scanning them all.
//
// Start with [Inventory], which looks objects up by kind, name, label or similar name. [ReferencesOf] lists the objects that one
// object names, [ProductsOf] those that controllers make of it, and [Memo] lets a rule build an index of its own.
// There is no global state.
//
// Each query notes where it looked; see package reads. Use the narrowest one, since an app is judged again, and its
// objects are parsed, whenever anything changes there.
//
// An object's namespace is "" if it names none and the app's destination is not known. It may then end up in any namespace, so
// queries with May in their name include it, and the others do not.
package inventory

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Inventory indexes a fixed set of objects. It is safe for concurrent use.
// Each index is built on first use, so make a new Inventory after an edit.
type Inventory struct {
	*contents
	visible func(schema.GroupKind) bool
	cursor  *reads.Cursor
}

type contents struct {
	byKind map[schema.GroupKind][]*manifest.Object
	tables parallel.Memo[tableKey, table]
	isBase bool
}

// tableKey and table let one memo hold tables of different types. [Memo] is their only user.
type (
	tableKey interface{ isTableKey() }
	table    interface{ isTable() }
)

// typedKey keeps apart the tables of different types that have the same name.
type typedKey[K comparable, T any] struct{ name K }

type typedTable[T any] struct {
	value T
	log   *reads.Log
}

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

// OfBase is [New] for the objects of a base revision.
func OfBase(objects []*manifest.Object) Inventory {
	x := New(objects)
	x.isBase = true
	return x
}

// Only returns a view that panics if it is asked for any other kind. It enforces what a rule declares that it reads.
func (x Inventory) Only(own schema.GroupKind, kinds []schema.GroupKind) Inventory {
	x.visible = func(kind schema.GroupKind) bool { return kind == own || slices.Contains(kinds, kind) }
	return x
}

// Noting returns a view for one goroutine, whose queries are noted at the cursor.
func (x Inventory) Noting(cursor *reads.Cursor) Inventory {
	x.cursor = cursor
	return x
}

// Memo builds a lookup table once for the inventory. Callers share it if they give an equal name and ask for the same type.
// What build reads counts for every caller. The table must not keep the inventory, or a pass, to make queries later.
func Memo[K comparable, T any](x Inventory, name K, build func() T) T {
	found, _ := x.tables.Get(typedKey[K, T]{name}, func() (table, error) {
		var built typedTable[T]
		built.log = x.cursor.Build(func() { built.value = build() })
		return built, nil
	})
	built := found.(typedTable[T])
	x.cursor.Use(built.log)
	return built.value
}

func (x Inventory) note(area reads.Area) {
	if x.isBase {
		area = area.InBase()
	}
	x.cursor.Note(area)
}

// read notes the area of a query, and returns all objects of its kind.
func (x Inventory) read(kind schema.GroupKind, area reads.Area) []*manifest.Object {
	if x.visible != nil && !x.visible(kind) {
		panic(fmt.Sprintf("the rule does not declare that it reads %s", kind))
	}
	x.note(area)
	return x.byKind[kind]
}

// OfKind returns the objects of a kind, in the order of the input.
func (x Inventory) OfKind(kind schema.GroupKind) []*manifest.Object {
	return x.read(kind, reads.Kind(kind))
}

// Key names an object within its kind. The namespace is "" for an unknown destination.
type Key struct{ Namespace, Name string }

// KeyOf returns the namespace and name that an object will have in the cluster.
func KeyOf(o *manifest.Object) Key { return Key{o.LiveNamespace(), o.Name()} }

// Copies returns all objects of a kind with this namespace and name, in the order of the input.
func (x Inventory) Copies(kind schema.GroupKind, key Key) []*manifest.Object {
	return groupedBy(x, kind, reads.Named(kind, key.Name), KeyOf)[key]
}

// Named returns the objects of a kind with this name in any namespace, in the order of the input.
func (x Inventory) Named(kind schema.GroupKind, name string) []*manifest.Object {
	return groupedBy(x, kind, reads.Named(kind, name), (*manifest.Object).Name)[name]
}

// LookUp returns the object with exactly this namespace and name, or nil. Of several copies it returns the last, as an apply keeps.
func (x Inventory) LookUp(kind schema.GroupKind, namespace, name string) *manifest.Object {
	return last(x.Copies(kind, Key{namespace, name}))
}

// LookUpAnywhere returns an object of that name in any namespace, or nil.
func (x Inventory) LookUpAnywhere(kind schema.GroupKind, name string) *manifest.Object {
	return last(x.Named(kind, name))
}

// EveryNamespace stands for all namespaces in a query. No namespace can have this name.
const EveryNamespace = "*"

// In returns the objects of a kind that have exactly this namespace, which may be [EveryNamespace].
func (x Inventory) In(kind schema.GroupKind, namespace string) []*manifest.Object {
	if namespace == EveryNamespace {
		return x.OfKind(kind)
	}
	type inNamespace string
	namespaceOf := func(o *manifest.Object) inNamespace { return inNamespace(o.LiveNamespace()) }
	return groupedBy(x, kind, reads.InNamespace(kind, namespace), namespaceOf)[inNamespace(namespace)]
}

// MayBeIn returns, in a new list, the objects of a kind that are in a namespace or may turn out to be.
func (x Inventory) MayBeIn(kind schema.GroupKind, namespace string) []*manifest.Object {
	if namespace == "" {
		return slices.Clone(x.OfKind(kind))
	}
	return slices.Concat(x.In(kind, namespace), x.In(kind, ""))
}

// groupedBy is for a query that takes one of the groups, which must lie within the area.
func groupedBy[K comparable](x Inventory, kind schema.GroupKind, area reads.Area, keyOf func(*manifest.Object) K) map[K][]*manifest.Object {
	objects := x.read(kind, area)
	if len(objects) == 0 {
		return nil
	}
	return Memo(x.Noting(nil), kind, func() map[K][]*manifest.Object { return group(slices.Values(objects), keyOf) })
}

func group[K comparable](objects iter.Seq[*manifest.Object], keyOf func(*manifest.Object) K) map[K][]*manifest.Object {
	groups := map[K][]*manifest.Object{}
	for o := range objects {
		groups[keyOf(o)] = append(groups[keyOf(o)], o)
	}
	return groups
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
	x.note(reads.Everything)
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

// AllIn returns the objects of every kind that have exactly this namespace, in no order.
func (x Inventory) AllIn(namespace string) []*manifest.Object {
	x.note(reads.Namespace(namespace))
	unnoted := x.Noting(nil)
	return Memo(unnoted, "by namespace", func() map[string][]*manifest.Object {
		return group(unnoted.All(), (*manifest.Object).LiveNamespace)
	})[namespace]
}

// KindsOf returns the kinds of an API group of which there are objects, in no order.
func (x Inventory) KindsOf(group string) (kinds []schema.GroupKind) {
	x.note(reads.Group(group))
	for kind := range x.byKind {
		if kind.Group == group {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
