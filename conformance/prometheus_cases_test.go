package conformance

// The inputs of TestPrometheusOperator. They state no outcome, since the operator decides that.

const (
	user     = "{name: login, key: user}"
	password = "{name: login, key: password}"
)

// endpointSettings each go into an endpoint of a ServiceMonitor and of a PodMonitor, and into a Probe and a ScrapeConfig.
var endpointSettings = []string{
	"",
	"interval: 10s, scrapeTimeout: 20s",
	"interval: 1m, scrapeTimeout: 60s",
	"scrapeTimeout: 20s",
	"scrapeTimeout: 45s",
	"basicAuth: {username: " + user + ", password: " + password + "}",
	"basicAuth: {username: " + user + "}",
	"basicAuth: {password: " + password + "}",
	"basicAuth: {}",
	"basicAuth: {username: " + user + ", password: {name: login, key: absent}}",
	"basicAuth: {username: " + user + ", password: {name: login, key: absent, optional: true}}",
	"basicAuth: {username: " + user + ", password: " + password + "}, authorization: {credentials: " + password + "}",
	"basicAuth: {username: " + user + ", password: " + password + "}, bearerTokenSecret: " + password,
	"bearerTokenSecret: " + password,
	"bearerTokenSecret: {name: login, key: absent}",
	"bearerTokenSecret: {key: ''}",
	"bearerTokenSecret: {key: ''}, authorization: {credentials: " + password + "}",
	"bearerTokenFile: /etc/token",
	"authorization: {credentials: " + password + "}",
	"authorization: {type: Bearer}",
	"authorization: {type: Basic}",
	"authorization: {type: Basic, credentials: " + password + "}",
	"oauth2: {clientId: {secret: " + user + "}, clientSecret: " + password + ", tokenUrl: 'https://login.example.com'}",
	"oauth2: {clientId: {configMap: {name: trust, key: absent}}, clientSecret: " + password + ", tokenUrl: 'https://login.example.com'}",
	"tlsConfig: {insecureSkipVerify: true}",
	"tlsConfig: {ca: {configMap: {name: trust, key: ca.crt}}}",
	"tlsConfig: {ca: {configMap: {name: trust, key: absent}}}",
	"tlsConfig: {ca: {configMap: {name: trust, key: ca.crt}, secret: {name: login, key: tls.crt}}}",
	"tlsConfig: {ca: {configMap: {name: trust, key: ca.crt}}, caFile: /etc/ca.crt}",
	"tlsConfig: {caFile: /etc/ca.crt}",
	"tlsConfig: {cert: {secret: {name: login, key: tls.crt}}, keySecret: {name: login, key: tls.key}}",
	"tlsConfig: {cert: {secret: {name: login, key: tls.crt}}}",
	"tlsConfig: {keySecret: {name: login, key: tls.key}}",
	"tlsConfig: {certFile: /etc/tls.crt}",
	"tlsConfig: {certFile: /etc/tls.crt, keyFile: /etc/tls.key}",
	"tlsConfig: {minVersion: TLS12, maxVersion: TLS13}",
	"tlsConfig: {minVersion: TLS13, maxVersion: TLS12}",
	"proxyUrl: 'http://proxy.example.com', noProxy: example.com",
	"noProxy: example.com",
	"proxyUrl: 'http://proxy.example.com', proxyFromEnvironment: true",
}

// relabelings each go into the metricRelabelings of the same four.
var relabelings = []string{
	"action: drop, sourceLabels: [job], regex: 'a|b'",
	"action: drop, sourceLabels: [job], regex: '(?!a).*'",
	"action: drop, sourceLabels: [job], regex: '*'",
	"action: drop, sourceLabels: [job], regex: 'a)(b'",
	"action: replace, replacement: a",
	"sourceLabels: [job], regex: a",
	"targetLabel: team, replacement: a",
	"targetLabel: team, replacement: ''",
	"targetLabel: example.com/team, replacement: a",
	"targetLabel: '${1}', sourceLabels: [job]",
	"action: hashmod, sourceLabels: [job], targetLabel: shard",
	"action: hashmod, sourceLabels: [job], targetLabel: shard, modulus: 2",
	"action: hashmod, sourceLabels: [job], modulus: 2",
	"action: Lowercase, sourceLabels: [job], targetLabel: job",
	"action: lowercase, sourceLabels: [job], targetLabel: job, replacement: a",
	"action: uppercase, sourceLabels: [job], targetLabel: job, replacement: $1",
	"action: keepequal, sourceLabels: [job], targetLabel: team",
	"action: keepequal, sourceLabels: [job], targetLabel: team, regex: a",
	"action: keepequal, sourceLabels: [job], targetLabel: team, regex: '(.*)'",
	"action: dropequal, sourceLabels: [job], targetLabel: team, separator: ','",
	"action: labeldrop, regex: a",
	"action: labeldrop, regex: a, sourceLabels: [job]",
	"action: labeldrop, regex: a, replacement: ''",
	"action: labelkeep, regex: a, replacement: $1, separator: ;",
	"action: labelkeep, regex: a, targetLabel: team",
	"action: labelmap, regex: 'a_(.*)'",
	"action: labelmap, regex: 'a_(.*)', replacement: ''",
	"action: labelmap, regex: 'a_(.*)', replacement: 'b-$1'",
}

