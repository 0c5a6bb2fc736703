package otel_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

// usingComponent returns a collector whose one pipeline uses a component, given as "SECTION ID: SETTINGS".
func usingComponent(component string) string {
	section, entry, _ := strings.Cut(component, " ")
	id, _, _ := strings.Cut(entry, ":")
	service := "{pipelines: {logs: {" + section + ": [" + id + "]}}}"
	if section == "extensions" {
		service = "{extensions: [" + id + "]}"
	}
	return CollectorWith("c", "  config:", "    "+section+": {"+entry+"}", "    service: "+service)
}

func oldCollector(spec ...string) string {
	return strings.Replace(CollectorWith("c", spec...), "v1beta1", "v1alpha1", 1)
}

func TestNullComponents(t *testing.T) {
	lines := []string{
		"    receivers:", "      otlp:", "        protocols:", "          grpc: # default port", "      hostmetrics:", "        scrapers:", "          cpu:", "      jaeger:",
		"    processors:", "      batch: null", "    connectors:", "      count: ~", "    service:", "      telemetry:", "        resource:", "          service.version:",
		"      pipelines: {traces: {receivers: [otlp, hostmetrics], processors: [batch], exporters: [count]}}",
	}
	collector := CollectorWith("c", append([]string{"  config:"}, lines...)...)
	RunCases(t, "otel/null-components", []Case{
		{
			Name: "only components in use and their protocols", Settings: config.Config{Apply: config.ClientSide}, Input: collector,
			Want:  []string{"protocols.grpc", "processors.batch", "connectors.count"},
			Edits: []string{"grpc:", "grpc: {}", "batch: null", "batch: {}", "count: ~", "count: {}"},
		},
		{Name: "a server-side apply stores the null", Settings: config.Config{Apply: config.ServerSide}, Input: collector},
		{Name: "the apply strategy is not known", Input: collector, Want: []string{"grpc ... set apply", "batch ... set apply", "count ... set apply"}},
		{Name: "a v1alpha1 string", Settings: config.Config{Apply: config.ClientSide}, Input: oldCollector(append([]string{"  config: |"}, lines...)...)},
	})
}

func TestWebhookValues(t *testing.T) {
	rewrites := func(component string) Case {
		return Case{Name: component, Input: usingComponent(component), Want: []string{"info replace"}, Edits: []string{`":1"`, `"0.0.0.0:1"`}}
	}
	RunCases(t, "otel/webhook-values", []Case{
		rewrites(`receivers jaeger/a: {protocols: {thrift_http: {endpoint: ":1"}}}`),
		rewrites(`receivers zipkin: {endpoint: ":1"}`),
		rewrites(`exporters prometheus: {endpoint: ":1"}`),
		rewrites(`extensions health_check: {endpoint: ":1"}`),
		rewrites(`extensions jaeger_query: {grpc: {endpoint: ":1"}}`),
		{Name: "one that the operator does not know", Input: usingComponent(`extensions pprof: {endpoint: ":1"}`)},
		{Name: "unused", Input: CollectorWith("c", `  config: {receivers: {zipkin: {endpoint: ":1"}}}`)},
		{Name: "absent", Input: usingComponent(`receivers zipkin: {}`)},
		{
			Name:  "quantities",
			Input: CollectorWith("c", "  resources:", "    limits:", "      cpu: 0.5", "      memory: 1024Mi", "    requests: {cpu: 1, memory: 1e999999999, gpu: m}", "  config: {resources: {limits: {cpu: 1000m}}}"),
			Want:  []string{"limits.cpu", "limits.memory", "requests.cpu"}, Edits: []string{"0.5", "500m", "1024Mi", "1Gi", "cpu: 1,", `cpu: "1",`},
		},
		{
			Name: "Instrumentation", Input: Document("opentelemetry.io/v1alpha1", "Instrumentation", "i", "spec: {go: {volumeLimitSize: 0.5Gi, resourceRequirements: {limits: {cpu: 1500000u}}}}"),
			Want: []string{"limits.cpu", "volumeLimitSize"}, Edits: []string{"0.5Gi", "512Mi", "1500000u", "1500m"},
		},
	})
}

