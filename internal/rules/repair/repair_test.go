package repair_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestScalarRepairs(t *testing.T) {
	RunCases(t, "repair/*", []Case{
		{
			Name:  "values are quoted as they were typed",
			Input: Document("v1", "ConfigMap", "c", "  labels: {tier: 007}", "data: {a: 1.10, b: yes, c: 0x1F, d: 1e3, e: 2024-01-02}"),
			Want:  []string{"warning replace ... data.a", "data.b", "data.c", "data.d", "metadata.labels.tier"},
			Edits: []string{"007", `"007"`, "1.10", `"1.10"`, "yes", `"yes"`, "0x1F", `"0x1F"`, "1e3", `"1e3"`},
		},
		{
			Name:  "a number that is also a port stays one there",
			Input: PodWith(", ports: [{containerPort: &port 80}], env: [{name: PORT, value: *port}]"),
			Want:  []string{"env[0].value"},
			Edits: []string{"*port", `"80"`},
		},
		{
			Name:  "a custom resource gets what its schema asks for",
			Input: PotWith(`{count: "3", label: 2.50, lid: "true", volume: 0.5, weight: "1.5"}`),
			Want:  []string{"spec.label ... [repair/quote]", "spec.volume", "spec.count ... [repair/unquote]", "spec.lid", "spec.weight"},
			Edits: []string{`"3"`, "3", "2.50", `"2.50"`, `"true"`, "true", "volume: 0.5", `volume: "0.5"`, `"1.5"`, "1.5"},
		},
		{Name: "a custom int-or-string and a free-form field stay", Input: PotWith(`{volume: "80", free: {a: 1}}`)},
		{Name: "a kind with no schema stays", Input: Document("demo.example/v1", "Pot", "jug", "  labels: {a: 1}")},
		{
			Name:  "a port name of digits becomes a number",
			Input: ServiceWith(`{ports: [{port: 80, targetPort: "8080"}]}`),
			Want:  []string{"targetPort"},
			Edits: []string{`"8080"`, "8080"},
		},
		{Name: "a number with two readings stays", Input: PodWith("", `volumes: [{name: a, secret: {secretName: a, defaultMode: "0644"}}]`)},
		{Name: "so does a file mode with no leading zero", Input: PodWith("", `volumes: [{name: a, secret: {secretName: a, defaultMode: "400"}}]`)},
		{Name: "a number among a Secret's base64 stays", Input: Document("v1", "Secret", "s", "data: {pin: 1234}")},
	})
}

var (
	clientSide = config.Config{Apply: config.ClientSide}
	serverSide = config.Config{Apply: config.ServerSide}
)

