package admission

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// plugins lists the steps in the order of AllOrderedPlugins in k8s.io/kubernetes/pkg/kubeapiserver/options.
// To add a policy engine, write a file like validating.go, and add its plugin beside the webhooks.
var plugins = []plugin{
	{load: loadLimitRanger},
	{load: func(*Chain) step { return serviceAccount{} }},
	{load: loadPodSecurity},
	{load: loadPriority},
	{load: func(*Chain) step { return defaultTolerations{} }},
	{load: loadDefaultStorageClass},
	{load: func(*Chain) step { return storageProtection{} }},
	{load: loadRuntimeClasses},
	{load: loadDefaultIngressClass},
	mutatingPolicyPlugin,
	kyvernoPlugin,
	gatekeeperPlugin,
	mutatingWebhookPlugin,
	validatingPolicyPlugin,
	validatingWebhookPlugin,
	{load: loadQuotas},
}

// plugin makes a step for one cluster.
type plugin struct {
	// load reads the plugin's admission objects. It sets [Chain.isInUse] and the hints below it where they apply.
	load func(*Chain) step
	// kinds are the admission objects of a dynamic plugin, that is, of policies or webhooks. They are nil for a built-in plugin.
	kinds []schema.GroupKind
	// mutates says that a dynamic plugin may change a request.
	mutates bool
}

// step is one plugin with its admission objects. It is shared by concurrent requests, and reports through [review.add].
type step interface {
	// mayApply is false if the step is sure to have no finding about the request or its children. The review has no object yet.
	mayApply(r *review) bool
	// mutate may change the object. A built-in step is asked only about a create.
	mutate(ctx context.Context, r *review)
	// validate checks the object after all steps have mutated it.
	validate(ctx context.Context, r *review)
}

// noop gives a step the methods that it does not need.
type noop struct{}

func (noop) mayApply(*review) bool             { return false }
func (noop) mutate(context.Context, *review)   {}
func (noop) validate(context.Context, *review) {}

type loadedStep struct {
	step
	isDynamic bool
}

// Kinds are those of all admission objects, besides the parameters of policies. A snapshot saves them in this order.
var Kinds = func() []schema.GroupKind {
	kinds := []schema.GroupKind{
		namespaceKind, limitRangeKind, quotaKind, priorityClassKind, runtimeClassKind, storageClassKind, ingressClassKind,
	}
	for _, p := range plugins {
		kinds = append(kinds, p.kinds...)
	}
	return kinds
}()

// run follows the server: mutating admission, then the kind's own validation, then validating admission, which ends with quotas.
func (r *review) run(ctx context.Context) []Finding {
	r.mutate(ctx)
	if !r.validateMutated() {
		return r.findings
	}
	for _, s := range r.chain.steps {
		s.validate(ctx, r)
	}
	for _, o := range r.chain.unreadable {
		if r.target == Itself && (o.namespace == "" || o.namespace == r.Namespace) {
			r.add(Finding{Plugin: ValidatingPolicy, Effect: NotEvaluated, Message: o.value})
		}
	}
	return r.findings
}

func (r *review) mutate(ctx context.Context) {
	// An update keeps what admission added when the object was created, and a manifest does not show that.
	mutatedOnCreate := func(m mutator) bool { return m.matchesCreate(r) }
	if r.old != nil && r.OldIsWritten && slices.ContainsFunc(r.chain.mutators, mutatedOnCreate) {
		r.AddDoubt("the live object may hold what admission added when it was created")
	}
	r.mutateWith(ctx, r.chain.steps)
}

// reinvokeBuiltins is for a dynamic step that has changed the object. It gives a container that a policy added its defaults.
func (r *review) reinvokeBuiltins(ctx context.Context) {
	r.mutateWith(ctx, slices.DeleteFunc(slices.Clone(r.chain.steps), func(s loadedStep) bool { return s.isDynamic }))
}

func (r *review) mutateWith(ctx context.Context, steps []loadedStep) {
	for _, s := range steps {
		if s.isDynamic || (r.old == nil && !r.skipsBuiltins) {
			s.mutate(ctx, r)
			r.views = nil
		}
	}
}

// validateMutated reports what mutation has made invalid in a new object.
// It returns false for a Pod or claim that was invalid before, since the workload's own verdict covers that.
func (r *review) validateMutated() bool {
	if r.old != nil || r.Type.Endpoint == nil {
		return true
	}
	r.views = nil
	refusals := r.Type.Endpoint.Create(r.object, r.Object, r.requestNamespace())
	if len(refusals) == 0 {
		return true
	}
	unchanged := r.chain.start(r.assumed, r.Request).object
	before := r.Type.Endpoint.Create(unchanged, r.Object, r.requestNamespace())
	for _, refusal := range refusals {
		isOld := slices.ContainsFunc(before, func(other apiserver.Refusal) bool { return slices.Equal(other.Path, refusal.Path) })
		if r.lastChange.description != "" && !isOld {
			r.refuse(r.lastChange.plugin, refusal.Path, "%s, %s", r.lastChange.description, refusal.Message)
		}
	}
	return len(before) == 0 || r.target == Itself
}