func TestCollectorSpec(t *testing.T) {
	const receiver = "config: {receivers: {prometheus: {}}}"
	RunCases(t, "otel/collector-spec", Findings(func(spec string) string { return CollectorWith("c", "  {"+spec+"}") },
		`tolerations: [{}], affinity: {}, deploymentUpdateStrategy: {type: Recreate}`, "",
		`mode: sidecar, tolerations: [], priorityClassName: "", ingress: {type: route, route: {}}, daemonSetUpdateStrategy: {}`, "",
		`mode: sidecar, tolerations: [{}], priorityClassName: a, affinity: {}, additionalContainers: [{}]`, "error ... support tolerations AND priorityClassName AND affinity AND additionalContainers",
		`mode: sidecar, ingress: {type: ingress}, targetAllocator: {enabled: true}`, "targetAllocator.enabled AND ingress.type",
		`mode: sidecar, ingress: {type: ingress}, autoscaler: {maxReplicas: 2}`, "",
		`volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {}`, "mode deployment does not support volumeClaimTemplates AND RetentionPolicy",
		`mode: statefulset, volumeClaimTemplates: [{}], daemonSetUpdateStrategy: {type: OnDelete}, deploymentUpdateStrategy: {type: Recreate}`, "daemonSetUpdateStrategy AND deploymentUpdateStrategy",
		`mode: daemonset, targetAllocator: {enabled: true}, `+receiver, "needs the allocationStrategy per-node",
		`mode: daemonset, targetAllocator: {enabled: true, allocationStrategy: per-node}, `+receiver, "",
		`mode: statefulset, targetAllocator: {enabled: true, allocationStrategy: per-node}, `+receiver, "needs mode daemonset",
		`mode: statefulset, targetAllocator: {enabled: true}, config: {receivers: {prometheus/a: {}}}`, "named exactly",
		`mode: statefulset, targetAllocator: {enabled: true}, config: {receivers: {prometheus: {config: {scrape_configs: []}}}}`, "no scrape_configs",
		`mode: statefulset, targetAllocator: {enabled: true, prometheusCR: {enabled: true}}, config: {receivers: {prometheus: {config: {}}}}`, "",
		`ports: [{name: longer-than-fifteen, port: 1}, {port: 65536}]`, "15 characters AND has no name AND 1 to 65535",
		`autoscaler: {minReplicas: 1}`, "needs maxReplicas",
		`replicas: 3, autoscaler: {minReplicas: 4, maxReplicas: 2}`, "replicas 3 is above AND minReplicas 4 is above",
		`autoscaler: {maxReplicas: 2, behavior: {scaleUp: {stabilizationWindowSeconds: 3601}}, metrics: [{type: Resource}]}`, "3600 AND type Pods",
		`ingress: {ruleType: subdomain, hostname: "*"}`, "real hostname",
	))
	RunCases(t, "otel/collector-spec", Findings(func(spec string) string { return oldCollector("  {" + spec + "}") },
		`minReplicas: 2, autoscaler: {maxReplicas: 1}`, "spec.minReplicas: minReplicas 2 is above",
		`updateStrategy: {type: OnDelete}`, "updateStrategy.type",
		`mode: statefulset, targetAllocator: {enabled: true}, config: "receivers: {prometheus: {}}"`, "",
	))
}

func TestCollectorConfig(t *testing.T) {
	RunCases(t, "otel/collector-config", Findings(usingComponent,
		`receivers otlp/a: {protocols: {gprc: {}}}`, `error ... did you mean "grpc"`,
		`receivers custom: {protocols: {gprc: {}}, endpoint: a}`, "",
		`receivers tcplog: {listen_address: "${env:A}"}`, "error ... no port in listen_address",
		`receivers udp_log: {listen_address: "${env:IP}:514"}`, "",
		`receivers zipkin: {endpoint: localhost}`, "warning ... 0.0.0.0:localhost",
		`receivers zipkin: {endpoint: 9411}`, "error ... not a string",
		`receivers zipkin: {endpoint: "a:94110"}`, "above 65535",
		`receivers zipkin: {endpoint: "[::]:9411"}`, "",
		`exporters otlp: {endpoint: backend}`, "",
	))
	RunCases(t, "otel/collector-config", Findings(func(config string) string { return oldCollector(`  config: "` + config + `"`) },
		`receivers: [`, "error ... spec.config: the config does not parse",
		`receivers: [otlp]`, "receivers is not a map",
		`---\nreceivers:\n  otlp:\nprocessors:\n`, "",
		`{receivers: {otlp: {protocols: {udp: }}}, service: {pipelines: {logs: {receivers: [otlp]}}}}`, "spec.config.receivers.otlp.protocols.udp",
	))
	RunCases(t, "otel/telemetry", Findings(func(block string) string { return CollectorWith("c", "  config: {service: {telemetry: {"+block+"}}}") },
		`resource: {a: b, c: null}, logs: {level: [a]}, metrics: {level: none}`, "",
		`resource: {attributes: [{name: a}]}`, "warning ... expects a string",
		`resource: [a]`, "expects a map",
		`metrics: {readers: [{periodic: {interval: 5s, exporter: {otlp: {headers: {a: b}}}}}]}`, "expects a list AND expects a whole number",
	))
}