// wholeSpecs are pairs of a kind and its spec.
var wholeSpecs = [][2]string{
	{"ServiceMonitor", "selector: {matchExpressions: [{key: app, operator: Equals, values: [web]}]}, endpoints: [{port: metrics}]"},
	{"ServiceMonitor", "selector: {matchExpressions: [{key: app, operator: In}]}, endpoints: [{port: metrics}]"},
	{"ServiceMonitor", "selector: {matchExpressions: [{key: app, operator: Exists}]}, endpoints: [{port: metrics}]"},
	{"ServiceMonitor", "selector: {}, scrapeClass: slow, endpoints: [{port: metrics}]"},
	{"PodMonitor", "selector: {matchLabels: {app: 'a b'}}, podMetricsEndpoints: [{port: metrics}]"},
	{"PodMonitor", "selector: {}, scrapeClass: absent, podMetricsEndpoints: [{port: metrics}]"},
	{"Probe", "prober: {url: 'prober:9115'}"},
	{"Probe", "prober: {url: 'http://prober:9115'}, " + probeTargets},
	{"Probe", "prober: {url: 'prober:9115/probe'}, " + probeTargets},
	{"Probe", "prober: {url: 'prober:70000'}, " + probeTargets},
	{"Probe", "prober: {url: prober.shop.svc}, " + probeTargets},
	{"Probe", "prober: {url: '[2001:db8::1]:9115'}, " + probeTargets},
	{"Probe", "prober: {url: black_box}, " + probeTargets},
}

const probeTargets = "targets: {staticConfig: {static: [example.com]}}"

// alertRules each go into a PrometheusRule.
var alertRules = []string{
	"alert: Down, expr: up == 0, for: 5m, annotations: {summary: '{{ $labels.job }} is at {{ $value | humanize }}'}",
	"alert: Down, expr: up = 0",
	"alert: Down, expr: 'rate(up) > 0'",
	"alert: Down, expr: 'sum(up) by job'",
	"alert: Down, expr: 'ratee(up[5m])'",
	"alert: Down, expr: up, annotations: {summary: '{{ $lables.job }}'}",
	"alert: Down, expr: up, annotations: {summary: '{{ $labels.job | default 1 }}'}",
	"alert: Down, expr: up, annotations: {summary: '{{ .Values.team }}'}",
	"alert: Down, expr: up, labels: {team: '{{ if $value }}'}",
	"alert: Down, expr: up, labels: {__name__: a}",
	"alert: Down, record: down, expr: up",
	"expr: up",
	"record: 'job:up', expr: up",
	"record: 'up{job=\"a\"}', expr: up",
	"record: 'job:up', expr: up, for: 5m",
	"record: 'job:up', expr: up, for: 0s",
	"record: 'job:up', expr: up, keep_firing_for: 5m",
	"record: 'job:up', expr: up, annotations: {summary: a}",
}

// serverSettings each go into a Prometheus, which gets all of the above.
var serverSettings = map[string]string{
	"usual":  "",
	"strict": "scrapeInterval: 15s, arbitraryFSAccessThroughSMs: {deny: true}, scrapeClasses: [{name: slow}]",
	"old":    "version: v2.40.0",
}

// selections are the selectors of a Prometheus in the namespace monitoring.
var selections = []string{
	"serviceMonitorSelector: {}",
	"serviceMonitorSelector: {}, serviceMonitorNamespaceSelector: {}",
	"podMonitorSelector: {}, serviceMonitorNamespaceSelector: {}",
	"serviceMonitorSelector: {matchLabels: {release: main}}, serviceMonitorNamespaceSelector: {}",
	"serviceMonitorSelector: {}, serviceMonitorNamespaceSelector: {matchLabels: {team: shop}}",
	"serviceMonitorSelector: {}, serviceMonitorNamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}",
	"serviceMonitorSelector: {matchExpressions: [{key: release, operator: DoesNotExist}]}, serviceMonitorNamespaceSelector: {}",
}
