package references

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var autoscalerRequests = &rule.Rule{
	ID:      "references/autoscaler-requests",
	Summary: "Warns of an autoscaler that measures by a request or container that its workload lacks.",
	Reason: "Utilization is usage over the request, so every container needs one. Without it the HorizontalPodAutoscaler cannot use the " +
		"metric, and Argo CD shows it Degraded. A limit, a Pod-level request, or the default of a LimitRange counts as a request.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/controller/podautoscaler/replica_calculator.go",
	WayOut:   "Give each container a request, or scale on a ContainerResource or an AverageValue.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Autoscaler},
	Reads:    checks.RequestKinds,
	Run:      whenComplete(checkAutoscaler),
}

func checkAutoscaler(pass *rule.Pass) {
	const consequence = "the autoscaler cannot work out its utilization"
	spec := pass.Get("spec")
	// With no metric the server scales on CPU. Version v1 keeps other metrics in an annotation.
	hasV1Metrics := pass.Object.Annotation("autoscaling.alpha.kubernetes.io/metrics") != ""
	if spec.Get("metrics").IsBlankList() && (spec.Get("targetCPUUtilizationPercentage").IsSet() || !hasV1Metrics) {
		checks.CheckRequests(pass, spec.Get("scaleTargetRef"), "cpu", "", consequence)
	}
	for _, metric := range spec.Select("metrics[].resource", "metrics[].containerResource") {
		hasContainer := checks.CheckContainer(pass, metric.Get("container"), "metric")
		isUtilization := metric.Get("target", "averageUtilization").IsSet() && !metric.Get("target", "averageValue").IsSet()
		if hasContainer && isUtilization {
			checks.CheckRequests(pass, metric.Get("name"), metric.Get("name").Text(), metric.Get("container").Text(), consequence)
		}
	}
}
