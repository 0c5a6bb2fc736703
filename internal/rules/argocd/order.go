package argocd

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var syncOrder = &rule.Rule{
	ID:      "argocd/sync-order",
	Summary: "Warns of a hook or wave that cannot become healthy without an object that the app applies later.",
	Reason: "Argo CD begins a phase or wave only when the one before is healthy. So a first sync never ends if a Pod needs a later " +
		"ServiceAccount, ConfigMap, Secret or claim, a route or APIService leads to a later Service, or an autoscaler, Certificate, CA Issuer " +
		"or ExternalSecret comes before its workload, issuer, Secret or store. It probably never ends if a Job or init container points a " +
		"client such as curl, nc or pg_isready at a later Service, or a Job has one as its database's address. Helm's pre-install and " +
		"pre-upgrade both mean PreSync, on the first sync too. The rule is silent when the needed object is known to be live, or another app " +
		"has it.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/sync/sync_tasks.go",
	WayOut:   "Move the needed object to the same phase and no later a wave, or move this one after it.",
	Phase:    rule.Judge,
	Facts:    finding.FailsSync,
	Kinds:    slices.Concat(waitedWorkloads, inventory.DependentKinds, waitedUsers),
	Reads:    neededKinds,
	Run:      checkSyncOrder,
}

var (
	// waitedWorkloads are those whose health depends on their Pods.
	waitedWorkloads = slices.DeleteFunc(slices.Clone(inventory.WorkloadKinds), func(kind schema.GroupKind) bool {
		return kind.Kind == "CronJob" || kind.Kind == "ReplicationController"
	})
	waitedUsers = []schema.GroupKind{inventory.HTTPRoute, inventory.GRPCRoute, inventory.APIService, inventory.Autoscaler}
	neededKinds = slices.Concat(inventory.ReferredKinds, inventory.WorkloadKinds, inventory.SecretMakerKinds, inventory.DependencyKinds)
)

func firstStep(pass *rule.Pass, o *manifest.Object) (step deploy.Step, isApplied bool) {
	schedule := pass.Schedule(o)
	return schedule.Step, schedule.IsApplied
}

func hasOpenWave(o *manifest.Object) bool {
	return manifest.MayBePlaceholder(o.Annotation(argosync.WaveAnnotation))
}

func checkSyncOrder(pass *rule.Pass) {
	own, isApplied := firstStep(pass, pass.Object)
	if !isApplied || pass.App.IsAppliedByHand() || isHealthyWithoutPods(pass.Object) || hasOpenWave(pass.Object) {
		return
	}
	needed := append(inventory.ReferencesOf(pass.Object), inventory.DependenciesOf(pass.Object)...)
	if at, late := lateAmong(pass, own, needed); late != "" {
		pass.Report(at, rule.Warning("this is applied in %s, before %s, which it needs, so a first sync cannot get past it", own, late))
		return
	}
	// Most apps have one step, and their scripts need not be read.
	if !own.IsBefore(lastStep(pass)) {
		return
	}
	if at, late := lateAmong(pass, own, calledServices(pass)); late != "" {
		const message = "this is applied in %s, before %s, which it seems to call; if it needs an answer, a first sync cannot get past it"
		pass.Report(at, rule.Warning(message, own, late))
	}
}

// isHealthyWithoutPods does not hold for a StatefulSet with OnDelete, whose Pods must be ready all the same.
func isHealthyWithoutPods(o *manifest.Object) bool {
	spec := o.Get("spec")
	return spec.Get("replicas").Value == int64(0) || spec.Get("suspend").IsTrue() ||
		(o.Kind().Kind == "DaemonSet" && spec.Get("updateStrategy", "type").Text() == "OnDelete")
}

// lateAmong names the objects that come only after a step, and returns the first reference to one.
func lateAmong(pass *rule.Pass, own deploy.Step, references []inventory.Reference) (at manifest.Field, inWords string) {
	var late []string
	seen := map[inventory.Target]bool{}
	for _, reference := range references {
		isNeeded := !reference.IsOptional && slices.Contains(neededKinds, reference.Kind)
		if !isNeeded || seen[reference.Target] || manifest.MayBePlaceholder(reference.Name) {
			continue
		}
		seen[reference.Target] = true
		first := arrivalOf(pass, reference.Target)
		if first.source == nil || !own.IsBefore(first.step) || !pass.InSameApp(first.source) || isLive(pass, reference.Target, first.source) {
			continue
		}
		if late == nil {
			at = reference.At
		}
		late = append(late, fmt.Sprintf("%s (%s)", first.source.Ref(), first.step))
	}
	return at, rule.InWords(late)
}

// arrival is the first object to bring a target about. It has none unless one app's sync is the only way.
type arrival struct {
	source *manifest.Object
	step   deploy.Step
}

func arrivalOf(pass *rule.Pass, target inventory.Target) arrival {
	return inventory.Memo(pass.Objects, target, func() (first arrival) {
		sources := pass.Objects.FindAll(target)
		if target.Kind == inventory.Secret {
			for _, product := range pass.Objects.MakersOf(target) {
				sources = append(slices.Clip(sources), product.Maker)
			}
		}
		for _, source := range sources {
			step, isApplied := firstStep(pass, source)
			if !isApplied || pass.ScopeOf(source) != pass.ScopeOf(sources[0]) || hasOpenWave(source) {
				return arrival{}
			}
			if first.source == nil || step.IsBefore(first.step) {
				first = arrival{source, step}
			}
		}
		return first
	})
}

// isLive reports whether the cluster has a target, or the base revision has applied the object that brings it.
func isLive(pass *rule.Pass, target inventory.Target, source *manifest.Object) bool {
	return pass.Base.Previous(source) != nil || checks.Live(pass, target.Kind).MayHave(target)
}

// lastStep returns the last step of the app's successful sync. Argo CD does not wait for that one's objects to be healthy.
func lastStep(pass *rule.Pass) deploy.Step {
	return inventory.Memo(pass.Objects, pass.Scope, func() (last deploy.Step) {
		isFound := false
		for _, o := range pass.OwnObjects {
			if step, isApplied := firstStep(pass, o); isApplied && step.Phase != deploy.SyncFail && (!isFound || last.IsBefore(step)) {
				last, isFound = step, true
			}
		}
		return last
	})
}
