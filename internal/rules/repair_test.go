package rules

import (
	"strings"
	"testing"
)

// potteryCRD defines the kind Pot. Its object comes second in every case that uses it.
const potteryCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pots.demo.example}
spec:
  group: demo.example
  scope: Namespaced
  names: {kind: Pot, plural: pots}
  versions:
  - name: v0
    served: false
    storage: false
    schema: {openAPIV3Schema: {type: object}}
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: "!has(self.lid) || !has(self.spout)", message: a pot has a lid or a spout}]
            properties:
              label: {type: string, pattern: "^[0-9a-z.]+$"}
              note: {type: string, nullable: true}
              clay: {type: string, enum: [red, white], default: red}
              count: {type: integer}
              weight: {type: number}
              lid: {type: boolean}
              spout: {type: boolean}
              volume: {x-kubernetes-int-or-string: true}
              bare: {type: object}
              jobs: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              coats: {type: array, items: {type: object, required: [cone], properties: {cone: {type: integer}, glaze: {type: string, default: ash}}}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties: {port: {type: integer}, protocol: {type: string, default: TCP}, bore: {type: integer, default: 2}}
`

func potWith(spec string) string {
	return potteryCRD + document("demo.example/v1", "Pot", "jug", "spec: "+spec)
}

// podWith takes entries of the container, and of the Pod's spec.
func podWith(container string, spec ...string) string {
	lines := []string{"spec:", "  containers:", "  - {name: main, image: app" + container + "}"}
	for _, line := range spec {
		lines = append(lines, "  "+line)
	}
	return document("v1", "Pod", "app", lines...)
}

func serviceWith(spec string) string { return document("v1", "Service", "web", "spec: "+spec) }

func TestScalarRepairs(t *testing.T) {
	runCases(t, "repair/*", []ruleCase{
		{
			name:  "values are quoted as they were typed",
			input: document("v1", "ConfigMap", "c", "  labels: {tier: 007}", "data: {a: 1.10, b: yes, c: 0x1F, d: 1e3, e: 2024-01-02}"),
			want:  []string{"warning replace ... data.a", "data.b", "data.c", "data.d", "metadata.labels.tier"},
			edits: []string{"007", `"007"`, "1.10", `"1.10"`, "yes", `"yes"`, "0x1F", `"0x1F"`, "1e3", `"1e3"`},
		},
		{
			name:  "a number that is also a port stays one there",
			input: podWith(", ports: [{containerPort: &port 80}], env: [{name: PORT, value: *port}]"),
			want:  []string{"env[0].value"},
			edits: []string{"*port", `"80"`},
		},
		{
			name:  "a custom resource gets what its schema asks for",
			input: potWith(`{count: "3", label: 2.50, lid: "true", volume: 0.5, weight: "1.5"}`),
			want:  []string{"spec.label ... [repair/quote]", "spec.volume", "spec.count ... [repair/unquote]", "spec.lid", "spec.weight"},
			edits: []string{`"3"`, "3", "2.50", `"2.50"`, `"true"`, "true", "volume: 0.5", `volume: "0.5"`, `"1.5"`, "1.5"},
		},
		{name: "a custom int-or-string and a free-form field stay", input: potWith(`{volume: "80", free: {a: 1}}`)},
		{name: "a kind with no schema stays", input: document("demo.example/v1", "Pot", "jug", "  labels: {a: 1}")},
		{
			name:  "a port name of digits becomes a number",
			input: serviceWith(`{ports: [{port: 80, targetPort: "8080"}]}`),
			want:  []string{"targetPort"},
			edits: []string{`"8080"`, "8080"},
		},
		{name: "a number with two readings stays", input: podWith("", `volumes: [{name: a, secret: {secretName: a, defaultMode: "0644"}}]`)},
		{name: "a number among a Secret's base64 stays", input: document("v1", "Secret", "s", "data: {pin: 1234}")},
	})
}

func TestNullRepairs(t *testing.T) {
	runCases(t, "repair/*", []ruleCase{
		{
			name:  "declared fields of a custom resource",
			input: potWith("{clay: null, coats: null, note: null, free: {a: null}}"),
			want:  []string{"warning replace ... spec.clay", "warning remove ... spec.coats"},
			edits: []string{"clay: null, coats: null", "clay: red"},
		},
		{
			name:  "a custom resource's labels",
			input: potteryCRD + document("demo.example/v1", "Pot", "jug", "  labels:", "  creationTimestamp: null"),
			want:  []string{"remove ... metadata.labels"},
			edits: []string{"  labels:\n", ""},
		},
		{
			name:  "ConfigMap data",
			input: document("v1", "ConfigMap", "c", "data:", "  suffix:"),
			want:  []string{"warning replace ... data.suffix"},
			edits: []string{"suffix:", `suffix: ""`},
		},
		{
			name:  "a quantity",
			input: podWith(", resources: {limits: {cpu: null, memory: 1Gi}}"),
			want:  []string{"warning remove ... limits.cpu"},
			edits: []string{"cpu: null, ", ""},
		},
		{name: "a selector only gets a warning", input: podWith("", "nodeSelector: {disk: null}"), want: []string{"warning Pod ... nodeSelector.disk"}},
		{
			name:  "a NetworkPolicy port only gets a warning",
			input: document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {ingress: [{ports: [{port: null}]}]}"),
			want:  []string{"warning NetworkPolicy ... opens every port"},
		},
		{name: "a null that clears a live field stays", input: document("apps/v1", "Deployment", "d", "spec: {strategy: {type: Recreate, rollingUpdate: null}}")},
	})
}

func TestDuplicateRepairs(t *testing.T) {
	runCases(t, "repair/*", []ruleCase{
		{
			name:  "the last key stays",
			input: document("demo.example/v1", "Anything", "a", "spec:", "  size: 1", "  size: 2"),
			want:  []string{"warning replace ... spec.size"},
			edits: []string{"  size: 1\n", ""},
		},
		{
			name:  "two objects with no marker between them are an error",
			input: document("v1", "ConfigMap", "a") + strings.TrimPrefix(document("v1", "ConfigMap", "b"), "---\n"),
			want:  []string{"error ConfigMap b kind: ... the first is lost"},
		},
		{name: "overriding a merged key is no duplicate", input: document("demo.example/v1", "Anything", "a", "base: &base {size: 1}", "spec: {<<: *base, size: 2}")},
		{
			name:  "the last env entry stays",
			input: podWith(", env: [{name: A, value: one}, {name: A, value: two}, {name: B, value: $(A)}, {name: A, value: two}, {name: B, value: $(A)}]"),
			want:  []string{"remove ... env[2]", "remove ... env[1]", "remove ... env[0]"},
			edits: []string{"{name: A, value: one}, {name: A, value: two}, {name: B, value: $(A)}, ", ""},
		},
		{
			name:  "a reference to the earlier entry is an error",
			input: podWith(", env: [{name: A, value: one}, {name: B, value: $(A)}, {name: A, value: two}]"),
			want:  []string{"error ... env[1]: the value of B"},
		},
		{
			name:  "an entry that extends the earlier one is an error",
			input: podWith(`, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: A, value: "$(A):more"}]`),
			want:  []string{"error ... env[1]: the value of A"},
		},
		{
			name:  "an escaped reference is none",
			input: podWith(", env: [{name: A, value: one}, {name: B, value: $$(A)}, {name: A, value: two}]"),
			want:  []string{"remove ... env[0]"},
			edits: []string{"{name: A, value: one}, ", ""},
		},
	})
}
