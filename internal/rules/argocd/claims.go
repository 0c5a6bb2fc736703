package argocd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var waitingClaim = &rule.Rule{
	ID:      "argocd/waiting-claim",
	Summary: "Warns of a claim that waits for its first consumer, when every consumer is in a later wave or is a rare CronJob.",
	Reason: "With volumeBindingMode: WaitForFirstConsumer a claim stays Pending until a Pod uses it, and Argo CD waits for it to be bound " +
		"before the next wave. The mode is read from a StorageClass of the input or the cluster, or is that of a well-known class such as " +
		"local-path. With any other class the rule is silent.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/health/health_pvc.go",
	WayOut:   "Put the claim into the same phase and wave as the first workload that mounts it.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Claim},
	Reads:    append([]schema.GroupKind{inventory.StorageClass}, inventory.WorkloadKinds...),
	Run:      checkWaitingClaim,
}

func checkWaitingClaim(pass *rule.Pass) {
	own, isApplied := firstStep(pass, pass.Object)
	if !isApplied || pass.App.IsAppliedByHand() || !pass.Get("spec", "volumeName").IsBlankText() || pass.Old().Object != nil {
		return
	}
	var first, rare *manifest.Object
	var at deploy.Step
	for _, consumer := range pass.Objects.ConsumersOf(inventory.KeyOf(pass.Object)) {
		step, isApplied := firstStep(pass, consumer)
		switch {
		case !isApplied:
		case !pass.InSameApp(consumer):
			return
		case !own.IsBefore(step) && isRare(consumer):
			rare = consumer
		case !own.IsBefore(step):
			return
		case first == nil || step.IsBefore(at):
			first, at = consumer, step
		}
	}
	if first == nil && rare == nil {
		return
	}
	const waits = "the class %q binds a claim only once a Pod uses it, but this one is in %s and "
	name, wave := pass.Get("metadata", "name"), pass.Object.Annotation(argosync.WaveAnnotation)
	switch class := checks.StorageClassOf(pass, pass.Get("spec")); {
	case !class.WaitsForConsumer:
	case rare == nil:
		warning := rule.Warning(waits+"%s comes only in %s, so a first sync cannot get past it", class.Name, own, first.Ref(), at)
		checks.Report(pass, name, warning, wave, first.Annotation(argosync.WaveAnnotation))
	case own.IsBefore(lastStep(pass)):
		warning := rule.Warning(waits+"only %s uses it by then, so a first sync stops until that runs", class.Name, own, rare.Ref())
		checks.Report(pass, name, warning.WayOut("Put the claim into the app's last wave, or mount it in a Job of its own wave."), wave)
	}
}

// isRare reports whether a workload is a CronJob that is suspended, or runs only at some hours or on some days.
func isRare(workload *manifest.Object) bool {
	if workload.Kind().Kind != "CronJob" {
		return false
	}
	schedule := workload.Get("spec", "schedule").Text()
	fields := strings.Fields(schedule)
	isRareAlias := slices.Contains([]string{"@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"}, schedule)
	isLimited := func(field string) bool { return field != "*" && field != "?" && field != "*/1" }
	return workload.Get("spec", "suspend").IsTrue() || isRareAlias || (len(fields) == 5 && slices.ContainsFunc(fields[1:], isLimited))
}
