// Package prometheus holds the rules for Prometheus Operator's monitors and PrometheusRules.
//
// It also exports what the rules of other operators that read monitors need: [ScrapersOf] says who selects a monitor, and
// [RelabelViolations] checks a relabel config. The only global state is the bounded caches that cached makes.
package prometheus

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
	Name:     "prometheus",
	Examples: examples,
	Defaults: defaults,
	Rules: []*rule.Rule{
		ruleLabels,
		promQL,
		alertTemplates,
		ruleFields,
		monitorNamespace,
		relabelConfigs,
		scrapeTimeout,
		monitorCredentials,
		monitorConnection,
		monitorTargets,
		monitorSecretKeys,
		monitorPort,
		podMonitorPort,
		skippedByPrometheus,
		unselectedMonitor,
		alertmanagerConfig,
		links,
	},
}

const (
	upstream = "Prometheus Operator 0.93.0"
	source   = "https://github.com/prometheus-operator/prometheus-operator/blob/v0.93.0/"
	apiGroup = "monitoring.coreos.com"
	// azureMonitorGroup serves Azure's copies of ServiceMonitor and PodMonitor.
	azureMonitorGroup = "azmonitoring.coreos.com"
)

// The monitors that other operators read too.
var (
	KindServiceMonitor = schema.GroupKind{Group: apiGroup, Kind: "ServiceMonitor"}
	KindPodMonitor     = schema.GroupKind{Group: apiGroup, Kind: "PodMonitor"}
	KindProbe          = schema.GroupKind{Group: apiGroup, Kind: "Probe"}
)

var (
	kindScrapeConfig        = schema.GroupKind{Group: apiGroup, Kind: "ScrapeConfig"}
	kindPrometheus          = schema.GroupKind{Group: apiGroup, Kind: "Prometheus"}
	kindPrometheusAgent     = schema.GroupKind{Group: apiGroup, Kind: "PrometheusAgent"}
	kindPrometheusRule      = schema.GroupKind{Group: apiGroup, Kind: "PrometheusRule"}
	kindThanosRuler         = schema.GroupKind{Group: apiGroup, Kind: "ThanosRuler"}
	kindAzureServiceMonitor = schema.GroupKind{Group: azureMonitorGroup, Kind: "ServiceMonitor"}
	kindAzurePodMonitor     = schema.GroupKind{Group: azureMonitorGroup, Kind: "PodMonitor"}
)

// Other operators' kinds that select monitors or hold relabel configs.
var (
	kindMetricsInstance = schema.GroupKind{Group: "monitoring.grafana.com", Kind: "MetricsInstance"}
	kindPodLogs         = schema.GroupKind{Group: "monitoring.grafana.com", Kind: "PodLogs"}
	kindCollector       = schema.GroupKind{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector"}
	kindTargetAllocator = schema.GroupKind{Group: "opentelemetry.io", Kind: "TargetAllocator"}
	kindVMAgent         = schema.GroupKind{Group: "operator.victoriametrics.com", Kind: "VMAgent"}
)

// ScraperKinds are what [ScrapersOf] reads.
var ScraperKinds = []schema.GroupKind{kindPrometheus, kindPrometheusAgent, kindMetricsInstance, inventory.Namespace}
