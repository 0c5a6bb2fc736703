package tor_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

const torVersion = "tor.k8s.torproject.org/v1alpha2"

func onionWith(spec string) string {
	return Document(torVersion, "OnionService", "shop/o", "spec: {"+spec+"}")
}

func balancedWith(spec string) string {
	return Document(torVersion, "OnionBalancedService", "shop/o", "spec: {template: {spec: {"+spec+"}}}")
}

// onionCases runs each spec as an OnionService's and as a balanced service's template, beside other objects.
func onionCases(t *testing.T, only, others string, pairs ...string) {
	t.Helper()
	for _, kind := range []func(string) string{onionWith, balancedWith} {
		RunCases(t, only, Findings(func(spec string) string { return kind(spec) + others }, pairs...))
	}
}

func TestOnionRules(t *testing.T) {
	onionCases(t, "tor/*", "",
		`extraConfig: "HiddenServicePort 80"`, "error ... spec.rules: ... Service would have no ports",
		`rules: []`, "no rules",
	)
	onionCases(t, "tor/ports", "",
		`rules: [{port: {number: 80}}]`, "",
		`rules: [{port: {number: 80, name: longer-than-fifteen}}, {port: {number: 81, name: "81"}}]`, "",
		`rules: [{}]`, "error ... port.number",
		`rules: [{port: {number: 65536, name: HTTP}}]`, "1 to 65535 AND not a DNS label",
		`rules: [{port: {number: 80, name: a}}, {port: {number: 80, name: a}}]`, "number 80 is also at AND name a is also at",
		`rules: [{port: {number: 80, name: a}}, {port: {number: 81}}]`, "has no name",
	)
	RunCases(t, "tor/port-names,tor/ports", []Case{{
		Name: "unique names", Input: balancedWith(`rules: [{port: {number: 80}}, {port: {number: 81, name: port-80}}]`),
		Want: []string{"warning add"}, Edits: []string{"{number: 80}", "{number: 80, name: port-80-2}"},
	}})
	RunCases(t, "tor/*", []Case{{
		Name: "v1alpha1", Input: strings.Replace(onionWith("ports: [{publicPort: 80}]"), "v1alpha2", "v1alpha1", 1), Want: []string{"error ... v1alpha2 has spec.rules"},
	}})
}

func TestOnionBackends(t *testing.T) {
	services := Document("v1", "Service", "shop/web", "spec: {ports: [{name: http, port: 80, targetPort: 8080}, {name: dns, port: 53, protocol: UDP}]}") +
		Document("v1", "Service", "shop/pods", "spec: {clusterIP: None, ports: [{name: http, port: 80, targetPort: 8080}]}") +
		Document("v1", "Service", "shop/link", "spec: {type: ExternalName, ports: [{port: 80}]}") + WebService("bar/far")
	to := func(service string) string { return "rules: [{backend: {service: {" + service + "}}}]" }
	onionCases(t, "tor/backend*", services,
		`rules: [{backend: {resource: {name: a}}}]`, "error ... crashes the controller",
		to(`name: web, port: {number: 80}`), "",
		to(`name: link, port: {number: 80}`), "",
		to(`name: outside, port: {number: 1}`), "",
		to(`name: web, port: {number: 8080}`), `error ... no TCP port 8080 ... 80 ("http")`,
		to(`name: web, port: {number: 53}`), "no TCP port 53",
		to(`name: web`), "needs a number",
		to(`port: {number: 80}`), "has no name",
		to(`name: web, port: {name: dns}`), "error ... port 0",
		to(`name: outside, port: {name: http}`), "error ... port 0",
		to(`name: far, port: {number: 80}`), "warning ... only in the namespace bar",
		to(`name: far.bar, port: {number: 80}`), "error ... same namespace",
		to(`name: far, namespace: bar, port: {number: 80}`), "error ... no namespace field",
	)
	RunCases(t, "tor/backend*", []Case{
		{Name: "by name", Input: onionWith(to(`name: web, port: {name: http}`)) + services, Want: []string{"warning add"}, Edits: []string{"{name: http}", "{name: http, number: 80}"}},
		{Name: "headless", Input: onionWith(to(`name: pods, port: {name: http}`)) + services, Want: []string{"warning add"}, Edits: []string{"{name: http}", "{name: http, number: 8080}"}},
	})
}

func TestOnionSecrets(t *testing.T) {
	secrets := SecretWith("shop/pair", "data: {privateKeyFile: dg==}", "stringData: {onionAddress: hush}") + SecretWith("shop/client", "stringData: {authKey: hush}")
	RunCases(t, "tor/private-key", Findings(func(spec string) string { return onionWith(spec) + secrets },
		`privateKeySecret: {name: pair}`, "error ... Secret shop/pair lacks publicKeyFile,",
		`privateKeySecret: {name: pair, key: privateKeyFile}`, "",
		`privateKeySecret: {name: pair, key: other}`, "error ... lacks other",
		`privateKeySecret: {key: other}`, "warning ... tor-secret",
		`privateKeySecret: {name: outside}`, "info ... new random onion address",
		`version: 2`, "warning ... version 3",
	))
	RunCases(t, "tor/private-key", Findings(func(spec string) string {
		return Document(torVersion, "OnionBalancedService", "shop/o", "spec: {"+spec+"}") + secrets
	},
		`privateKeySecret: {name: pair, key: ignored}`, "",
		`privateKeySecret: {name: client, key: authKey}`, "error ... privateKeyFile and onionAddress",
		`template: {spec: {privateKeySecret: {name: pair, key: privateKeyFile}}}`, "warning ... every backend",
	))
	onionCases(t, "tor/authorized-clients", secrets,
		`authorizedClients: [{name: client}, {name: pair, key: onionAddress}]`, "",
		`authorizedClients: [{name: pair}]`, "error ... neither authKey nor publicKey",
		`authorizedClients: [{name: client, key: other}]`, `error ... no key "other"`,
		`authorizedClients: [{name: outside}, {key: a}]`, "warning ... open to all AND error ... names no Secret",
	)
}

func TestOnionGeneratedObjects(t *testing.T) {
	named := func(kind string) func(string) string {
		return func(name string) string { return Document(torVersion, kind, name) }
	}
	n := func(length int) string { return strings.Repeat("n", length) }
	RunCases(t, "tor/name", Findings(named("OnionService"),
		n(47), "", n(48), "warning ... -tor-metrics-svc", n(55), "warning", n(56), "error ... may have 55", "a.b", "error ... dot", "1a", "warning ... digit"))
	RunCases(t, "tor/name", Findings(named("OnionBalancedService"), n(37), "", n(38), "warning", n(46), "error ... may have 45"))
	RunCases(t, "tor/name", []Case{
		{Name: "an older cluster", Settings: config.Config{KubeVersion: "1.35"}, Input: named("OnionService")("1a"), Want: []string{"error ... digit"}},
		{Name: "a newer cluster", Settings: config.Config{KubeVersion: "v1.36.1-eks-1"}, Input: named("OnionService")("1a")},
	})
	onionCases(t, "tor/pod-template", "",
		`template: {metadata: {labels: {}}, spec: {containers: [], volumes: [{name: cache}]}}`, "",
		`template: {spec: {initContainers: [{name: tor}], volumes: [{name: authorized-clients}]}}`, "error ... container named tor AND volume named authorized-clients",
		`template: {metadata: {labels: {a: b}}, spec: {serviceAccountName: a}}`, "warning ... prunes AND warning ... overwrites",
	)
}
