package prometheus_test

import (
	"strings"
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestRelabelConfigs(t *testing.T) {
	RunCases(t, "prometheus/relabel-configs", Findings(func(config string) string { return EndpointMonitor("relabelings: [{" + config + "}]") },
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
	RunCases(t, "prometheus/relabel-configs", Findings(func(spec string) string {
		kind, spec, _ := strings.Cut(spec, " ")
		return MonitoringObject(kind, "x", "spec: "+spec)
	},
		`PodMonitor {podMetricsEndpoints: [{metricRelabelings: [{}]}]}`, "metricRelabelings[0].targetLabel",
		`Probe {targets: {ingress: {relabelingConfigs: [{}]}}}`, "relabelingConfigs[0].targetLabel",
		`ScrapeConfig {relabelings: [{}]}`, "relabelings[0].targetLabel",
		`Prometheus {alerting: {alertmanagers: [{alertRelabelings: [{}]}]}}`, "stops reconciling this Prometheus",
		`PrometheusAgent {version: v2.53.0, scrapeClasses: [{relabelings: [{targetLabel: a.b}]}]}`, "error ... for Prometheus 2.53.0",
		`ThanosRuler {remoteWrite: [{writeRelabelConfigs: [{action: drop, regex: "["}]}]}`, "does not load",
		`Prometheus {remoteWrite: [{writeRelabelConfigs: [{action: labeldrop, regex: x, replacement: ""}]}]}`, "warning ... takes no replacement; recent operators",
		`Prometheus {remoteWrite: [{writeRelabelConfigs: [{action: labelkeep, separator: ""}, {action: labelmap, replacement: ""}]}]}`, "warning ... separator AND warning ... label name",
		`Prometheus {remoteWrite: [{writeRelabelConfigs: [{targetLabel: a, replacement: ""}]}]}`, "",
	))
	RunCases(t, "prometheus/relabel-configs", []Case{{
		Name:  "VictoriaMetrics has other rules",
		Input: Document("operator.victoriametrics.com/v1beta1", "VMServiceScrape", "x", "spec: {endpoints: [{relabelConfigs: [{source_labels: [a]}]}]}"),
	}})
}

func TestEndpoints(t *testing.T) {
	const basicAuth = "basicAuth: {username: {name: s, key: u}, password: {name: s, key: p}}"
	RunCases(t, "prometheus/*", Findings(EndpointMonitor,
		`interval: 1m, scrapeTimeout: 60s`, "",
		`interval: 1d, scrapeTimeout: 25h`, "error ... scrapeTimeout 25h is longer than interval 1d",
		`scrapeTimeout: 5m`, "",
		basicAuth+`, oauth2: {}`, "error ... basicAuth and oauth2 cannot",
		basicAuth+`, bearerTokenSecret: {key: ""}`, "warning ... blank bearerTokenSecret",
		basicAuth+`, oauth2: null`, "",
		`authorization: {type: Basic, credentials: {name: a, key: b}}`, "type Basic",
		`authorization: {type: Bearer}`, "no credentials",
		`basicAuth: {password: {name: s, key: p}}`, "error ... basicAuth.username: basicAuth names no Secret for its username,",
		`basicAuth: {}`, "for its username and password",
		`tlsConfig: {ca: {}, cert: {}, insecureSkipVerify: true}`, "",
		`tlsConfig: {certFile: /a, keySecret: {name: a, key: b}}`, "",
		`tlsConfig: {cert: {secret: {name: a, key: b}}}`, "error ... has no keySecret",
		`tlsConfig: {keyFile: /a}`, "has no cert",
		`tlsConfig: {caFile: /a, ca: {configMap: {name: a, key: b}}}`, "ca.configMap and caFile cannot",
	))
	RunCases(t, "prometheus/*", Findings(func(spec string) string { return MonitoringObject("Probe", "p", "spec: {"+spec+"}") },
		`prober: {url: "a_b.svc:9115"}, targets: {ingress: {}}, oauth2: {}, `+basicAuth, "",
		`prober: {url: a}, targets: {ingress: {}}, authorization: {type: Bearer}`, "",
		`prober: {url: a}, targets: {ingress: {}}, authorization: {type: Basic, credentials: {name: a, key: b}}`, "type Basic",
		`prober: {url: a}, targets: {ingress: {}}, basicAuth: {username: {name: s, key: u}}`, "for its password",
		`prober: {url: "[::1]:9115"}, targets: {staticConfig: {}}`, "",
		`prober: {url: a/probe}, targets: {}`, "neither targets.staticConfig AND not HOST",
		`prober: {url: "a:0"}, targets: {ingress: {}}, interval: 1s, scrapeTimeout: 2s`, "longer than interval AND not HOST",
	))
	RunCases(t, "prometheus/*", []Case{
		{Name: "ScrapeConfig", Input: MonitoringObject("ScrapeConfig", "s", "spec: {scrapeInterval: 1s, scrapeTimeout: 2s}"), Want: []string{"than scrapeInterval 1s"}},
		{Name: "no credentials", Input: MonitoringObject("ScrapeConfig", "s", "spec: {authorization: {}}")},
		{Name: "selector", Input: MonitoringObject("PodMonitor", "p", "spec: {selector: {matchExpressions: [{key: a, operator: In}]}}"), Want: []string{"error ... does not parse"}},
	})
}

func TestMonitorSecretKeys(t *testing.T) {
	monitor := EndpointMonitor("basicAuth: {password: {name: s, key: k, optional: true}}")
	RunCases(t, "prometheus/secret-keys", []Case{
		{Name: "absent", Input: monitor},
		{Name: "in stringData", Input: monitor + SecretWith("shop/s", "stringData: {k: v}")},
		{Name: "elsewhere", Input: monitor + SecretWith("bar/s", "data: {x: dg==}")},
		{Name: "perhaps elsewhere", Input: monitor + SecretWith("s", "data: {x: dg==}")},
		{Name: "lacks it", Input: monitor + SecretWith("shop/s", "data: {x: dg==}"), Want: []string{`error ... password.key: Secret shop/s has no key "k"`}},
		{Name: "a token's own key", Input: strings.Replace(monitor, "key: k", "key: token", 1) + SecretWith("shop/s", "type: kubernetes.io/service-account-token")},
		{Name: "a token", Input: monitor + SecretWith("shop/s", "type: kubernetes.io/service-account-token"), Want: []string{"warning ... fills it in"}},
		{
			Name: "a ConfigMap", Want: []string{"error ... ConfigMap shop/s"},
			Input: EndpointMonitor("tlsConfig: {ca: {configMap: {name: s, key: k}}}") + Document("v1", "ConfigMap", "shop/s", "data: {x: v}"),
		},
	})
}

func TestMonitorPort(t *testing.T) {
	other := Document("v1", "Service", "shop/other", "  labels: {app: web}", "spec: {ports: [{name: admin, port: 81}]}")
	elsewhere := strings.NewReplacer("shop", "bar", "admin", "debug").Replace(other)
	RunCases(t, "prometheus/monitor-port", Findings(func(port string) string { return EndpointMonitor(port) + WebService("shop/web") + other + elsewhere },
		`port: metrics`, "",
		`port: admin`, "",
		`port: debug`, `warning ... endpoints[0].port ... 80 ("metrics")`,
		`port: "80"`, `named "80"`,
		`port: metrics|web`, "",
		`targetPort: web`, "",
	))
	RunCases(t, "prometheus/monitor-port", []Case{{Name: "no Service", Input: EndpointMonitor("port: web")}})
}

func TestPrometheusSettings(t *testing.T) {
	under := func(settings string) func(string) string {
		return func(endpoint string) string {
			return EndpointMonitor(endpoint) + MonitoringObject("Prometheus", "shop/p", "spec: {serviceMonitorSelector: {}, "+settings+"}")
		}
	}
	RunCases(t, "prometheus/server-settings", Findings(under(""),
		`scrapeTimeout: 30s, bearerTokenFile: /a, relabelings: [{targetLabel: a.b}]`, "",
		`scrapeTimeout: 31s`, "warning ... inherited scrapeInterval 30s ... Prometheus shop/p",
		`scrapeTimeout: 31s, interval: 1m`, "",
	))
	RunCases(t, "prometheus/server-settings", Findings(under("version: v2.40.1, arbitraryFSAccessThroughSMs: {deny: true}"),
		`tlsConfig: {caFile: /a}`, "forbids caFile",
		`relabelings: [{targetLabel: "${1}"}]`, "warning ... not a valid label name",
		`relabelings: [{action: labelmap, replacement: "a_${1}"}, {action: lowercase, targetLabel: a}]`, "",
		`relabelings: [{action: keepequal, targetLabel: a}]`, "needs Prometheus 2.41",
	))
	RunCases(t, "prometheus/server-settings", Findings(func(spec string) string {
		return WebMonitor("shop/m", "  "+spec) + MonitoringObject("Prometheus", "shop/p", "spec: {serviceMonitorSelector: {}, scrapeClasses: [{name: mtls}], ignoreNamespaceSelectors: true}")
	},
		`scrapeClass: mtls`, "",
		`scrapeClass: tls`, `"tls" is not defined`,
		`namespaceSelector: {matchNames: [bar]}`, "looks in shop and not in bar",
	))
}

func TestUnselectedMonitor(t *testing.T) {
	monitor := MonitoringObject("PodMonitor", "shop/m", "  labels: {release: a}")
	RunCases(t, "prometheus/unselected-monitor", Findings(func(spec string) string {
		return monitor + MonitoringObject("Prometheus", "watch/p", "spec: {"+spec+"}")
	},
		`serviceMonitorSelector: {}`, "warning ... has no podMonitorSelector",
		`podMonitorSelector: {matchLabels: {release: b}}`, "release=b",
		`podMonitorSelector: {}`, "does not look in this namespace",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {}`, "",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {matchLabels: {team: a}}`, "",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}`, "",
		`podMonitorSelector: {}, podMonitorNamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: bar}}`, "does not look",
	))
	prometheus := MonitoringObject("Prometheus", "shop/p")
	RunCases(t, "prometheus/unselected-monitor", []Case{
		{Name: "no Prometheus", Input: monitor},
		{Name: "its namespace is unknown", Input: monitor + MonitoringObject("Prometheus", "p", "spec: {podMonitorSelector: {}}")},
		{Name: "an agent reads it", Input: monitor + prometheus + GrafanaObject("MetricsInstance", "shop/i", "podMonitorSelector: {}")},
		{Name: "an allocator may", Input: monitor + prometheus + CollectorWith("c", "  targetAllocator: {enabled: true, prometheusCR: {enabled: true}}")},
	})
}

func TestRuleLabels(t *testing.T) {
	RunCases(t, "prometheus/rule-labels", []Case{{
		Name:  "as typed",
		Input: MonitoringObject("PrometheusRule", "r", "spec: {groups: [{labels: {tier: 1}, rules: [{expr: 1, labels: {v: 1.10}, annotations: {page: true, list: [a]}}]}]}"),
		Want:  []string{"groups[0].labels.tier", "labels.v", "annotations.list", "annotations.page"},
		Edits: []string{"tier: 1", `tier: "1"`, "1.10", `"1.10"`, "true", `"true"`},
	}})
}