func TestInstrumentation(t *testing.T) {
	RunCases(t, "otel/instrumentation", Findings(func(spec string) string {
		return Document("opentelemetry.io/v1alpha1", "Instrumentation", "i", "spec: {"+spec+"}")
	},
		`sampler: {type: always-on}`, `error ... did you mean "always_on"`,
		`sampler: {type: always_on, argument: a}`, "",
		`sampler: {type: traceidratio, argument: half}`, "from 0 to 1",
		`sampler: {type: jaeger_remote, argument: "endpoint=http://a:1,pollingIntervalMs=5,initialSamplingRate=1"}`, "",
		`sampler: {type: jaeger_remote, argument: "http://a:1"}`, "KEY=VALUE",
		`sampler: {type: jaeger_remote, argument: "endpoint="}`, "endpoint is empty",
		`sampler: {type: jaeger_remote, argument: "pollingIntervalMs=5s"}`, "whole number",
		`sampler: {type: parentbased_jaeger_remote, argument: "initialSamplingRate=2"}`, "from 0 to 1",
		`java: {volumeLimitSize: 1Gi, volumeClaimTemplate: {spec: {accessModes: [a]}}}`, "cannot be set together",
		`java: {volumeLimitSize: 1Gi, volumeClaimTemplate: {spec: {}}}`, "",
	))
}

func TestSidecarInjection(t *testing.T) {
	collectors := CollectorWith("shop/a", "  mode: sidecar") + CollectorWith("shop/b", "  mode: sidecar") + CollectorWith("shop/gateway") + CollectorWith("bar/gateway", "  mode: sidecar")
	injected := func(value string) string {
		return collectors + PodsOf("shop/web", `{annotations: {`+"sidecar.opentelemetry.io/inject"+`: "`+value+`"}}`)
	}
	namespace := func(value string) string {
		return Document("v1", "Namespace", "shop", "  annotations: {"+"sidecar.opentelemetry.io/inject"+": "+value+"}")
	}
	RunCases(t, "otel/sidecar-injection", Findings(injected,
		"a", "", "false", "", "outside", "", "bar/gateway", "",
		"gateway", "warning Deployment ... has the mode deployment",
		"True", "between the sidecars a and b",
	))
	RunCases(t, "otel/sidecar-injection", []Case{
		{Name: "the Namespace chooses", Input: injected("true") + namespace("a")},
		{Name: "the Namespace chooses badly", Input: injected("true") + namespace("gateway"), Want: []string{"warning Namespace shop"}},
		{Name: "on the Deployment itself", Input: Document("apps/v1", "Deployment", "web", "  annotations: {"+"sidecar.opentelemetry.io/inject"+": a}"), Want: []string{"Pod template does not have it"}},
	})
}

func TestOperatorVersion(t *testing.T) {
	RunCases(t, "otel/operator-version", Findings(func(image string) string {
		return CollectorWith("c", "  mode: sidecar") + CollectorWith("d") + Document("apps/v1", "Deployment", "o", `spec: {template: {spec: {containers: [{image: "`+image+`"}]}}}`)
	},
		"mirror:5000/opentelemetry-operator:v0.99.0@sha256:0", "warning OpenTelemetryCollector c ... runs operator 0.99.0",
		"a/opentelemetry-operator:0.152.0", "",
		"a/opentelemetry-operator:main", "",
		"a/opentelemetry-operator/target-allocator:0.99.0", "",
	))
}
