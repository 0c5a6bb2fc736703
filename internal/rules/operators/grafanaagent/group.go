// Package grafanaagent holds the rules for the Grafana Agent operator.
//
// The operator builds workloads from a GrafanaAgent without validating them. Start with agentPods, which predicts what it puts into
// their Pods. Most rules check that the GrafanaAgent's own volumes, containers and name fit with that.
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
	Rules:    []*rule.Rule{agentDefaults, agentSettings, agentVolumes, agentContainers, agentNames, secretKeys, relabelConfigs, idleAgent},
}

const (
	upstream     = "Grafana Agent operator 0.44.8"
	source       = "https://github.com/grafana/agent/blob/v0.44.8/"
	apiGroup     = "monitoring.grafana.com"
	operatorName = "grafana-agent-operator"
)

var (
	kindGrafanaAgent    = schema.GroupKind{Group: apiGroup, Kind: "GrafanaAgent"}
	kindMetricsInstance = schema.GroupKind{Group: apiGroup, Kind: "MetricsInstance"}
	kindLogsInstance    = schema.GroupKind{Group: apiGroup, Kind: "LogsInstance"}
	kindIntegration     = schema.GroupKind{Group: apiGroup, Kind: "Integration"}
	kindPodLogs         = schema.GroupKind{Group: apiGroup, Kind: "PodLogs"}

	// instanceKinds decide which workloads an agent becomes.
	instanceKinds = []schema.GroupKind{kindMetricsInstance, kindLogsInstance, kindIntegration, inventory.Namespace}
)
