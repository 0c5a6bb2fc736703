// Package grafanaagent holds the rules for the Grafana Agent operator.
package grafanaagent

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "grafana-agent",
	Examples: examples,
	Defaults: defaults,
	Rules: []*rule.Rule{
		agentDefaults,
		agentSettings,
		agentVolumes,
		agentContainers,
		agentNames,
		agentSecretKeys,
		agentRelabelConfigs,
		idleAgent,
	},
}

const grafanaGroup = "monitoring.grafana.com"

var (
	kindGrafanaAgent    = schema.GroupKind{Group: grafanaGroup, Kind: "GrafanaAgent"}
	kindMetricsInstance = schema.GroupKind{Group: grafanaGroup, Kind: "MetricsInstance"}
	kindLogsInstance    = schema.GroupKind{Group: grafanaGroup, Kind: "LogsInstance"}
	kindIntegration     = schema.GroupKind{Group: grafanaGroup, Kind: "Integration"}
	kindPodLogs         = schema.GroupKind{Group: grafanaGroup, Kind: "PodLogs"}

	// instanceKinds decide which workloads an agent becomes.
	instanceKinds = []schema.GroupKind{kindMetricsInstance, kindLogsInstance, kindIntegration, inventory.Namespace}
)

const grafanaSource = "https://github.com/grafana/agent/blob/v0.44.8/"
