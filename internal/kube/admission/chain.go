package admission

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// Chain is the guards of one cluster. It is safe for concurrent use, and compiles a policy when a request first matches it.
type Chain struct {
	guards Guards

	namespaces  namespaces
	limitRanges namespaced[*corev1.LimitRange]
	quotas      namespaced[*corev1.ResourceQuota]
	classes     classes

	mutating                             []*mutatingPolicy
	validating                           []*validatingPolicy
	mutatingWebhooks, validatingWebhooks []*webhook
	parameters                           map[parameterKind]*parameters

	// pod and claim are nil unless something guards them.
	pod, claim *apiserver.Kind
	unreadable []guard[string]
	// unreadMutators has the doubts that come of not knowing what may change a request, by namespace, or "" for any.
	unreadMutators map[string]string
	hasApplied     bool
	// readsAnnotations is false if no policy can tell the ways of applying apart.
	readsAnnotations bool
	err              error
}

// New reads the guards. The error is that of a file of the cluster that cannot be used.
func New(guards Guards) (*Chain, error) {
	c := &Chain{guards: guards, parameters: map[parameterKind]*parameters{}, unreadMutators: map[string]string{}}
	c.namespaces = loadNamespaces(c)
	c.limitRanges = byNamespace(load[corev1.LimitRange](c, limitRangeKind))
	c.quotas = byNamespace(load[corev1.ResourceQuota](c, quotaKind))
	c.classes = loadClasses(c)
	c.mutating, c.validating = loadMutatingPolicies(c), loadValidatingPolicies(c)
	c.mutatingWebhooks, c.validatingWebhooks = loadWebhooks(c)
	c.unreadMutators[""] = cmp.Or(c.unreadMutators[""], c.findUnsavedMutators())
	hasPolicies := len(c.mutating)+len(c.validating)+len(c.mutatingWebhooks)+len(c.validatingWebhooks)+len(c.unreadable) > 0
	if hasPolicies || guards.PodSecurity != "" || len(c.namespaces.known)+len(c.limitRanges)+len(c.quotas) > 0 || c.classes.guardPods || c.classes.defaultStorage != "" {
		c.pod, c.claim = c.kind(podKind), c.kind(claimKind)
	}
	return c, c.err
}

func (c *Chain) kind(kind schema.GroupVersionKind) *apiserver.Kind {
	known, err := c.guards.Cluster.Kind(kind)
	c.err = cmp.Or(c.err, err)
	return cmp.Or(known, &apiserver.Kind{})
}

// findUnsavedMutators doubts a snapshot that has guards, and lacks what may satisfy them.
func (c *Chain) findUnsavedMutators() string {
	held := c.guards.Cluster.Held
	if !slices.ContainsFunc([]schema.GroupKind{namespaceKind, limitRangeKind, quotaKind, validatingPolicyKind}, held.IsWhole) {
		return ""
	}
	for _, api := range held.APIs() {
		kind := api.Kind.GroupKind()
		if slices.Contains(mutatingKinds, kind) && !held.IsWhole(kind) {
			return "the snapshot could not read the kind " + kind.Kind + ", which may change the request"
		}
	}
	return ""
}

// IsEmpty reports whether nothing guards the cluster.
func (c *Chain) IsEmpty() bool { return c.pod == nil }

// HasApplied reports whether some guard is on its way to the cluster, and so may not be in force yet.
func (c *Chain) HasApplied() bool { return c.hasApplied }

// MayGuard is false for a request that is sure to have no finding. It needs no Object, which spares reading one again.
func (c *Chain) MayGuard(request Request) bool {
	if c.IsEmpty() {
		return false
	}
	isPod := request.Template != nil || request.Kind == podKind
	hasRanges := len(c.limitRanges.in(request.Namespace, request.Destination)) > 0
	switch {
	case len(c.unreadable) > 0, request.Kind.GroupKind() == namespaceKind, hasRanges && (isPod || request.Kind == claimKind):
		return true
	case isPod && (c.classes.guardPods || c.mayEnforcePodSecurity(request) || c.mayMatch(schema.GroupResource{Resource: "pods"})):
		return true
	}
	resource := c.resourceOf(request).GroupResource()
	return (isPod && c.HasQuota(request)) || c.counts(request, resource) || c.mayMatch(resource) ||
		(request.Kind.Kind == "StatefulSet" && c.mayMatch(schema.GroupResource{Resource: "persistentvolumeclaims"}))
}

func (c *Chain) mayMatch(resource schema.GroupResource) bool {
	isWebhookFor := func(w *webhook) bool { return w.scope.mayMatch(resource) }
	return slices.ContainsFunc(c.validating, func(p *validatingPolicy) bool { return p.mayMatch(resource) }) ||
		slices.ContainsFunc(c.mutating, func(p *mutatingPolicy) bool { return p.mayMatch(resource) }) ||
		slices.ContainsFunc(c.mutatingWebhooks, isWebhookFor) || slices.ContainsFunc(c.validatingWebhooks, isWebhookFor)
}

func (c *Chain) resourceOf(request Request) schema.GroupVersionResource {
	if steps := request.Known.Steps; steps != nil {
		return steps.Resource
	}
	resource, _ := meta.UnsafeGuessKindToResource(request.Kind)
	if name := c.guards.Cluster.Held.ResourceOf(request.Kind); name != "" {
		resource.Resource = name
	}
	return resource
}
