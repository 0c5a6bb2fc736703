package admission

import (
	"cmp"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Config says where the admission objects are. Only [New] calls Applied and AppliedKinds.
type Config struct {
	Cluster *state.Cluster
	// Applied returns the objects of a kind that are being applied. Each replaces the live object of the same name.
	Applied func(schema.GroupKind) []*manifest.Object
	// AppliedKinds returns the kinds of an API group of which Applied may return any.
	AppliedKinds func(group string) []schema.GroupKind
	// Kyverno finds the program for ClusterPolicies and Policies. It is nil where none may run. See [Chain.Prepare].
	Kyverno func() kyverno.Program
	// PodSecurity is the level that is enforced in a namespace with no label, or "".
	PodSecurity string
}

// Chain is the admission steps of one cluster. It is safe for concurrent use, and compiles a policy when a request first matches it.
type Chain struct {
	config Config
	steps  []loadedStep
	// pod and claim are the kinds of a workload's children.
	pod, claim *apiserver.Kind

	namespaces          namespaces
	quotas              namespaced[*corev1.ResourceQuota]
	defaultStorageClass string
	parameters          parallel.Memo[registrationv1.ParamKind, *parameters]
	namespaceValues     parallel.Memo[*corev1.Namespace, map[string]any]
	// classic is nil if there are no policies of Kyverno.
	classic *classicPolicies
	// replacedWebhooks names the configurations whose answers a step works out itself.
	replacedWebhooks map[string]bool

	// isInUse says that some step has been given something to enforce.
	isInUse bool
	// These hints spare the scenarios that cannot matter.
	hasPolicies, readsAnnotations, dependsOnOrder bool
	// mutators are the dynamic steps that may change some request.
	mutators []mutator

	// mutatingKinds are those whose objects may change a request so that another step admits it.
	mutatingKinds []schema.GroupKind
	// unreadable describes the live admission objects that cannot be decoded.
	unreadable []entry[string]
	// unreadMutators has the doubts that come from not knowing what may change a request, by namespace, or "" for any.
	unreadMutators map[string]string
	hasApplied     bool
	err            error
}

// mutator is a mutating policy or webhook.
type mutator interface {
	// matchesCreate reports whether it would be called if the request were a create.
	matchesCreate(r *review) bool
}

// New loads the admission objects. The error is that of a file of the cluster that cannot be used.
func New(config Config) (*Chain, error) { return newChain(config, plugins) }

func newChain(config Config, plugins []plugin) (*Chain, error) {
	c := &Chain{
		config: config, mutatingKinds: []schema.GroupKind{limitRangeKind},
		unreadMutators: map[string]string{}, replacedWebhooks: map[string]bool{},
	}
	c.namespaces = loadNamespaces(c)
	for _, p := range plugins {
		if p.mutates {
			c.mutatingKinds = append(c.mutatingKinds, p.kinds...)
		}
		c.steps = append(c.steps, loadedStep{p.load(c), p.kinds != nil})
	}
	c.unreadMutators[""] = cmp.Or(c.unreadMutators[""], c.findUnsavedMutators())
	if !c.IsEmpty() {
		c.pod, c.claim = c.kind(podKind), c.kind(claimKind)
	}
	c.config.Applied, c.config.AppliedKinds = nil, nil
	return c, c.err
}

func (c *Chain) kind(name schema.GroupVersionKind) *apiserver.Kind {
	kind, err := c.config.Cluster.Kind(name)
	c.err = cmp.Or(c.err, err)
	return cmp.Or(kind, &apiserver.Kind{})
}

// findUnsavedMutators returns the doubt about a snapshot that has what refuses requests, but not all that may change them first.
func (c *Chain) findUnsavedMutators() string {
	cluster := c.config.Cluster
	if !slices.ContainsFunc([]schema.GroupKind{namespaceKind, limitRangeKind, quotaKind, validatingPolicyKind}, cluster.Live.IsComplete) {
		return ""
	}
	for _, api := range cluster.Snapshot.APIs {
		if kind := api.Kind.GroupKind(); slices.Contains(c.mutatingKinds, kind) && !cluster.Live.IsComplete(kind) {
			return "the snapshot could not read the kind " + kind.Kind + ", which may change the request"
		}
	}
	return ""
}

// IsEmpty reports whether the cluster has nothing to enforce. An empty chain must not be given a request to admit.
func (c *Chain) IsEmpty() bool { return !c.isInUse && len(c.unreadable) == 0 }

// HasApplied reports whether some admission object is only being applied, and so may not be in force yet.
func (c *Chain) HasApplied() bool { return c.hasApplied }

// MayApply is false for a request that is sure to have no finding. It needs no Object, which spares parsing that again.
func (c *Chain) MayApply(request Request) bool {
	if c.IsEmpty() {
		return false
	}
	r := c.newReview(request)
	return len(c.unreadable) > 0 || slices.ContainsFunc(c.steps, func(s loadedStep) bool { return s.mayApply(r) })
}

func (c *Chain) resourceOf(request Request) schema.GroupVersionResource {
	if endpoint := request.Type.Endpoint; endpoint != nil {
		return endpoint.Resource
	}
	resource, _ := meta.UnsafeGuessKindToResource(request.Kind)
	resource.Resource = cmp.Or(c.config.Cluster.Snapshot.ResourceOf(request.Kind), resource.Resource)
	return resource
}
