package rules

import (
	"strings"
	"testing"
)

func endpointMonitor(settings string) string {
	return webMonitor("shop/m", "  endpoints: [{"+settings+"}]")
}

func secretWith(id string, lines ...string) string { return document("v1", "Secret", id, lines...) }

func TestRelabelConfigs(t *testing.T) {
	runCases(t, relabelConfigs.ID, findings(func(config string) string { return endpointMonitor("relabelings: [{" + config + "}]") },
		`targetLabel: a`, "",
		`targetLabel: a.b, replacement: "", action: Replace`, "",
		`sourceLabels: [a]`, "error ... relabelings[0].targetLabel: action replace needs a targetLabel ... skips the whole monitor",
		`action: keep, regex: "(?=a)"`, "error ... regex: ... (?=",
		`action: keep, regex: "a("`, "missing closing )",
		`action: "", targetLabel: a`, `error ... write "replace"`,
		`action: labelDrop, regex: a`, `write "labeldrop" or "LabelDrop"`,
		`action: remove`, "the actions are replace, keep",
		`source_labels: [a], target_label: b`, "spelled sourceLabels AND spelled targetLabel",
		`action: HashMod, targetLabel: a, modulus: 2`, "",
		`action: hashmod, targetLabel: a, modulus: 0`, "needs a modulus",
		`action: lowercase, targetLabel: a, replacement: $1`, "",
		`action: uppercase, targetLabel: a, replacement: "${1}"`, "takes no replacement",
		`action: keepequal, targetLabel: a, regex: (.*), separator: ;`, "",
		`action: dropequal, regex: a, modulus: 1, separator: ""`, "needs a targetLabel AND no regex AND no modulus AND no separator",
		`action: labelkeep, regex: a, sourceLabels: [], targetLabel: ""`, "",
		`action: labeldrop, sourceLabels: [a], targetLabel: b, replacement: ""`, "no sourceLabels AND no targetLabel AND no replacement",
		`action: labelmap, replacement: "k8s.${1}"`, "",
		`action: labelmap, replacement: ""`, "needs a label name",
	))
	runCases(t, relabelConfigs.ID, findings(func(spec string) string {
		kind, spec, _ := strings.Cut(spec, " ")
		return monitoringObject(kind, "x", "spec: "+spec)
	},
		`PodMonitor {podMetricsEndpoints: [{metricRelabelings: [{}]}]}`, "metricRelabelings[0].targetLabel",
		`Probe {targets: {ingress: {relabelingConfigs: [{}]}}}`, "relabelingConfigs[0].targetLabel",
		`ScrapeConfig {relabelings: [{}]}`, "relabelings[0].targetLabel",
		`Prometheus {alerting: {alertmanagers: [{alertRelabelings: [{}]}]}}`, "stops reconciling this Prometheus",
		`PrometheusAgent {version: v2.53.0, scrapeClasses: [{relabelings: [{targetLabel: a.b}]}]}`, "error ... for Prometheus 2.53.0",
		`ThanosRuler {remoteWrite: [{writeRelabelConfigs: [{action: drop, regex: "["}]}]}`, "does not load",
	))
	runCases(t, relabelConfigs.ID, []ruleCase{{
		name:  "VictoriaMetrics has other rules",
		input: document("operator.victoriametrics.com/v1beta1", "VMServiceScrape", "x", "spec: {endpoints: [{relabelConfigs: [{source_labels: [a]}]}]}"),
	}})
}

func TestEndpoints(t *testing.T) {
	runCases(t, "prometheus/*", findings(endpointMonitor,
		`interval: 1m, scrapeTimeout: 60s`, "",
		`interval: 1d, scrapeTimeout: 25h`, "error ... scrapeTimeout 25h is longer than interval 1d",
		`scrapeTimeout: 5m`, "",
		`basicAuth: {}, oauth2: {}`, "error ... basicAuth and oauth2 cannot",
		`basicAuth: {}, bearerTokenSecret: {key: ""}`, "warning ... blank bearerTokenSecret",
		`basicAuth: {}, oauth2: null`, "",
		`authorization: {type: Basic, credentials: {name: a, key: b}}`, "type Basic",
		`authorization: {type: Bearer}`, "no credentials",
		`tlsConfig: {ca: {}, cert: {}, insecureSkipVerify: true}`, "",
		`tlsConfig: {certFile: /a, keySecret: {name: a, key: b}}`, "",
		`tlsConfig: {cert: {secret: {name: a, key: b}}}`, "error ... has no keySecret",
		`tlsConfig: {keyFile: /a}`, "has no cert",
		`tlsConfig: {caFile: /a, ca: {configMap: {name: a, key: b}}}`, "ca.configMap and caFile cannot",
	))
	runCases(t, "prometheus/*", findings(func(spec string) string { return monitoringObject("Probe", "p", "spec: {"+spec+"}") },
		`prober: {url: "a_b.svc:9115"}, targets: {ingress: {}}, basicAuth: {}, oauth2: {}`, "",
		`prober: {url: "[::1]:9115"}, targets: {staticConfig: {}}`, "",
		`prober: {url: a/probe}, targets: {}`, "neither targets.staticConfig AND not HOST",
		`prober: {url: "a:0"}, targets: {ingress: {}}, interval: 1s, scrapeTimeout: 2s`, "longer than interval AND not HOST",
	))
	runCases(t, "prometheus/*", []ruleCase{
		{name: "ScrapeConfig", input: monitoringObject("ScrapeConfig", "s", "spec: {scrapeInterval: 1s, scrapeTimeout: 2s}"), want: []string{"than scrapeInterval 1s"}},
		{name: "selector", input: monitoringObject("PodMonitor", "p", "spec: {selector: {matchExpressions: [{key: a, operator: In}]}}"), want: []string{"error ... does not parse"}},
	})
}

