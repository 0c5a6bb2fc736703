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
		{Name: "a number among a Secret's base64 stays", Input: Document("v1", "Secret", "s", "data: {pin: 1234}")},
	})
}

func TestNullRepairs(t *testing.T) {
	RunCases(t, "repair/*", []Case{
		{
			Name:  "declared fields of a custom resource",
			Input: PotWith("{clay: null, coats: null, note: null, free: {a: null}}"),
			Want:  []string{"warning replace ... spec.clay", "warning remove ... spec.coats"},
			Edits: []string{"clay: null, coats: null", "clay: red"},
		},
		{
			Name:  "a custom resource's labels",
			Input: PotteryCRD + Document("demo.example/v1", "Pot", "jug", "  labels:", "  creationTimestamp: null"),
			Want:  []string{"remove ... metadata.labels"},
			Edits: []string{"  labels:\n", ""},
		},
		{
			Name:  "ConfigMap data",
			Input: Document("v1", "ConfigMap", "c", "data:", "  suffix:"),
			Want:  []string{"warning replace ... data.suffix"},
			Edits: []string{"suffix:", `suffix: ""`},
		},
		{
			Name:  "a quantity",
			Input: PodWith(", resources: {limits: {cpu: null, memory: 1Gi}}"),
			Want:  []string{"warning remove ... limits.cpu"},
			Edits: []string{"cpu: null, ", ""},
		},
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
			Name:  "the last env entry stays",
			Input: PodWith(", env: [{name: A, value: one}, {name: A, value: two}, {name: B, value: $(A)}, {name: A, value: two}, {name: B, value: $(A)}]"),
			Want:  []string{"remove ... env[2]", "remove ... env[1]", "remove ... env[0]"},
			Edits: []string{"{name: A, value: one}, {name: A, value: two}, {name: B, value: $(A)}, ", ""},
		},
		{
			Name:     "a client-side apply keeps both env entries",
			Settings: config.Config{Apply: config.ClientSide},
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
			Name:  "an escaped reference is none",
			Input: PodWith(", env: [{name: A, value: one}, {name: B, value: $$(A)}, {name: A, value: two}]"),
			Want:  []string{"remove ... env[0]"},
			Edits: []string{"{name: A, value: one}, ", ""},
		},
	})
}
