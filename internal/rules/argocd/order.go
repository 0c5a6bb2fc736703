package argocd

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/rules/operator"
)

var syncOrder = &rule.Rule{
	ID:      "argocd/sync-order",
	Summary: "Warns of a hook or wave that cannot become healthy without an object that the app applies later.",
	Reason: "Argo CD begins a phase or wave only when the one before is healthy. So a first sync never ends if a Pod needs a later ServiceAccount, ConfigMap, Secret or claim, " +
		"a hook's command or database address names a later Service, a route or APIService leads to one, or an autoscaler comes before its workload. " +
		"Helm's pre-install and pre-upgrade both mean PreSync, on the first sync too. The rule is silent when the needed object is known to be live, or another app has it.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/sync/sync_tasks.go",
	WayOut:   "Move the needed object to the same phase and no later a wave, or move this one after it.",
	Phase:    rule.Judge,
	Kinds:    slices.Concat(waitedWorkloads, []schema.GroupKind{inventory.HTTPRoute, inventory.GRPCRoute, inventory.APIService, inventory.Autoscaler}),
	Reads:    neededKinds,
	Run:      checkSyncOrder,
}

var (
	// waitedWorkloads are those whose health depends on their Pods.
	waitedWorkloads = slices.DeleteFunc(slices.Clone(inventory.WorkloadKinds), func(kind schema.GroupKind) bool {
		return kind.Kind == "CronJob" || kind.Kind == "ReplicationController"
	})
	neededKinds = slices.Concat(inventory.ReferredKinds, inventory.WorkloadKinds, inventory.SecretMakerKinds)
)

func checkSyncOrder(pass *rule.Pass) {
	own, isApplied := argosync.FirstStep(pass.Object)
	if !isApplied || pass.IsPlainApply() || pass.Get("spec", "replicas").Value == int64(0) || pass.Get("spec", "suspend").IsTrue() {
		return
	}
	var at manifest.Field
	var missing []string
	seen := map[inventory.Target]bool{}
	for _, reference := range append(inventory.ReferencesOf(pass.Object), hostsOfHook(pass.Object)...) {
		if reference.IsOptional || seen[reference.Target] || !slices.Contains(neededKinds, reference.Kind) {
			continue
		}
		seen[reference.Target] = true
		first := arrivalOf(pass, reference.Target)
		if first.source == nil || !own.IsBefore(first.step) || !pass.InSameApp(first.source) || isLive(pass, reference.Target, first.source) {
			continue
		}
		if missing = append(missing, fmt.Sprintf("%s (%s)", first.source.Ref(), first.step)); len(missing) == 1 {
			at = reference.At
		}
	}
	if len(missing) > 0 {
		operator.Report(pass, at, rule.Warning("this is applied in %s, before %s, which it needs, so a first sync cannot get past it", own, rule.InWords(missing)),
			pass.Object.Annotation(argosync.WaveAnnotation))
	}
}

// arrival is the first object to bring a target about. It has none unless one app's sync is the only way.
type arrival struct {
	source *manifest.Object
	step   argosync.Step
}

func arrivalOf(pass *rule.Pass, target inventory.Target) arrival {
	return inventory.Memo(pass.Objects, target, func() (first arrival) {
		sources := pass.Objects.Copies(target.Kind, target.Key)
		if target.Kind == inventory.Secret {
			sources = slices.Concat(sources, pass.Objects.SecretMakers()[target.Key])
		}
		for _, source := range sources {
			step, isApplied := argosync.FirstStep(source)
			if !isApplied || pass.ScopeOf(source) != pass.ScopeOf(sources[0]) || manifest.MayBePlaceholder(source.Annotation(argosync.WaveAnnotation)) {
				return arrival{}
			}
			if first.source == nil || step.IsBefore(first.step) {
				first = arrival{source, step}
			}
		}
		return first
	})
}

// isLive reports whether the cluster holds a target, or the revision that a change is judged from has applied its source.
func isLive(pass *rule.Pass, target inventory.Target, source *manifest.Object) bool {
	plan := pass.Host.Plan
	return (plan != nil && plan.Before != nil && plan.Before(source) != nil) || operator.Held(pass, target.Kind).MayHold(target)
}
