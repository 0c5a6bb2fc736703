// Package prometheus holds the rules for Prometheus Operator, and what other readers of its monitors share.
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
		monitorTargets,
		monitorSecretKeys,
		monitorPort,
		skippedByPrometheus,
		unselectedMonitor,
	},
}

const (
	prometheusGroup = "monitoring.coreos.com"
	// azureMonitorGroup serves Azure's copies of ServiceMonitor and PodMonitor.
	azureMonitorGroup = "azmonitoring.coreos.com"
)

// The monitors that other operators read too.
var (
	KindServiceMonitor = schema.GroupKind{Group: prometheusGroup, Kind: "ServiceMonitor"}
	KindPodMonitor     = schema.GroupKind{Group: prometheusGroup, Kind: "PodMonitor"}
	KindProbe          = schema.GroupKind{Group: prometheusGroup, Kind: "Probe"}
)

var (
	kindScrapeConfig        = schema.GroupKind{Group: prometheusGroup, Kind: "ScrapeConfig"}
	kindPrometheus          = schema.GroupKind{Group: prometheusGroup, Kind: "Prometheus"}
	kindPrometheusAgent     = schema.GroupKind{Group: prometheusGroup, Kind: "PrometheusAgent"}
	kindPrometheusRule      = schema.GroupKind{Group: prometheusGroup, Kind: "PrometheusRule"}
	kindThanosRuler         = schema.GroupKind{Group: prometheusGroup, Kind: "ThanosRuler"}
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

const prometheusSource = "https://github.com/prometheus-operator/prometheus-operator/blob/v0.93.0/"