func TestNullRepairs(t *testing.T) {
	pot := PotWith("{clay: null, coats: null, note: null, free: {a: null}}")
	configMap := Document("v1", "ConfigMap", "c", "data:", "  shade: green", "  suffix:")
	secret := Document("v1", "Secret", "s", "stringData:", "  password:")
	limits := PodWith(", resources: {limits: {cpu: null, memory: 1Gi}}")
	RunCases(t, "repair/*,server/validation", []Case{
		{
			Name: "declared fields of a custom resource, server-side", Settings: serverSide, Input: pot,
			Want:  []string{"warning replace ... spec.clay", "warning remove ... spec.coats"},
			Edits: []string{"clay: null, coats: null", "clay: red"},
		},
		{Name: "client-side they delete the live field", Settings: clientSide, Input: pot},
		{Name: "with no way known they get one warning each", Input: pot, Want: []string{"warning Pot jug spec.clay ... set apply", "warning Pot jug spec.coats ... set apply"}},
		{Name: "in a list both ways agree", Input: PotWith("{coats: [{cone: 1, glaze: null}]}"), Want: []string{"replace ... glaze"}, Edits: []string{"glaze: null", "glaze: ash"}},
		{Name: "a null hides no rule of the CRD", Settings: clientSide, Input: PotWith("{count: null, lid: true, spout: true}"), Want: []string{"error ... a lid or a spout"}},
		{
			Name: "a custom resource's labels", Settings: serverSide,
			Input: PotteryCRD + Document("demo.example/v1", "Pot", "jug", "  labels:", "  creationTimestamp: null"),
			Want:  []string{"remove ... metadata.labels"},
			Edits: []string{"  labels:\n", ""},
		},
		{Name: "a custom resource's label, client-side", Settings: clientSide, Input: PotteryCRD + Document("demo.example/v1", "Pot", "jug", "  labels: {a: null}")},
		{Name: "ConfigMap data, server-side", Settings: serverSide, Input: configMap, Want: []string{"warning replace ... data.suffix"}, Edits: []string{"suffix:", `suffix: ""`}},
		{Name: "ConfigMap data, client-side", Settings: clientSide, Input: configMap, Want: []string{"warning remove ... data.suffix"}, Edits: []string{"  suffix:\n", ""}},
		{Name: "ConfigMap data, either way", Input: configMap, Want: []string{"warning ConfigMap c data.suffix ... set apply"}},
		{Name: "a Secret's value, client-side", Settings: clientSide, Input: secret, Want: []string{"warning Secret s stringData.password"}},
		{
			Name: "the object's own sync option says the way", Input: strings.Replace(secret, "name: s", "name: s\n  annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}", 1),
			Want: []string{"warning replace"}, Edits: []string{"password:", `password: ""`},
		},
		{
			Name: "the setting and the object disagree", Settings: serverSide,
			Input: strings.Replace(secret, "name: s", "name: s\n  annotations: {argocd.argoproj.io/sync-options: ServerSideApply=false}", 1),
		},
		{Name: "a quantity stays in both ways", Settings: serverSide, Input: limits, Want: []string{"warning Pod app ... limits.cpu"}},
		{
			Name: "unless the rule is named", Settings: config.Config{Enable: []string{"repair/nulls"}}, Input: limits,
			Want: []string{"warning remove ... limits.cpu"}, Edits: []string{"cpu: null, ", ""},
		},
	})
	emptySelector := Document("apps/v1", "Deployment", "d", "spec: {selector: {matchLabels: {app: null}}, template: {metadata: {labels: {app: null}}, spec: {containers: [{name: a, image: b}]}}}")
	RunCases(t, "server/validation", []Case{
		{Name: "a selector of nulls is empty client-side", Settings: clientSide, Input: emptySelector, Want: []string{"error ... spec.selector ... empty selector"}},
		{Name: "and not server-side", Settings: serverSide, Input: emptySelector},
		{Name: "so with no way known it is a warning", Input: emptySelector, Want: []string{"warning ... (with a client-side apply)"}},
	})
	RunCases(t, "repair/*", []Case{
		{Name: "a selector only gets a warning", Input: PodWith("", "nodeSelector: {disk: null}"), Want: []string{"warning Pod ... nodeSelector.disk"}},
		{
			Name:  "a NetworkPolicy port only gets a warning",
			Input: Document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {ingress: [{ports: [{port: null}]}]}"),
			Want:  []string{"warning NetworkPolicy ... opens every port"},
		},
		{Name: "a null that clears a live field stays", Input: Document("apps/v1", "Deployment", "d", "spec: {strategy: {type: Recreate, rollingUpdate: null}}")},
	})
}

func TestDuplicateRepairs(t *testing.T) {
	RunCases(t, "repair/*", []Case{
		{
			Name:  "the last key stays",
			Input: Document("demo.example/v1", "Anything", "a", "spec:", "  size: 1", "  size: 2"),
			Want:  []string{"warning replace ... spec.size"},
			Edits: []string{"  size: 1\n", ""},
		},
		{
			Name:  "two objects with no marker between them are an error",
			Input: Document("v1", "ConfigMap", "a") + strings.TrimPrefix(Document("v1", "ConfigMap", "b"), "---\n"),
			Want:  []string{"error ConfigMap b kind: ... the first is lost"},
		},
		{Name: "overriding a merged key is no duplicate", Input: Document("demo.example/v1", "Anything", "a", "base: &base {size: 1}", "spec: {<<: *base, size: 2}")},
		{
			Name: "the last env entry stays", Settings: serverSide,
			Input: PodWith(", env: [{name: A, value: one}, {name: A, value: two}, {name: B, value: $(A)}, {name: A, value: two}, {name: B, value: $(A)}]"),
			Want:  []string{"remove ... env[2]", "remove ... env[1]", "remove ... env[0]"},
			Edits: []string{"{name: A, value: one}, {name: A, value: two}, {name: B, value: $(A)}, ", ""},
		},
		{
			Name:     "a client-side apply keeps both env entries",
			Settings: clientSide,
			Input:    PodWith(", env: [{name: A, value: one}, {name: A, value: two}]"),
		},
		{
			Name:  "a reference to the earlier entry is an error",
			Input: PodWith(", env: [{name: A, value: one}, {name: B, value: $(A)}, {name: A, value: two}]"),
			Want:  []string{"error ... env[1]: the value of B"},
		},
		{
			Name:  "an entry that extends the earlier one is an error",
			Input: PodWith(`, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: A, value: "$(A):more"}]`),
			Want:  []string{"error ... env[1]: the value of A"},
		},
		{
			Name: "an escaped reference is none", Settings: serverSide,
			Input: PodWith(", env: [{name: A, value: one}, {name: B, value: $$(A)}, {name: A, value: two}]"),
			Want:  []string{"remove ... env[0]"},
			Edits: []string{"{name: A, value: one}, ", ""},
		},
	})
}
