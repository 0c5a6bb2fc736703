package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

// talliedKinds are those that quotas usually count and that stay. The Pods of a Job come and go.
var talliedKinds = append(
	slices.DeleteFunc(slices.Clone(inventory.WorkloadKinds), func(kind schema.GroupKind) bool { return kind.Group == "batch" }),
	schema.GroupKind{Kind: "PersistentVolumeClaim"}, inventory.Service, inventory.ConfigMap, inventory.Secret,
)

type tallyKey struct {
	chain     *admission.Chain
	namespace string
}

// reportTally warns at the object with which a namespace passes a quota.
func reportTally(pass *rule.Pass) {
	chain, o := request.Chain(pass), pass.Object
	if chain == nil || !slices.Contains(talliedKinds, o.Kind().GroupKind()) || !chain.HasQuota(request.Outline(pass.Scope, o, pass.Kind())) {
		return
	}
	key := tallyKey{chain, o.LiveNamespace()}
	passed := inventory.Memo(pass.Objects, key, func() map[*manifest.Object][]string { return tally(pass, chain) })
	for _, quota := range passed[o] {
		var place manifest.Field
		if replicas := o.Get("spec", "replicas"); replicas.Exists {
			place = replicas
		}
		pass.Report(place, rule.Warning("not all of it fits %s", quota).
			WayOut("Lower the replicas or the amounts, or raise the quota. A rolling update needs room for more Pods still."))
	}
}

func tally(pass *rule.Pass, chain *admission.Chain) map[*manifest.Object][]string {
	sum, passed := chain.NewTally(), map[*manifest.Object][]string{}
	for _, o := range talliedIn(pass, pass.Object.LiveNamespace()) {
		scope := pass.ScopeOf(o)
		kind, err := scope.Cluster.Kind(o.Kind())
		if err != nil {
			continue // The object's own verdict ends the run.
		}
		if sent := request.Outline(scope, o, kind); chain.MayApply(sent) {
			sent.Object = o.Value()
			replicas, isStated := o.Get("spec", "replicas").Int()
			if !isStated {
				replicas = 1
			}
			passed[o] = sum.Charge(pass.Context, sent, max(replicas, 0))
		}
	}
	return passed
}

func talliedIn(pass *rule.Pass, namespace string) (tallied []*manifest.Object) {
	for _, kind := range talliedKinds {
		for _, o := range pass.Objects.In(kind, namespace) {
			if !pass.Schedule(o).IsHook && pass.Objects.LookUp(kind, namespace, o.Name()) == o {
				tallied = append(tallied, o)
			}
		}
	}
	return tallied
}
