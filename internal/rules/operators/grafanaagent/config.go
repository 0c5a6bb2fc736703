package grafanaagent

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
	"github.com/preadmit/preadmit/internal/rules/operators/prometheus"
)

// monitorKinds are the monitors that a MetricsInstance selects.
var monitorKinds = []schema.GroupKind{prometheus.KindServiceMonitor, prometheus.KindPodMonitor, prometheus.KindProbe}

// readByAgent says whether the object goes into a Grafana Agent's configuration. Grafana's own kinds always do.
func readByAgent(pass *rule.Pass) inventory.Certainty {
	if pass.Object.Kind().Group == apiGroup {
		return inventory.Certainly
	}
	answer := inventory.CertainlyNot
	if len(pass.Objects.OfKind(kindMetricsInstance)) > 0 {
		for _, s := range prometheus.ScrapersOf(pass, pass.Object) {
			if !s.IsPrometheus {
				answer = max(answer, s.Certainty)
			}
		}
	}
	return answer
}

var secretKeys = &rule.Rule{
	ID:      "grafana-agent/secret-keys",
	Summary: "A Secret or ConfigMap in the input must have the key that an agent's resources read from it.",
	Reason: "The operator gathers every referenced key before it builds anything. One missing key stops the reconcile of the entire " +
		"agent, and it is not retried. A Secret that is not in the input is not reported.",
	Upstream: upstream,
	Link:     source + "static/operator/build_hierarchy.go",
	WayOut:   "Correct the key's name, or add the key.",
	Phase:    rule.Judge,
	Kinds:    slices.Concat([]schema.GroupKind{kindGrafanaAgent, kindMetricsInstance, kindLogsInstance, kindIntegration}, monitorKinds),
	Reads:    slices.Concat(prometheus.ScraperKinds, []schema.GroupKind{inventory.Secret, inventory.ConfigMap}),
	Run: func(pass *rule.Pass) {
		if readByAgent(pass) == inventory.Certainly {
			references := inventory.KeyReferencesBelow(pass.Get("spec"))
			checks.ReportMissingKeys(pass, references, ", so the Grafana Agent operator stops reconciling the whole agent")
		}
	},
}

var relabelConfigs = &rule.Rule{
	ID:      "grafana-agent/relabel-configs",
	Summary: "A relabel config that reaches a Grafana Agent must be one that the agent can load.",
	Reason: "The operator copies the relabel configs of PodLogs, remoteWrite entries and selected monitors into one file, unchecked. A " +
		"single bad one keeps the agent from loading all the others. The agent takes only the label names of Prometheus 2.",
	Upstream: upstream,
	Link:     source + "static/operator/config/templates/component/metrics/relabel_config.libsonnet",
	WayOut:   "Correct the field. Regular expressions are RE2, and label names have only letters, digits and underscores.",
	Phase:    rule.Judge,
	Kinds:    slices.Concat([]schema.GroupKind{kindGrafanaAgent, kindMetricsInstance, kindPodLogs}, monitorKinds),
	Reads:    prometheus.ScraperKinds,
	Run:      checkRelabelConfigs,
}

func checkRelabelConfigs(pass *rule.Pass) {
	severity := rule.Error
	switch readByAgent(pass) {
	case inventory.CertainlyNot:
		return
	case inventory.Possibly:
		severity = rule.Warning
	}
	// PodLogs v1alpha2 is read by other programs, which may take any label name.
	hasLegacyNames := pass.Object.Kind().GroupKind() != kindPodLogs || checks.IsV1alpha1(pass.Object)
	for _, config := range slices.Concat(prometheus.RelabelConfigsOf(pass.Object), prometheus.WriteRelabelConfigsOf(pass.Object)) {
		if pass.Object.Kind().Group == apiGroup {
			checks.ReportAll(pass, prometheus.RelabelSpellingViolations(config), rule.Error, "")
		}
		violations := prometheus.RelabelViolations(config, prometheus.BlankIsAbsent)
		if hasLegacyNames {
			templated := []string{"replace", "labelmap", "lowercase", "uppercase", "keepequal", "dropequal"}
			violations = append(violations, prometheus.LegacyLabelNameViolations(config, "Grafana Agent", templated...)...)
		}
		checks.ReportAll(pass, violations, severity, ", so an agent that selects this object cannot load its configuration")
	}
}

var idleAgent = &rule.Rule{
	ID:      "grafana-agent/idle",
	Summary: "Warns of a GrafanaAgent that selects nothing, and of an instance that sends its data nowhere.",
	Reason: "An absent selector selects nothing, and without an instance the operator builds no workload. An instance with no remoteWrite " +
		"or clients, under an agent with none either, collects data and drops it. Instances outside the input are not reported.",
	Upstream: upstream,
	Link:     source + "static/operator/reconciler_metrics.go",
	WayOut:   "Set an instance selector ({} selects every instance), and give the agent or the instance a destination.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindGrafanaAgent, kindMetricsInstance, kindLogsInstance},
	Reads:    []schema.GroupKind{kindGrafanaAgent, inventory.Namespace},
	Run: func(pass *rule.Pass) {
		switch pass.Object.Kind().GroupKind() {
		case kindMetricsInstance:
			checkDestination(pass, metrics)
		case kindLogsInstance:
			checkDestination(pass, logs)
		default:
			if !metrics.isOn(pass.Object) && !logs.isOn(pass.Object) && !integrations.isOn(pass.Object) {
				pass.Report(pass.Get("spec"), rule.Warning("there is no metrics.instanceSelector, logs.instanceSelector or integrations.selector, "+
					"so the operator builds no workload"))
			}
		}
	},
}

func checkDestination(pass *rule.Pass, s subsystem) {
	own := pass.Get("spec", s.destination)
	if !own.IsBlankList() {
		return
	}
	agent := inventory.Memo(pass.Objects, s, func() map[*manifest.Object]*manifest.Object {
		agents := map[*manifest.Object]*manifest.Object{}
		seen := map[string]bool{}
		for _, agent := range pass.Objects.OfKind(kindGrafanaAgent) {
			selector, selects := instanceSelector(agent, s)
			if !selects || seen[selector.String()] || !agent.Get("spec", s.key, s.destination).IsBlankList() {
				continue
			}
			seen[selector.String()] = true
			for instance, answer := range pass.Objects.SelectedBy(selector, s.instances) {
				if answer == inventory.Certainly {
					agents[instance] = agent
				}
			}
		}
		return agents
	})[pass.Object]
	if agent != nil {
		pass.Report(own, rule.Warning("neither this instance nor %s has %s, so its %s go nowhere", agent.Ref(), s.destination, s.key))
	}
}
