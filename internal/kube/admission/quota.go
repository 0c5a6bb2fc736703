package admission

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	corequota "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Quota is the plugin ResourceQuota.
const Quota Plugin = "ResourceQuota"

var quotaKind = schema.GroupKind{Kind: "ResourceQuota"}

// quotas refuses only what does not fit into an empty namespace. A [Tally] adds up the objects.
type quotas struct{ noop }

func loadQuotas(c *Chain) step {
	c.quotas = byNamespace(load[corev1.ResourceQuota](c, quotaKind))
	c.isInUse = c.isInUse || len(c.quotas) > 0
	return quotas{}
}

// unused is the status of a quota in an empty namespace. The real usage changes by the minute, so no refusal may rest on it.
func unused(hard corev1.ResourceList) corev1.ResourceQuotaStatus {
	status := corev1.ResourceQuotaStatus{Hard: hard, Used: corev1.ResourceList{}}
	for name := range hard {
		status.Used[name] = resource.Quantity{}
	}
	return status
}

// counterOf returns the evaluator for a resource. It gets no lister, since the usage is never recalculated.
func counterOf(counted schema.GroupResource) quota.Evaluator {
	var alias corev1.ResourceName
	switch name := counted.String(); name {
	case "pods":
		return corequota.NewPodEvaluator(nil, clock.RealClock{})
	case "services":
		return corequota.NewServiceEvaluator(nil)
	case "persistentvolumeclaims":
		return corequota.NewPersistentVolumeClaimEvaluator(nil)
	case "resourceclaims.resource.k8s.io":
		return corequota.NewResourceClaimEvaluator(nil, extendedresourcecache.NewExtendedResourceCache(logr.Discard()), nil, nil)
	case "configmaps", "resourcequotas", "replicationcontrollers", "secrets":
		alias = corev1.ResourceName(name)
	}
	return generic.NewObjectCountEvaluator(counted, nil, alias)
}

// HasQuota reports whether the request's namespace has a quota.
func (c *Chain) HasQuota(request Request) bool {
	return len(c.quotas.in(request.Namespace, request.Destination)) > 0
}

// isCounted reports whether some quota of the namespace limits the request's own resource.
func (r *review) isCounted() bool {
	limits := func(q entry[*corev1.ResourceQuota]) bool {
		return len(counterOf(r.resource.GroupResource()).MatchingResources(quota.ResourceNames(q.value.Spec.Hard))) > 0
	}
	return !r.Type.ClusterScoped && slices.ContainsFunc(r.chain.quotas.in(r.Namespace, r.Destination), limits)
}

func (quotas) mayApply(r *review) bool {
	return (r.makesPods() && r.chain.HasQuota(r.Request)) || r.isCounted()
}

func (quotas) validate(_ context.Context, r *review) {
	if !r.isCounted() {
		return
	}
	for _, q := range r.chain.quotas.in(r.Namespace, r.Destination) {
		if _, err := r.charge(q.value); err != nil {
			reason := reasonOf(err)
			r.refuse(Quota, r.fieldOverQuota(reason), "%s", reason)
		}
	}
}

// reasonOf takes the placeholders out of the plugin's message: the name of a workload's Pod, and the usage.
func reasonOf(err error) string {
	reason := err.Error()
	if _, after, found := strings.Cut(reason, " is forbidden: "); found {
		reason = after
	}
	if before, after, found := strings.Cut(reason, ", used: "); found {
		_, limited, _ := strings.Cut(after, ", limited: ")
		return before + ", limited: " + limited
	}
	return reason
}

// charge returns what the request uses of a quota. It works on a copy, since even printing a quantity changes it.
func (r *review) charge(q *corev1.ResourceQuota) (corev1.ResourceList, error) {
	copied := []corev1.ResourceQuota{*q.DeepCopy()}
	charged, err := resourcequota.CheckRequest(copied, r.attributes(), counterOf(r.resource.GroupResource()), nil)
	if err != nil {
		return nil, err
	}
	return quota.RemoveZeros(charged[0].Status.Used), nil
}

func (r *review) fieldOverQuota(reason string) manifest.Path {
	if _, names, isMissing := strings.Cut(reason, " for: "); isMissing {
		return r.inContainer(names[:strings.IndexAny(names+",", ",;")], "resources")
	}
	switch containers := r.containers(); {
	case r.Kind == podKind && len(containers) == 1:
		return containers[0].Get("resources").Path
	case r.Kind == podKind:
		return manifest.Keys("spec", "containers")
	case r.Kind == claimKind && strings.Contains(reason, "requests.storage"):
		return manifest.Keys("spec", "resources", "requests", "storage")
	case strings.Contains(reason, "requested: services."):
		return manifest.Keys("spec", "type")
	}
	return nil
}

// Tally adds up what the objects of one namespace use of its quotas.
type Tally struct {
	chain *Chain
	used  map[string]corev1.ResourceList
}

// NewTally starts with nothing in use.
func (c *Chain) NewTally() *Tally { return &Tally{c, map[string]corev1.ResourceList{}} }

// Charge counts a create, with that many replicas of its Pod and claims, and describes each quota that this object exceeds.
// What a quota refuses even in an empty namespace is not counted.
func (t *Tally) Charge(ctx context.Context, request Request, replicas int64) (exceeded []string) {
	assumed := t.chain.likeliest(request)
	apiserver.Emulate(assumed.minor, func() {
		own := t.chain.start(assumed, request)
		if own == nil {
			return
		}
		own.mutate(ctx)
		children := own.children()
		for _, child := range children {
			child.mutate(ctx)
		}
		for _, q := range t.chain.quotas.in(request.Namespace, request.Destination) {
			needed, _ := own.charge(q.value)
			for _, child := range children {
				each, _ := child.charge(q.value)
				needed = quota.Add(needed, times(each, replicas))
			}
			if over := t.count(q.value, needed); over != "" {
				exceeded = append(exceeded, over)
			}
		}
	})
	return exceeded
}

func times(list corev1.ResourceList, factor int64) corev1.ResourceList {
	product := corev1.ResourceList{}
	for name, amount := range list {
		amount = amount.DeepCopy()
		amount.Mul(factor)
		product[name] = amount
	}
	return product
}

func (t *Tally) count(q *corev1.ResourceQuota, needed corev1.ResourceList) string {
	before := t.used[q.Name]
	after := quota.Add(before, needed)
	t.used[q.Name] = after
	var exceeded []string
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		own, earlier, total := needed[name], before[name], after[name]
		hard := q.Spec.Hard[name].DeepCopy()
		switch {
		case own.Cmp(hard) > 0:
			exceeded = append(exceeded, fmt.Sprintf("%s=%s of %s", name, &own, &hard))
		case total.Cmp(hard) > 0 && earlier.Cmp(hard) <= 0:
			exceeded = append(exceeded, fmt.Sprintf("%s=%s of %s, with the %s of other objects", name, &total, &hard, &earlier))
		}
	}
	if len(exceeded) == 0 {
		return ""
	}
	return "ResourceQuota " + q.Name + ": " + strings.Join(exceeded, "; ")
}
