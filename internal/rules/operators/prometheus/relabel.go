package prometheus

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

var relabelConfigs = &rule.Rule{
	ID:      "prometheus/relabel-configs",
	Summary: "A relabel config must be one that the CRD keeps and that Prometheus takes.",
	Reason: "The API server admits a regex that does not compile, a missing targetLabel or modulus, and fields that do not go with the action. " +
		"The operator then skips the whole monitor, with only a log line and an Event. In a Prometheus the same faults stop the reconcile or the reload. " +
		"The rule also reports an action in a case that the CRD does not list, and the spellings source_labels and target_label.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/prometheus/validation/validator.go",
	WayOut:   "Correct the field. Regular expressions are RE2, which has no look-around and no back-references.",
	Phase:    rule.Judge,
	Kinds: slices.Concat(monitorKinds, []schema.GroupKind{
		kindAzureServiceMonitor, kindAzurePodMonitor, kindPrometheus, kindPrometheusAgent, kindThanosRuler,
	}),
	Run: checkRelabelConfigs,
}

func checkRelabelConfigs(pass *rule.Pass) {
	consequence := monitorSkipped
	legacy := legacyPrometheus(pass.Get("spec", "version").Text())
	if kind := pass.Object.Kind().GroupKind(); kind == kindPrometheus || kind == kindPrometheusAgent {
		consequence = ", so the operator stops reconciling this " + kind.Kind
	}
	for _, config := range RelabelConfigsOf(pass.Object) {
		pass.ReportAll(RelabelSpellingViolations(config), rule.Error, "")
		pass.ReportAll(RelabelViolations(config, BlankIsStated), rule.Error, consequence)
		if legacy != nil {
			pass.ReportAll(relabelVersionViolations(config, legacy), rule.Error, consequence)
		}
	}
	for _, config := range WriteRelabelConfigsOf(pass.Object) {
		pass.ReportAll(RelabelSpellingViolations(config), rule.Error, "")
		for _, v := range RelabelViolations(config, BlankIsStated) {
			if key := v.At.Key(); v.At.Value == "" && (key == "replacement" || key == "separator") {
				pass.Report(v.At, rule.Warning("%s; recent operators write even a blank one, and the configuration then does not load", v.Message).WayOut("Remove the field."))
			} else {
				pass.Report(v.At, rule.Error("%s, so the configuration that the operator writes does not load", v.Message))
			}
		}
	}
}
