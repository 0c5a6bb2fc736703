package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	corequota "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

// unused takes a namespace to be empty. What is in use changes by the minute, and so makes no refusal sure.
func unused(hard corev1.ResourceList) corev1.ResourceQuotaStatus {
	status := corev1.ResourceQuotaStatus{Hard: hard, Used: corev1.ResourceList{}}
	for name := range hard {
		status.Used[name] = resource.Quantity{}
	}
	return status
}

// counterOf returns what measures a resource. None of them lists anything here.
func counterOf(counted schema.GroupResource) quota.Evaluator {
	var alias corev1.ResourceName
	switch name := counted.String(); name {
	case "pods":
		return corequota.NewPodEvaluator(nil, clock.RealClock{})
	case "services":
		return corequota.NewServiceEvaluator(nil)
	case "persistentvolumeclaims":
		return corequota.NewPersistentVolumeClaimEvaluator(nil)
	case "configmaps", "resourcequotas", "replicationcontrollers", "secrets":
		alias = corev1.ResourceName(name)
	}
	return generic.NewObjectCountEvaluator(counted, nil, alias)
}

// HasQuota reports whether the request's namespace has a quota.
func (c *Chain) HasQuota(request Request) bool {
	return len(c.quotas.in(request.Namespace, request.Destination)) > 0
}

func (c *Chain) counts(request Request, counted schema.GroupResource) bool {
	return !request.Known.ClusterScoped && slices.ContainsFunc(c.quotas.in(request.Namespace, request.Destination), func(q guard[*corev1.ResourceQuota]) bool {
		return len(counterOf(counted).MatchingResources(quota.ResourceNames(q.value.Spec.Hard))) > 0
	})
}

func (r *review) checkQuotas() {
	if !r.chain.counts(r.Request, r.resource.GroupResource()) {
		return
	}
	for _, q := range r.chain.quotas.in(r.Namespace, r.Destination) {
		if _, err := r.charge(q.value); err != nil {
			reason := reasonOf(err)
			if before, after, found := strings.Cut(reason, ", used: "); found {
				_, limited, _ := strings.Cut(after, ", limited: ")
				reason = before + ", limited: " + limited
			}
			r.refuse(Quota, r.fieldOverQuota(reason), "%s", reason)
		}
	}
}

// charge returns what the request uses of a quota. It works on a copy, since even printing a quantity changes it.
func (r *review) charge(q *corev1.ResourceQuota) (corev1.ResourceList, error) {
	charged, err := resourcequota.CheckRequest([]corev1.ResourceQuota{*q.DeepCopy()}, r.attributes(), counterOf(r.resource.GroupResource()), nil)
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

// Add counts a create, with so many of its Pods and their claims, and describes the quotas that it is the one to pass.
// What a quota refuses even alone is not counted.
func (t *Tally) Add(request Request, replicas int64) (passed []string) {
	assumed := t.chain.likeliest(request)
	apiserver.Emulate(assumed.minor, func() {
		own := t.chain.start(assumed, request)
		if own == nil {
			return
		}
		own.mutate()
		children := own.children()
		for _, child := range children {
			child.mutate()
		}
		for _, q := range t.chain.quotas.in(request.Namespace, request.Destination) {
			needed, _ := own.charge(q.value)
			for _, child := range children {
				each, _ := child.charge(q.value)
				needed = quota.Add(needed, times(each, replicas))
			}
			if over := t.count(q.value, needed); over != "" {
				passed = append(passed, over)
			}
		}
	})
	return passed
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
	var passed []string
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		own, earlier, total, hard := needed[name], before[name], after[name], q.Spec.Hard[name].DeepCopy()
		switch {
		case own.Cmp(hard) > 0:
			passed = append(passed, fmt.Sprintf("%s=%s of %s", name, &own, &hard))
		case total.Cmp(hard) > 0 && earlier.Cmp(hard) <= 0:
			passed = append(passed, fmt.Sprintf("%s=%s of %s, with the %s of other objects", name, &total, &hard, &earlier))
		}
	}
	if len(passed) == 0 {
		return ""
	}
	return "ResourceQuota " + q.Name + ": " + strings.Join(passed, "; ")
}
