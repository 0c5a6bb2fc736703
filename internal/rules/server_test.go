package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

func onVersion(version string) config.Config { return config.Config{KubeVersion: version} }

// gatedPod has a field whose feature gate is off in 1.34 and on in 1.37.
var gatedPod = podWith("", "hostnameOverride: other")

func TestStoredForm(t *testing.T) {
	runCases(t, "server/*", []ruleCase{
		{
			name:  "defaults go only inside atomic values",
			input: podWith(", ports: [{containerPort: 80}], env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]"),
			want:  []string{"info add ... resourceFieldRef.divisor"},
			edits: []string{"limits.cpu", `limits.cpu, divisor: "0"`},
		},
		{
			name: "a claim template is completed, and replicas is not",
			input: document("apps/v1", "StatefulSet", "s", "spec:", "  selector: {matchLabels: {a: b}}",
				"  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: app}]}}",
				"  volumeClaimTemplates:", "  - metadata: {name: data}", "    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
			want:  []string{"[0].apiVersion", "[0].kind", "[0].spec.volumeMode", "[0].status"},
			edits: []string{"1Gi}}}\n", "1Gi}}, volumeMode: Filesystem}\n    apiVersion: v1\n    kind: PersistentVolumeClaim\n    status:\n      phase: Pending\n"},
		},
		{
			name:  "a custom resource gets defaults in atomic lists and list keys, and keeps its strings",
			input: potWith("{coats: [{cone: 6}], ports: [{port: 80}], volume: 1000m}"),
			want:  []string{"spec.coats[0].glaze", "spec.ports[0].protocol"},
			edits: []string{"{cone: 6}", "{cone: 6, glaze: ash}", "{port: 80}", "{port: 80, protocol: TCP}"},
		},
		{
			name:  "a field that is accepted and pruned goes with a warning",
			input: potWith("{bare: {lost: 1}, free: {kept: 1}}"),
			want:  []string{"warning remove ... spec.bare.lost"},
			edits: []string{"{lost: 1}", "{}"},
		},
		{name: "a free-form list keeps the fields of its items", input: potWith("{jobs: [{name: a, targets: {b: null}}]}")},
		{
			name:  "an exported object loses the server's metadata, and is warned of its preconditions",
			input: document("v1", "ConfigMap", "c", "  generation: 3", "  uid: abc"),
			want:  []string{"info remove ... metadata.generation", "warning ConfigMap c metadata.uid"},
			edits: []string{"  generation: 3\n", ""},
		},
		{
			name:  "quantities and overwritten zeros",
			input: podWith(", resources: {limits: {cpu: 0.5, memory: 1024Mi}}, livenessProbe: {tcpSocket: {port: 1}, timeoutSeconds: 0}"),
			want:  []string{"timeoutSeconds", "limits.cpu", "limits.memory"},
			edits: []string{"0.5", "500m", "1024Mi", "1Gi", "timeoutSeconds: 0", "timeoutSeconds: 1"},
		},
		{
			name:  "an empty address goes, and a derived default keeps its field",
			input: serviceWith(`{clusterIP: "", ports: [{port: 80, targetPort: 0}]}`),
			want:  []string{"info remove ... spec.clusterIP", "info replace ... targetPort"},
			edits: []string{`clusterIP: "", `, "", "targetPort: 0", "targetPort: 80"},
		},
		{
			name:  "a null that the server allocates goes, and a null list key gets its default",
			input: serviceWith("{type: NodePort, ports: [{port: 80, nodePort: null, protocol: null}]}"),
			want:  []string{"remove ... nodePort", "replace ... protocol"},
			edits: []string{"nodePort: null, protocol: null", "protocol: TCP"},
		},
		{name: "a null that clears a node port stays", input: serviceWith("{ports: [{port: 80, nodePort: null}]}")},
		{name: "an empty list key stays", input: podWith("", `imagePullSecrets: [{name: ""}]`)},
		{name: "no edit makes two items the same", input: podWith(`, ports: [{containerPort: 80}, {containerPort: 80, protocol: ""}]`)},
		{name: "zeros that are stored stay", input: podWith("", "automountServiceAccountToken: false", "terminationGracePeriodSeconds: 0")},
		{name: "an empty selector stays", input: document("policy/v1", "PodDisruptionBudget", "p", "spec: {maxUnavailable: 0, selector: {}}")},
		{
			name:  "a cluster-scoped object loses its namespace",
			input: document("v1", "Namespace", "other/shop"),
			want:  []string{"remove ... metadata.namespace"},
			edits: []string{"  namespace: other\n", ""},
		},
		{name: "stringData stays", input: document("v1", "Secret", "s", "stringData: {a: new}")},
		{name: "a gated field stays where the gate is off", settings: onVersion("v1.34.3-eks-1a2b"), input: gatedPod, want: []string{"warning Pod ... hostnameOverride: with its default feature gates"}},
		{name: "so does a gated zero", settings: onVersion("1.34"), input: podWith("", `hostnameOverride: ""`), want: []string{"warning Pod ... hostnameOverride"}},
		{
			name: "a gated field goes on request", settings: config.Config{KubeVersion: "1.34", Enable: []string{"server/remove-gated-fields"}}, input: gatedPod,
			want:  []string{"warning remove ... hostnameOverride"},
			edits: []string{"  hostnameOverride: other\n", ""},
		},
		{name: "a gated field stays where the gate is on", settings: onVersion("1.37"), input: gatedPod},
		{name: "a gated field stays when the version is not known", input: gatedPod},
	})
}

func TestVerdicts(t *testing.T) {
	misspelled := serviceWith("{ports: [{port: 80}], selecter: {a: b}}")
	oldCronJob := document("batch/v1beta1", "CronJob", "c")
	runCases(t, "server/*", []ruleCase{
		{
			name:  "all faults are reported at once",
			input: serviceWith("{type: Nodeport, sessionAffinity: [], ports: [{port: 80, nme: a}]}") + document("v1", "ConfigMap", "Bad"),
			want: []string{
				`error Service web spec.ports[0].nme: unknown field; did you mean "name"?`, "spec.sessionAffinity: Invalid value: must be a string, not a list",
				`spec.type: Unsupported value: "Nodeport"`, "error ConfigMap Bad metadata.name",
			},
		},
		{name: "a field one level too high", input: podWith(", runAsUser: 1"), want: []string{"did you mean spec.containers[0].securityContext.runAsUser?"}},
		{name: "a field one level too low", input: podWith(", nodeSelector: {}"), want: []string{"did you mean spec.nodeSelector?"}},
		{name: "unknown fields kept", settings: config.Config{UnknownFields: config.KeepUnknown}, input: misspelled, want: []string{"warning Service"}},
		{
			name: "unknown fields dropped", settings: config.Config{UnknownFields: config.DropUnknown}, input: misspelled,
			want: []string{"warning remove"}, edits: []string{", selecter: {a: b}", ""},
		},
		{name: "a newer cluster may know the field", settings: onVersion("1.99"), input: misspelled, want: []string{"warning Service ... newer"}},
		{name: "a newer cluster may know the kind", settings: onVersion("1.99"), input: document("apps/v1", "Fleet", "f"), want: []string{"warning Fleet"}},
		{name: "a misspelled kind", input: document("apps/v1", "Deploymnet", "d"), want: []string{`error ... did you mean "Deployment"?`}},
		{name: "a misspelled group", input: document("app/v1", "Deployment", "d"), want: []string{"error ... use apps/v1"}},
		{name: "a removed version", input: oldCronJob, want: []string{"error ... removed in Kubernetes 1.25; use batch/v1"}},
		{name: "a version that an old cluster serves", settings: onVersion("1.22"), input: oldCronJob},
		{name: "a version that moved group", input: document("extensions/v1beta1", "Ingress", "i"), want: []string{"use networking.k8s.io/v1"}},
		{name: "a version without Go types", input: document("autoscaling/v2beta2", "HorizontalPodAutoscaler", "h"), want: []string{"error ... 1.26; use autoscaling/v2"}},
		{name: "a version that a CRD retired", input: potteryCRD + document("demo.example/v0", "Pot", "jug"), want: []string{"error ... use demo.example/v1"}},
		{name: "what only a server-side apply refuses", input: podWith(", ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]"), want: []string{"error ... ports[1]: Duplicate value"}},
		{name: "a quantity that would take minutes", input: podWith(`, resources: {limits: {cpu: "1e999999999"}}`), want: []string{"out of range"}},
		{name: "an admission plugin names the account", input: podWith("", "volumes: [{name: t, projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 600}}]}}]")},
		{
			name:  "a CRD's schema",
			input: potWith("{clay: blue, label: A, coats: [{glaze: ash}], ports: [{port: 1, protocol: TCP}, {port: 1, protocol: TCP}]}"),
			want:  []string{"spec.clay: Unsupported value", "spec.coats[0].cone: Required value", "spec.label ... should match", "spec.ports[1]: Duplicate value"},
		},
		{name: "a CRD's CEL rule", input: potWith("{lid: true, spout: true}"), want: []string{"error Pot jug spec: ... a pot has a lid or a spout"}},
		{name: "a CRD after its object", input: document("demo.example/v1", "Pot", "jug", "spec: {count: many}") + "---\n" + potteryCRD, want: []string{"spec.count"}},
		{name: "a CRD that is itself refused", input: strings.Replace(potWith("{}"), "count: {type: integer}", "count: {}", 1), want: []string{"error CustomResourceDefinition ... Required value"}},
		{name: "an object that no server takes", input: potWith("{label: " + strings.Repeat("a", 3<<20) + "}"), want: []string{"error Pot jug: Too long"}},
		{
			name:  "defaults that multiply",
			input: strings.Replace(potWith("{}"), "count: {type: integer}", "count: "+strings.Repeat("{type: array, default: [{}, {}], items: {type: object, properties: {a: ", 40)+"{type: integer}"+strings.Repeat("}}}", 40), 1),
			want:  []string{"error Pot jug: Too long"},
		},
		{name: "generated names are accepted and never the same", input: strings.Repeat("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: hook-}\n", 2)},
		{
			name: "the same object twice", settings: config.Config{Namespace: "shop"},
			input: document("v1", "ConfigMap", "c") + document("v1", "ConfigMap", "shop/c") + document("v1", "ConfigMap", "other/c"),
			want:  []string{"warning ConfigMap shop/c: the same object is also at input.yaml:2"},
		},
		{name: "an exempt object", input: document("v1", "Service", "web", `  annotations: {preadmit.dev/disable: "otel/*, server/val*"}`)},
		{name: "local config", input: document("v1", "Service", "web", `  annotations: {config.kubernetes.io/local-config: "true"}`)},
	})
}

func TestNoRecordShowsASecretsValue(t *testing.T) {
	input := document("v1", "Secret", "a", "type: kubernetes.io/dockerconfigjson", `stringData: {.dockerconfigjson: "Xhunter2"}`) +
		document("v1", "Secret", "d", "  data: {p: hunter2}", "  labels: {data: {p: hunter2}}", "  p:hunter2: a", "stringData: {p:hunter2, 'a]hunter2': b}") +
		document("v1", "Secret", "e", `data: {"password: hunter2": ""}`) +
		document("v1", "Secret", "b", "data: {a: hunter2!, b: [hunter2], c: 424242}", "stringdata: {a: hunter2}") +
		document("v1", "Secret", "c", "stringData: {pin: 424242, pin: 424242, bad key: hunter2}")
	got := normalize(t, config.Config{UnknownFields: config.DropUnknown}, input)
	if len(got.records) < 8 {
		t.Errorf("too few records:\n%s", got)
	}
	for _, record := range got.records {
		text := fmt.Sprintf("%+v", record)
		for _, value := range []string{"hunter2", "'X'", "424242", "NDI0MjQy"} {
			if strings.Contains(text, value) {
				t.Errorf("%s shows in %s", value, text)
			}
		}
	}
}

func TestAPanicBecomesAnErrorThatNamesTheObject(t *testing.T) {
	engine, err := NewEngine(config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	engine.rules = []*Rule{{ID: "test/panic", apply: func(*Context) { panic("out of range") }}}
	stream, _ := manifest.Open(manifest.Source{Data: []byte(document("v1", "ConfigMap", "shop/c"))})
	objects, err := engine.Run(t.Context(), Host{}, []*manifest.Stream{stream})
	if err != nil || len(objects[0].Records) != 1 || !recordMatches(objects[0].Records[0], "error ConfigMap shop/c: ... out of range") {
		t.Errorf("%v, %v", objects, err)
	}
}
