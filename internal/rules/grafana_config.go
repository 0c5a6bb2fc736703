package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// agentMonitorKinds are the monitors that a MetricsInstance selects.
var agentMonitorKinds = []schema.GroupKind{kindServiceMonitor, kindPodMonitor, kindProbe}

// readByAgent says whether the object goes into a Grafana Agent's configuration. Grafana's own kinds have no other use.
func (c *Context) readByAgent() certainty {
	if c.Object.Kind().Group == grafanaGroup {
		return certainly
	}
	answer := certainlyNot
	if len(c.Index.OfKind(kindMetricsInstance)) > 0 {
		for _, s := range c.scrapersOf(c.Object) {
			if !s.isPrometheus {
				answer = max(answer, s.certainty)
			}
		}
	}
	return answer
}

var agentSecretKeys = &Rule{
	ID:      "grafana-agent/secret-keys",
	Summary: "A Secret or ConfigMap in the input must have the key that an agent's resources read from it.",
	Reason: "The operator gathers every referenced key before it builds anything. One missing key stops the reconcile of the whole agent, and it is not retried. " +
		"A Secret that is not in the input is not reported.",
	Upstream: grafanaUpstream,
	WayOut:   "Correct the key's name, or add the key.",
	kinds:    slices.Concat([]schema.GroupKind{kindGrafanaAgent, kindMetricsInstance, kindLogsInstance, kindIntegration}, agentMonitorKinds),
	related:  true,
	apply: func(c *Context) {
		if c.readByAgent() == certainly {
			c.reportMissingKeys(keyReferencesBelow(c.Get("spec")), ", so the Grafana Agent operator stops reconciling the whole agent")
		}
	},
}

var agentRelabelConfigs = &Rule{
	ID:      "grafana-agent/relabel-configs",
	Summary: "A relabel config that reaches a Grafana Agent must be one that the agent can load.",
	Reason: "The operator copies the relabel configs of PodLogs, remoteWrite entries and selected monitors into one file, unchecked. " +
		"A single bad one keeps the agent from loading all the others. The agent takes only the label names of Prometheus 2.",
	Upstream: grafanaUpstream,
	WayOut:   "Correct the field. Regular expressions are RE2, and label names have only letters, digits and underscores.",
	kinds:    slices.Concat([]schema.GroupKind{kindGrafanaAgent, kindMetricsInstance, kindPodLogs}, agentMonitorKinds),
	related:  true,
	apply:    checkAgentRelabelConfigs,
}

func checkAgentRelabelConfigs(c *Context) {
	severity := Error
	switch c.readByAgent() {
	case certainlyNot:
		return
	case possibly:
		severity = Warning
	}
	// PodLogs v1alpha2 is read by other programs, which may take any label name.
	hasLegacyNames := c.Object.Kind().GroupKind() != kindPodLogs || isV1alpha1(c.Object)
	for _, config := range slices.Concat(relabelConfigsOf(c.Object), writeRelabelConfigsOf(c.Object)) {
		if c.Object.Kind().Group == grafanaGroup {
			c.reportFaults(relabelSpellingFaults(config), Error, "")
		}
		faults := relabelFaults(config, blankIsAbsent)
		if hasLegacyNames {
			faults = append(faults, legacyLabelNameFaults(config, "Grafana Agent", "replace", "labelmap", "lowercase", "uppercase", "keepequal", "dropequal")...)
		}
		c.reportFaults(faults, severity, ", so an agent that selects this object cannot load its configuration")
	}
}

var idleAgent = &Rule{
	ID:      "grafana-agent/idle",
	Summary: "Warns of a GrafanaAgent that selects nothing, and of an instance that sends its data nowhere.",
	Reason: "An absent selector selects nothing, and without an instance the operator builds no workload. An instance with no remoteWrite or clients, " +
		"under an agent with none either, collects data and drops it. Instances outside the input are not reported.",
	Upstream: grafanaUpstream,
	WayOut:   "Set an instance selector ({} selects every instance), and give the agent or the instance a destination.",
	kinds:    []schema.GroupKind{kindGrafanaAgent, kindMetricsInstance, kindLogsInstance},
	related:  true,
	apply: func(c *Context) {
		switch c.Object.Kind().GroupKind() {
		case kindMetricsInstance:
			c.checkAgentDestination(agentMetrics)
		case kindLogsInstance:
			c.checkAgentDestination(agentLogs)
		default:
			if !agentMetrics.isOn(c.Object) && !agentLogs.isOn(c.Object) && !agentIntegrations.isOn(c.Object) {
				c.Report(c.Get("spec"), Warning("there is no metrics.instanceSelector, logs.instanceSelector or integrations.selector, so the operator builds no workload"))
			}
		}
	},
}

func (c *Context) checkAgentDestination(s agentSubsystem) {
	own := c.Get("spec", s.destination)
	if !isBlankList(own) {
		return
	}
	agent := memo(c.Index, s, func() map[*manifest.Object]*manifest.Object {
		agents, seen := map[*manifest.Object]*manifest.Object{}, map[string]bool{}
		for _, agent := range c.Index.OfKind(kindGrafanaAgent) {
			selector, selects := c.instanceSelector(agent, s)
			if !selects || seen[selector.String()] || !isBlankList(agent.Get("spec", s.key, s.destination)) {
				continue
			}
			seen[selector.String()] = true
			for instance, answer := range c.children(selector, s.instances) {
				if answer == certainly {
					agents[instance] = agent
				}
			}
		}
		return agents
	})[c.Object]
	if agent != nil {
		c.Report(own, Warning("neither this instance nor %s has %s, so its %s go nowhere", agent.Ref(), s.destination, s.key))
	}
}