func TestMonitorSecretKeys(t *testing.T) {
	monitor := endpointMonitor("basicAuth: {password: {name: s, key: k, optional: true}}")
	runCases(t, monitorSecretKeys.ID, []ruleCase{
		{name: "absent", input: monitor},
		{name: "in stringData", input: monitor + secretWith("shop/s", "stringData: {k: v}")},
		{name: "elsewhere", input: monitor + secretWith("bar/s", "data: {x: dg==}")},
		{name: "perhaps elsewhere", input: monitor + secretWith("s", "data: {x: dg==}")},
		{name: "lacks it", input: monitor + secretWith("shop/s", "data: {x: dg==}"), want: []string{`error ... password.key: Secret shop/s has no key "k"`}},
		{name: "a token", input: monitor + secretWith("shop/s", "type: kubernetes.io/service-account-token"), want: []string{"warning ... fills it in"}},
		{
			name: "a ConfigMap", want: []string{"error ... ConfigMap shop/s"},
			input: endpointMonitor("tlsConfig: {ca: {configMap: {name: s, key: k}}}") + document("v1", "ConfigMap", "shop/s", "data: {x: v}"),
		},
	})
}

func TestMonitorPort(t *testing.T) {
	other := document("v1", "Service", "shop/other", "  labels: {app: web}", "spec: {ports: [{name: admin, port: 81}]}")
	elsewhere := strings.NewReplacer("shop", "bar", "admin", "debug").Replace(other)
	runCases(t, monitorPort.ID, findings(func(port string) string { return endpointMonitor(port) + webService("shop/web") + other + elsewhere },
		`port: metrics`, "",
		`port: admin`, "",
		`port: debug`, `warning ... endpoints[0].port ... 80 ("metrics")`,
		`port: "80"`, `named "80"`,
		`port: metrics|web`, "",
		`targetPort: web`, "",
	))
	runCases(t, monitorPort.ID, []ruleCase{{name: "no Service", input: endpointMonitor("port: web")}})
}

func TestPrometheusSettings(t *testing.T) {
	under := func(settings string) func(string) string {
		return func(endpoint string) string {
			return endpointMonitor(endpoint) + monitoringObject("Prometheus", "shop/p", "spec: {serviceMonitorSelector: {}, "+settings+"}")
		}
	}
	runCases(t, skippedByPrometheus.ID, findings(under(""),
		`scrapeTimeout: 30s, bearerTokenFile: /a, relabelings: [{targetLabel: a.b}]`, "",
		`scrapeTimeout: 31s`, "warning ... inherited scrapeInterval 30s ... Prometheus shop/p",
		`scrapeTimeout: 31s, interval: 1m`, "",
	))
	runCases(t, skippedByPrometheus.ID, findings(under("version: v2.40.1, arbitraryFSAccessThroughSMs: {deny: true}"),
		`tlsConfig: {caFile: /a}`, "forbids caFile",
		`relabelings: [{targetLabel: "${1}"}]`, "warning ... not a valid label name",
		`relabelings: [{action: labelmap, replacement: "a_${1}"}, {action: lowercase, targetLabel: a}]`, "",
		`relabelings: [{action: keepequal, targetLabel: a}]`, "needs Prometheus 2.41",
	))
	runCases(t, skippedByPrometheus.ID, findings(func(spec string) string {
		return webMonitor("shop/m", "  "+spec) + monitoringObject("Prometheus", "shop/p", "spec: {serviceMonitorSelector: {}, scrapeClasses: [{name: mtls}], ignoreNamespaceSelectors: true}")
	},
		`scrapeClass: mtls`, "",
		`scrapeClass: tls`, `"tls" is not defined`,
		`namespaceSelector: {matchNames: [bar]}`, "looks in shop and not in bar",
	))
}

func TestUnselectedMonitor(t *testing.T) {
	monitor := monitoringObject("PodMonitor", "shop/m", "  labels: {release: a}")
	runCases(t, unselectedMonitor.ID, findings(func(spec string) string {
		return monitor + monitoringObject("Prometheus", "watch/p", "spec: {"+spec+"}")
	},
		`serviceMonitorSelector: {}`, "warning ... has no podMonitorSelector",
		`podMonitorSelector: {matchLabels: {release: b}}`, "release=b",
		`podMonitorSelector: {}`, "does not look in this namespace",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {}`, "",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {matchLabels: {team: a}}`, "",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}`, "",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: bar}}`, "does not look",
	))
	prometheus := monitoringObject("Prometheus", "shop/p")
	runCases(t, unselectedMonitor.ID, []ruleCase{
		{name: "no Prometheus", input: monitor},
		{name: "its namespace is unknown", input: monitor + monitoringObject("Prometheus", "p", "spec: {podMonitorSelector: {}}")},
		{name: "an agent reads it", input: monitor + prometheus + grafanaObject("MetricsInstance", "shop/i", "podMonitorSelector: {}")},
		{name: "an allocator may", input: monitor + prometheus + collectorWith("c", "  targetAllocator: {enabled: true, prometheusCR: {enabled: true}}")},
	})
}

func TestRuleLabels(t *testing.T) {
	runCases(t, ruleLabels.ID, []ruleCase{{
		name:  "as typed",
		input: monitoringObject("PrometheusRule", "r", "spec: {groups: [{labels: {tier: 1}, rules: [{expr: 1, labels: {v: 1.10}, annotations: {page: true, list: [a]}}]}]}"),
		want:  []string{"groups[0].labels.tier", "labels.v", "annotations.list", "annotations.page"},
		edits: []string{"tier: 1", `tier: "1"`, "1.10", `"1.10"`, "true", `"true"`},
	}})
}
