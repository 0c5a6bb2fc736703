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

const registration = "admissionregistration.k8s.io"

var (
	namespaceKind          = schema.GroupKind{Kind: "Namespace"}
	limitRangeKind         = schema.GroupKind{Kind: "LimitRange"}
	quotaKind              = schema.GroupKind{Kind: "ResourceQuota"}
	priorityClassKind      = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	runtimeClassKind       = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	storageClassKind       = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	ingressClassKind       = schema.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"}
	mutatingPolicyKind     = schema.GroupKind{Group: registration, Kind: "MutatingAdmissionPolicy"}
	mutatingBindingKind    = schema.GroupKind{Group: registration, Kind: "MutatingAdmissionPolicyBinding"}
	mutatingWebhooksKind   = schema.GroupKind{Group: registration, Kind: "MutatingWebhookConfiguration"}
	validatingPolicyKind   = schema.GroupKind{Group: registration, Kind: "ValidatingAdmissionPolicy"}
	validatingBindingKind  = schema.GroupKind{Group: registration, Kind: "ValidatingAdmissionPolicyBinding"}
	validatingWebhooksKind = schema.GroupKind{Group: registration, Kind: "ValidatingWebhookConfiguration"}

	podKind   = corev1.SchemeGroupVersion.WithKind("Pod")
	claimKind = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
)

// GuardKinds are the kinds that a chain is made of, besides the parameters of policies.
var GuardKinds = []schema.GroupKind{
	namespaceKind, limitRangeKind, quotaKind, priorityClassKind, runtimeClassKind, storageClassKind, ingressClassKind,
	mutatingPolicyKind, mutatingBindingKind, mutatingWebhooksKind, validatingPolicyKind, validatingBindingKind, validatingWebhooksKind,
}

// mutatingKinds are those whose changes may satisfy another guard.
var mutatingKinds = []schema.GroupKind{limitRangeKind, mutatingPolicyKind, mutatingBindingKind, mutatingWebhooksKind}

// Guards is where a chain finds what guards a cluster.
type Guards struct {
	Cluster *state.Cluster
	// Applied returns the objects of a kind that are on their way there. Each takes the place of the one that is held.
	Applied func(schema.GroupKind) []*manifest.Object
	// PodSecurity is the level that is enforced in a namespace with no label, or "".
	PodSecurity string
}

// place is where an object is. The namespace is "" if it has none, or none that is known.
type place struct{ namespace, name string }

// guard is a decoded object, which may be one that the cluster holds or one that is applied.
type guard[T any] struct {
	place
	value     T
	source    *manifest.Object
	isApplied bool
}

// objectsOf returns a kind as it will be once all is applied, in the order of namespaces and names.
func (g Guards) objectsOf(kind schema.GroupKind, isNamespaced bool) ([]guard[*manifest.Object], error) {
	held, err := g.Cluster.Held.OfKind(kind)
	byPlace := map[place]guard[*manifest.Object]{}
	add := func(o *manifest.Object, isApplied bool) {
		at := place{name: o.Name()}
		if isNamespaced {
			at.namespace = o.LiveNamespace()
		}
		byPlace[at] = guard[*manifest.Object]{at, o, o, isApplied}
	}
	// Of two that are held, the first path has the say.
	for _, o := range slices.Backward(held) {
		add(o, false)
	}
	for _, o := range g.Applied(kind) {
		add(o, true)
	}
	return slices.SortedFunc(maps.Values(byPlace), func(a, b guard[*manifest.Object]) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	}), err
}

// typed is a pointer to a built-in type.
type typed[T any] interface {
	*T
	runtime.Object
}

// load decodes the guards of a kind. One that cannot be decoded is named to the requests that it might have guarded.
func load[T any, P typed[T]](c *Chain, kind schema.GroupKind) []guard[P] {
	objects, err := c.guards.objectsOf(kind, kind == limitRangeKind || kind == quotaKind)
	c.err = cmp.Or(c.err, err)
	var loaded []guard[P]
	for _, o := range objects {
		if value := derived(c, o, func() P { return decodeGuard[T, P](o.source) }); value != nil {
			loaded = append(loaded, guard[P]{o.place, value, o.source, o.isApplied})
			c.hasApplied = c.hasApplied || o.isApplied
			continue
		}
		if slices.Contains(mutatingKinds, kind) {
			c.unreadMutators[o.namespace] = fmt.Sprintf("%s %s cannot be read, and may change it first", kind.Kind, o.name)
		}
		if !o.isApplied { // What is applied has a verdict of its own.
			c.unreadable = append(c.unreadable, guard[string]{place: o.place, value: fmt.Sprintf("%s %s, which cannot be read (%s)", kind.Kind, o.name, o.value.Position(nil))})
		}
	}
	return loaded
}

// derived shares what is made of a held guard among all chains, since check makes one for each app. None may change it.
func derived[T, V any](c *Chain, g guard[V], build func() T) T {
	if g.isApplied {
		return build()
	}
	return state.Derived(c.guards.Cluster.Held, g.source, build)
}

// decodeGuard returns an object as the plugins find it in their caches, or nil.
func decodeGuard[T any, P typed[T]](o *manifest.Object) P {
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

// namespaced is guards by their namespace.
type namespaced[T any] map[string][]guard[T]

func byNamespace[T any](guards []guard[T]) namespaced[T] {
	grouped := namespaced[T]{}
	for _, g := range guards {
		grouped[g.namespace] = append(grouped[g.namespace], g)
	}
	return grouped
}

// in returns what is in a namespace. An object that is held with no namespace is in the app's destination.
func (n namespaced[T]) in(namespace, destination string) []guard[T] {
	found := n[namespace]
	if namespace == "" || namespace != destination {
		return found
	}
	for _, g := range n[""] {
		if !g.isApplied && !slices.ContainsFunc(found, func(other guard[T]) bool { return other.name == g.name }) {
			found = append(slices.Clip(found), g)
		}
	}
	return found
}
