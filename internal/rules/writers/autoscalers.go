package writers

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var kindVerticalAutoscaler = schema.GroupKind{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscaler"}

var twoAutoscalers = &rule.Rule{
	ID:      "writers/autoscalers",
	Summary: "Warns of a workload that two HorizontalPodAutoscalers scale, or one and a VerticalPodAutoscaler by the same resource.",
	Reason: "The controller stops both of two HorizontalPodAutoscalers that select the same Pods, with the condition AmbiguousSelector. " +
		"A VerticalPodAutoscaler changes the request against which a HorizontalPodAutoscaler measures utilization, so each chases the other.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/controller/podautoscaler/horizontal.go",
	WayOut:   "Put all metrics into one autoscaler. Leave a resource that it measures out of controlledResources.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Autoscaler},
	Reads:    []schema.GroupKind{kindVerticalAutoscaler},
	Run: func(pass *rule.Pass) {
		scaled := inventory.ScaleTargetOf(pass.Object)
		other := checks.EarlierWithSame(pass, "autoscalers by workload", func(o *manifest.Object) (inventory.Target, bool) {
			target := inventory.ScaleTargetOf(o).Target
			return target, target.Name != ""
		})
		if other != nil {
			checks.Report(pass, scaled.At, rule.Warning("%s scales this workload too, so the controller stops both", other.Ref()))
			return
		}
		for _, vertical := range pass.Objects.MayBeIn(kindVerticalAutoscaler, scaled.Namespace) {
			target := vertical.Get("spec", "targetRef")
			if target.Get("name").Text() != scaled.Name || target.Get("kind").Text() != scaled.Kind.Kind {
				continue
			}
			for _, resource := range utilizationsOf(pass.Object) {
				if changesRequest(vertical, resource) {
					const message = "%s changes the %s request against which this autoscaler measures, so each chases the other"
					checks.Report(pass, scaled.At, rule.Warning(message, vertical.Ref(), resource))
					return
				}
			}
		}
	},
}

// utilizationsOf returns the resources that an autoscaler measures as a share of the request.
func utilizationsOf(autoscaler *manifest.Object) (resources []string) {
	metrics := autoscaler.Get("spec", "metrics")
	if metrics.IsBlankList() {
		return []string{"cpu"}
	}
	for _, metric := range autoscaler.Get("spec").Select("metrics[].resource") {
		if metric.Get("target", "type").Text() == "Utilization" {
			resources = append(resources, metric.Get("name").Text())
		}
	}
	return resources
}

func changesRequest(vertical *manifest.Object, resource string) bool {
	// YAML reads an unquoted Off as false.
	isOff := func(mode manifest.Field) bool { return mode.Value == "Off" || mode.Value == false }
	if isOff(vertical.Get("spec", "updatePolicy", "updateMode")) {
		return false
	}
	return !slices.ContainsFunc(vertical.Get("spec").Select("resourcePolicy.containerPolicies[]"), func(policy manifest.Field) bool {
		controlled := policy.Get("controlledResources")
		return isOff(policy.Get("mode")) || (controlled.IsSet() && !slices.Contains(controlled.Texts(), resource))
	})
}
