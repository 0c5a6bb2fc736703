package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var relabelConfigs = &Rule{
	ID:      "prometheus/relabel-configs",
	Summary: "A relabel config must be one that the CRD keeps and that Prometheus takes.",
	Reason: "The API server admits a regex that does not compile, a missing targetLabel or modulus, and fields that do not go with the action. " +
		"The operator then skips the whole monitor, with only a log line and an Event. In a Prometheus the same faults stop the reconcile or the reload. " +
		"The rule also reports an action in a case that the CRD does not list, and the spellings source_labels and target_label.",
	Upstream: prometheusUpstream,
	WayOut:   "Correct the field. Regular expressions are RE2, which has no look-around and no back-references.",
	kinds: slices.Concat(monitorKinds, []schema.GroupKind{
		kindAzureServiceMonitor, kindAzurePodMonitor, kindPrometheus, kindPrometheusAgent, kindThanosRuler,
	}),
	apply: checkRelabelConfigs,
}

func checkRelabelConfigs(c *Context) {
	consequence := monitorSkipped
	legacy := legacyPrometheus(c.Get("spec", "version").Text())
	if kind := c.Object.Kind().GroupKind(); kind == kindPrometheus || kind == kindPrometheusAgent {
		consequence = ", so the operator stops reconciling this " + kind.Kind
	}
	for _, config := range relabelConfigsOf(c.Object) {
		c.reportFaults(relabelSpellingFaults(config), Error, "")
		c.reportFaults(relabelFaults(config, blankIsStated), Error, consequence)
		if legacy != nil {
			c.reportFaults(relabelVersionFaults(config, legacy), Error, consequence)
		}
	}
	for _, config := range writeRelabelConfigsOf(c.Object) {
		c.reportFaults(relabelSpellingFaults(config), Error, "")
		c.reportFaults(relabelFaults(config, blankIsAbsent), Error, ", so the configuration that the operator writes does not load")
	}
}
