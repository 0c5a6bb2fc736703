package state

import (
	"reflect"
	"slices"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Held is the objects that a cluster is known to hold. Each kind is read when it is first asked for.
type Held struct {
	files   *schema.Files
	kinds   parallel.Memo[kschema.GroupKind, heldKind]
	derived parallel.Memo[derivedKey, reflect.Value]

	index  sync.Once
	served map[kschema.GroupVersionKind]string

	// emptyFiles are the given paths that hold no object.
	emptyFiles []string
}

type heldKind struct {
	objects []*manifest.Object
	byName  map[string][]*manifest.Object
}

func (h *Held) kind(kind kschema.GroupKind) (heldKind, error) {
	return h.kinds.Get(kind, func() (heldKind, error) {
		objects, err := h.files.Objects(kind)
		found := heldKind{objects, map[string][]*manifest.Object{}}
		for _, o := range objects {
			found.byName[o.Name()] = append(found.byName[o.Name()], o)
		}
		return found, err
	})
}

// OfKind returns the objects of a kind, in the order of the paths. The caller must not change them.
func (h *Held) OfKind(kind kschema.GroupKind) ([]*manifest.Object, error) {
	found, err := h.kind(kind)
	return found.objects, err
}

// Named returns the objects of a kind that have a name, in any namespace or none.
func (h *Held) Named(kind kschema.GroupKind, name string) ([]*manifest.Object, error) {
	found, err := h.kind(kind)
	return found.byName[name], err
}

// IsWhole reports whether a snapshot says that it saved every object of a kind. Only then does absence prove anything.
func (h *Held) IsWhole(kind kschema.GroupKind) bool { return slices.Contains(h.files.WholeKinds, kind) }

// HasAll reports whether a snapshot says that it saved every object that a binding asks for as parameters.
func (h *Held) HasAll(query schema.ParameterQuery) bool {
	return h.IsWhole(query.Kind) || slices.Contains(h.files.Parameters, query)
}

// CRDs returns the definitions of a kind that the cluster holds.
func (h *Held) CRDs(kind kschema.GroupKind) ([]*schema.CRD, error) { return h.files.Find(kind) }

// Derived works something out of a held object once, for all the apps that ask for that type.
func Derived[T any](h *Held, o *manifest.Object, build func() T) T {
	built, _ := h.derived.Get(derivedKey{o, reflect.TypeFor[T]()}, func() (reflect.Value, error) { return reflect.ValueOf(build()), nil })
	value, _ := reflect.TypeAssert[T](built)
	return value
}

type derivedKey struct {
	object *manifest.Object
	as     reflect.Type
}
