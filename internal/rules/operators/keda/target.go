package keda

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var scaleTarget = &rule.Rule{
	ID:      "keda/scale-target",
	Summary: "Warns of a workload that something else scales too, or that lacks the container or request for a cpu or memory trigger.",
	Reason: "KEDA's webhook refuses a ScaledObject whose workload has another ScaledObject or a HorizontalPodAutoscaler, or lacks that request. " +
		"The webhook fails open, and without it the autoscalers work against each other or do nothing.",
	Upstream: upstream,
	Link:     source + "apis/keda/v1alpha1/scaledobject_webhook.go",
	WayOut:   "Keep one autoscaler for the workload, and give each container the request.",
	Phase:    rule.Judge,
	Kinds:    scaledObjects,
	Reads:    append([]schema.GroupKind{inventory.Autoscaler}, checks.RequestKinds...),
	Run:      checkScaleTarget,
}

func checkScaleTarget(pass *rule.Pass) {
	target := inventory.ScaleTargetOf(pass.Object)
	if target.Name == "" {
		return
	}
	rival := checks.EarlierClaimant(pass, "ScaledObjects by workload", func(o *manifest.Object) (inventory.Target, bool) { return inventory.ScaleTargetOf(o).Target, true })
	if rival == nil {
		rival = rivalAutoscaler(pass, target.Target)
	}
	if rival != nil {
		checks.Report(pass, target.At, rule.Warning("%s scales this workload too, which KEDA's webhook refuses", rival.Ref()))
	}
	for _, trigger := range pass.Get("spec", "triggers").Items() {
		kind, container := trigger.Get("type"), trigger.Get("metadata", "containerName")
		if isResource(trigger) && checks.CheckContainer(pass, container, "trigger") {
			checks.CheckRequests(pass, kind, kind.Text(), container.Text(), "KEDA's webhook refuses the trigger")
		}
	}
}

func rivalAutoscaler(pass *rule.Pass, workload inventory.Target) *manifest.Object {
	rival := inventory.Memo(pass.Objects, "autoscalers that KEDA minds", func() map[inventory.Target]*manifest.Object {
		byWorkload := map[inventory.Target]*manifest.Object{}
		for _, o := range pass.Objects.OfKind(inventory.Autoscaler) {
			if o.Annotation("validations.keda.sh/hpa-ownership") != "false" && o.Get("metadata", "ownerReferences").Len() == 0 {
				byWorkload[inventory.ScaleTargetOf(o).Target] = o
			}
		}
		return byWorkload
	})[workload]
	if rival != nil && rival.Name() == autoscalerName(pass.Object) && pass.Object.Annotation("scaledobject.keda.sh/transfer-hpa-ownership") == "true" {
		return nil
	}
	return rival
}
