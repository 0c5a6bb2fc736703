package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

var (
	podKind   = corev1.SchemeGroupVersion.WithKind("Pod")
	claimKind = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
)

// location is an object's name and namespace. The namespace is "" if it has none, or none that is known.
type location struct{ namespace, name string }

// entry is an admission object or a parameter, with what has been made of it.
type entry[T any] struct {
	location
	source *manifest.Object
	// isApplied is false for a live object.
	isApplied bool
	value     T
}

// entriesOf returns the objects of a kind as they will be once all is applied, sorted by namespace and name. It sets no value.
func entriesOf[T any](c *Chain, kind schema.GroupKind, isNamespaced bool) []entry[T] {
	live, err := c.config.Cluster.Live.List(kind)
	c.err = cmp.Or(c.err, err)
	byLocation := map[location]entry[T]{}
	add := func(o *manifest.Object, isApplied bool) {
		at := location{name: o.Name()}
		if isNamespaced {
			at.namespace = o.LiveNamespace()
		}
		byLocation[at] = entry[T]{location: at, source: o, isApplied: isApplied}
	}
	// Of two live copies, the one from the first path wins.
	for _, o := range slices.Backward(live) {
		add(o, false)
	}
	for _, o := range c.config.Applied(kind) {
		add(o, true)
	}
	return slices.SortedFunc(maps.Values(byLocation), func(a, b entry[T]) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
}

// typed is a pointer to a built-in type.
type typed[T any] interface {
	*T
	runtime.Object
}

// load decodes the admission objects of a kind. One that cannot be decoded is reported to each request that it might apply to.
func load[T any, P typed[T]](c *Chain, kind schema.GroupKind) []entry[P] {
	var loaded []entry[P]
	for _, e := range entriesOf[P](c, kind, kind == limitRangeKind || kind == quotaKind) {
		e.value = derived(c, e, func() P { return decodeObject[T, P](e.source) })
		if e.value != nil {
			loaded = append(loaded, e)
			c.hasApplied = c.hasApplied || e.isApplied
			continue
		}
		if slices.Contains(c.mutatingKinds, kind) {
			c.unreadMutators[e.namespace] = fmt.Sprintf("%s %s cannot be read, and may change it first", kind.Kind, e.name)
		}
		if !e.isApplied { // What is applied has a verdict of its own.
			description := fmt.Sprintf("%s %s, which cannot be read (%s)", kind.Kind, e.name, e.source.Position(nil))
			c.unreadable = append(c.unreadable, entry[string]{location: e.location, value: description})
		}
	}
	return loaded
}

// derived shares what is built from a live object among all chains, since check makes a chain for each app. None may change it.
func derived[T, V any](c *Chain, e entry[V], build func() T) T {
	if e.isApplied {
		return build()
	}
	return state.Derived(c.config.Cluster, e.source, build)
}

// decodeObject returns an object as the server's plugins find it in their caches, or nil.
func decodeObject[T any, P typed[T]](o *manifest.Object) P {
	value := P(new(T))
	if o.IsEncrypted() || apiserver.DecodeInto(o.Value(), value) != nil {
		return nil
	}
	switch decoded := runtime.Object(value).(type) {
	case *corev1.Namespace:
		decoded.Status.Phase = cmp.Or(decoded.Status.Phase, corev1.NamespaceActive)
	case *corev1.ResourceQuota:
		decoded.Status = unused(decoded.Spec.Hard)
	}
	return value
}

// namespaced groups entries by their namespace.
type namespaced[T any] map[string][]entry[T]

func byNamespace[T any](entries []entry[T]) namespaced[T] {
	grouped := namespaced[T]{}
	for _, e := range entries {
		grouped[e.namespace] = append(grouped[e.namespace], e)
	}
	return grouped
}

// in returns the entries of a namespace. A live object that names no namespace is assumed to be in the app's destination.
func (n namespaced[T]) in(namespace, destination string) []entry[T] {
	found := n[namespace]
	if namespace == "" || namespace != destination {
		return found
	}
	for _, e := range n[""] {
		if !e.isApplied && !slices.ContainsFunc(found, func(other entry[T]) bool { return other.name == e.name }) {
			found = append(slices.Clip(found), e)
		}
	}
	return found
}
