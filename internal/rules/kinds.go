package rules

import "k8s.io/apimachinery/pkg/runtime/schema"

const (
	prometheusGroup = "monitoring.coreos.com"
	// azureMonitorGroup serves Azure's copies of ServiceMonitor and PodMonitor.
	azureMonitorGroup = "azmonitoring.coreos.com"
	grafanaGroup      = "monitoring.grafana.com"
	otelGroup         = "opentelemetry.io"
	torGroup          = "tor.k8s.torproject.org"
	gatewayAPIGroup   = "gateway.networking.k8s.io"
)

// The kinds that the operator rules are applied to or look up.
var (
	kindConfigMap   = schema.GroupKind{Kind: "ConfigMap"}
	kindNamespace   = schema.GroupKind{Kind: "Namespace"}
	kindSecret      = schema.GroupKind{Kind: "Secret"}
	kindService     = schema.GroupKind{Kind: "Service"}
	kindDeployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	kindClusterRole = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}

	kindServiceMonitor  = schema.GroupKind{Group: prometheusGroup, Kind: "ServiceMonitor"}
	kindPodMonitor      = schema.GroupKind{Group: prometheusGroup, Kind: "PodMonitor"}
	kindProbe           = schema.GroupKind{Group: prometheusGroup, Kind: "Probe"}
	kindScrapeConfig    = schema.GroupKind{Group: prometheusGroup, Kind: "ScrapeConfig"}
	kindPrometheus      = schema.GroupKind{Group: prometheusGroup, Kind: "Prometheus"}
	kindPrometheusAgent = schema.GroupKind{Group: prometheusGroup, Kind: "PrometheusAgent"}
	kindPrometheusRule  = schema.GroupKind{Group: prometheusGroup, Kind: "PrometheusRule"}
	kindThanosRuler     = schema.GroupKind{Group: prometheusGroup, Kind: "ThanosRuler"}

	kindAzureServiceMonitor = schema.GroupKind{Group: azureMonitorGroup, Kind: "ServiceMonitor"}
	kindAzurePodMonitor     = schema.GroupKind{Group: azureMonitorGroup, Kind: "PodMonitor"}

	kindCollector       = schema.GroupKind{Group: otelGroup, Kind: "OpenTelemetryCollector"}
	kindInstrumentation = schema.GroupKind{Group: otelGroup, Kind: "Instrumentation"}
	kindTargetAllocator = schema.GroupKind{Group: otelGroup, Kind: "TargetAllocator"}

	kindGrafanaAgent    = schema.GroupKind{Group: grafanaGroup, Kind: "GrafanaAgent"}
	kindMetricsInstance = schema.GroupKind{Group: grafanaGroup, Kind: "MetricsInstance"}
	kindLogsInstance    = schema.GroupKind{Group: grafanaGroup, Kind: "LogsInstance"}
	kindIntegration     = schema.GroupKind{Group: grafanaGroup, Kind: "Integration"}
	kindPodLogs         = schema.GroupKind{Group: grafanaGroup, Kind: "PodLogs"}

	kindOnionService         = schema.GroupKind{Group: torGroup, Kind: "OnionService"}
	kindOnionBalancedService = schema.GroupKind{Group: torGroup, Kind: "OnionBalancedService"}
)
