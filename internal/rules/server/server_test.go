package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func onVersion(version string) config.Config { return config.Config{KubeVersion: version} }

// gatedPod has a field whose feature gate is off in 1.34 and on in 1.37.
var gatedPod = PodWith("", "hostnameOverride: other")

// imageVolumePod has list items that 1.34 drops whole, between ones that it keeps.
var imageVolumePod = PodWith(", volumeMounts: [{name: model, mountPath: /model}, {name: work, mountPath: /work}]",
	"volumes: [{name: work, emptyDir: {}}, {name: model, image: {reference: example.com/model}}]")

func TestStoredForm(t *testing.T) {
	RunCases(t, "server/*", []Case{
		{
			Name: "defaults go only inside atomic values", Settings: config.Config{Apply: config.ServerSide},
			Input: PodWith(", ports: [{containerPort: 80}], env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]"),
			Want:  []string{"info add ... resourceFieldRef.divisor"},
			Edits: []string{"limits.cpu", `limits.cpu, divisor: "0"`},
		},
		{
			Name: "a claim template is completed, and replicas is not",
			Input: Document("apps/v1", "StatefulSet", "s", "spec:", "  selector: {matchLabels: {a: b}}",
				"  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: app}]}}",
				"  volumeClaimTemplates:", "  - metadata: {name: data}", "    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
			Want:  []string{"[0].apiVersion", "[0].kind", "[0].spec.volumeMode", "[0].status"},
			Edits: []string{"1Gi}}}\n", "1Gi}}, volumeMode: Filesystem}\n    apiVersion: v1\n    kind: PersistentVolumeClaim\n    status:\n      phase: Pending\n"},
		},
		{
			Name:  "a custom resource gets defaults in atomic lists and list keys, and keeps its strings",
			Input: PotWith("{coats: [{cone: 6}], ports: [{port: 80}], volume: 1000m}"),
			Want:  []string{"spec.coats[0].glaze", "spec.ports[0].protocol"},
			Edits: []string{"{cone: 6}", "{cone: 6, glaze: ash}", "{port: 80}", "{port: 80, protocol: TCP}"},
		},
		{
			Name:  "a field that is accepted and pruned goes with a warning",
			Input: PotWith("{bare: {lost: 1}, free: {kept: 1}}"),
			Want:  []string{"warning remove ... spec.bare.lost"},
			Edits: []string{"{lost: 1}", "{}"},
		},
		{Name: "a free-form list keeps the fields of its items", Input: PotWith("{jobs: [{name: a, targets: {b: null}}]}")},
		{
			Name:  "an exported object loses the server's metadata, and is warned of its preconditions",
			Input: Document("v1", "ConfigMap", "c", "  generation: 3", "  uid: abc"),
			Want:  []string{"info remove ... metadata.generation", "warning ConfigMap c metadata.uid"},
			Edits: []string{"  generation: 3\n", ""},
		},
		{
			Name:  "quantities and overwritten zeros",
			Input: PodWith(", resources: {limits: {cpu: 0.5, memory: 1024Mi}}, livenessProbe: {tcpSocket: {port: 1}, timeoutSeconds: 0}"),
			Want:  []string{"timeoutSeconds", "limits.cpu", "limits.memory"},
			Edits: []string{"0.5", "500m", "1024Mi", "1Gi", "timeoutSeconds: 0", "timeoutSeconds: 1"},
		},
		{
			Name:  "an empty address goes, and a derived default keeps its field",
			Input: ServiceWith(`{clusterIP: "", ports: [{port: 80, targetPort: 0}]}`),
			Want:  []string{"info remove ... spec.clusterIP", "info replace ... targetPort"},
			Edits: []string{`clusterIP: "", `, "", "targetPort: 0", "targetPort: 80"},
		},
		{
			Name:  "a null that the server allocates goes, and a null list key gets its default",
			Input: ServiceWith("{type: NodePort, ports: [{port: 80, nodePort: null, protocol: null}]}"),
			Want:  []string{"remove ... nodePort", "replace ... protocol"},
			Edits: []string{"nodePort: null, protocol: null", "protocol: TCP"},
		},
		{Name: "a null that clears a node port stays", Input: ServiceWith("{ports: [{port: 80, nodePort: null}]}")},
		{Name: "an empty list key stays", Input: PodWith("", `imagePullSecrets: [{name: ""}]`)},
		{Name: "no edit makes two items the same", Input: PodWith(`, ports: [{containerPort: 80}, {containerPort: 80, protocol: ""}]`)},
		{Name: "zeros that are stored stay", Input: PodWith("", "automountServiceAccountToken: false", "terminationGracePeriodSeconds: 0")},
		{Name: "an empty selector stays", Input: Document("policy/v1", "PodDisruptionBudget", "p", "spec: {maxUnavailable: 0, selector: {}}")},
		{
			Name:  "a cluster-scoped object loses its namespace",
			Input: Document("v1", "Namespace", "other/shop"),
			Want:  []string{"remove ... metadata.namespace"},
			Edits: []string{"  namespace: other\n", ""},
		},
		{Name: "stringData stays", Input: Document("v1", "Secret", "s", "stringData: {a: new}")},
		{Name: "a gated field stays where the gate is off", Settings: onVersion("v1.34.3-eks-1a2b"), Input: gatedPod, Want: []string{"warning Pod ... hostnameOverride: with its default feature gates"}},
		{Name: "so does a gated zero", Settings: onVersion("1.34"), Input: PodWith("", `hostnameOverride: ""`), Want: []string{"warning Pod ... hostnameOverride"}},
		{
			Name: "a gated field goes on request", Settings: config.Config{KubeVersion: "1.34", Enable: []string{"server/remove-gated-fields"}}, Input: gatedPod,
			Want:  []string{"warning remove ... hostnameOverride"},
			Edits: []string{"  hostnameOverride: other\n", ""},
		},
		{Name: "a gated field stays where the gate is on", Settings: onVersion("1.37"), Input: gatedPod},
		{Name: "a gated field stays when the version is not known", Input: gatedPod},
		{
			Name: "gated list items stay", Settings: config.Config{KubeVersion: "1.34", Enable: []string{"server/remove-gated-fields"}}, Input: imageVolumePod,
			Want: []string{"warning Pod ... volumeMounts[0]: ... drops the whole item", "warning Pod ... volumes[1]: ... drops the whole item"},
		},
		{Name: "they are no finding where the gate is on", Settings: onVersion("1.35"), Input: imageVolumePod},
		{Name: "nor when the version is not known", Input: imageVolumePod},
	})
}

func TestVerdicts(t *testing.T) {
	misspelled := ServiceWith("{ports: [{port: 80}], selecter: {a: b}}")
	oldCronJob := Document("batch/v1beta1", "CronJob", "c")
	RunCases(t, "server/*", []Case{
		{
			Name:  "all faults are reported at once",
			Input: ServiceWith("{type: Nodeport, sessionAffinity: [], ports: [{port: 80, nme: a}]}") + Document("v1", "ConfigMap", "Bad"),
			Want: []string{
				`error Service web spec.ports[0].nme: unknown field; did you mean "name"?`, "spec.sessionAffinity: Invalid value: must be a string, not a list",
				`spec.type: Unsupported value: "Nodeport"`, "error ConfigMap Bad metadata.name",
			},
		},
		{Name: "a field one level too high", Input: PodWith(", runAsUser: 1"), Want: []string{"did you mean spec.containers[0].securityContext.runAsUser?"}},
		{Name: "a field one level too low", Input: PodWith(", nodeSelector: {}"), Want: []string{"did you mean spec.nodeSelector?"}},
		{Name: "unknown fields kept", Settings: config.Config{UnknownFields: config.KeepUnknown}, Input: misspelled, Want: []string{"warning Service"}},
		{
			Name: "unknown fields dropped", Settings: config.Config{UnknownFields: config.DropUnknown}, Input: misspelled,
			Want: []string{"warning remove"}, Edits: []string{", selecter: {a: b}", ""},
		},
		{Name: "a newer cluster may know the field", Settings: onVersion("1.99"), Input: misspelled, Want: []string{"warning Service ... newer"}},
		{Name: "a newer cluster may know the kind", Settings: onVersion("1.99"), Input: Document("apps/v1", "Fleet", "f"), Want: []string{"warning Fleet"}},
		{Name: "a misspelled kind", Input: Document("apps/v1", "Deploymnet", "d"), Want: []string{`error ... did you mean "Deployment"?`}},
		{Name: "a misspelled group", Input: Document("app/v1", "Deployment", "d"), Want: []string{"error ... use apps/v1"}},
		{Name: "a removed version", Input: oldCronJob, Want: []string{"error ... removed in Kubernetes 1.25; use batch/v1"}},
		{Name: "a version that an old cluster serves", Settings: onVersion("1.22"), Input: oldCronJob},
		{Name: "a version that moved group", Input: Document("extensions/v1beta1", "Ingress", "i"), Want: []string{"use networking.k8s.io/v1"}},
		{Name: "a version without Go types", Input: Document("autoscaling/v2beta2", "HorizontalPodAutoscaler", "h"), Want: []string{"error ... 1.26; use autoscaling/v2"}},
		{Name: "a version that a CRD retired", Input: PotteryCRD + Document("demo.example/v0", "Pot", "jug"), Want: []string{"error ... use demo.example/v1"}},
		{Name: "what only a server-side apply refuses", Input: PodWith(", ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]"), Want: []string{"error ... ports[1]: Duplicate value"}},
		{Name: "a quantity that would take minutes", Input: PodWith(`, resources: {limits: {cpu: "1e999999999"}}`), Want: []string{"out of range"}},
		{Name: "an admission plugin names the account", Input: PodWith("", "volumes: [{name: t, projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 600}}]}}]")},
		{
			Name:  "a CRD's schema",
			Input: PotWith("{clay: blue, label: A, coats: [{glaze: ash}], ports: [{port: 1, protocol: TCP}, {port: 1, protocol: TCP}]}"),
			Want:  []string{"spec.clay: Unsupported value", "spec.coats[0].cone: Required value", "spec.label ... should match", "spec.ports[1]: Duplicate value"},
		},
		{Name: "a CRD's CEL rule", Input: PotWith("{lid: true, spout: true}"), Want: []string{"error Pot jug spec: ... a pot has a lid or a spout"}},
		{Name: "a CRD after its object", Input: Document("demo.example/v1", "Pot", "jug", "spec: {count: many}") + "---\n" + PotteryCRD, Want: []string{"spec.count"}},
		{Name: "a CRD that is itself refused", Input: strings.Replace(PotWith("{}"), "count: {type: integer}", "count: {}", 1), Want: []string{"error CustomResourceDefinition ... Required value"}},
		{Name: "an object that no server takes", Input: PotWith("{label: " + strings.Repeat("a", 3<<20) + "}"), Want: []string{"error Pot jug: Too long"}},
		{
			Name:  "defaults that multiply",
			Input: strings.Replace(PotWith("{}"), "count: {type: integer}", "count: "+strings.Repeat("{type: array, default: [{}, {}], items: {type: object, properties: {a: ", 40)+"{type: integer}"+strings.Repeat("}}}", 40), 1),
			Want:  []string{"error Pot jug: Too long"},
		},
		{Name: "generated names are accepted and never the same", Input: strings.Repeat("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: hook-}\n", 2)},
		{
			Name: "the same object twice", Settings: config.Config{Namespace: "shop"},
			Input: Document("v1", "ConfigMap", "c") + Document("v1", "ConfigMap", "shop/c") + Document("v1", "ConfigMap", "other/c"),
			Want:  []string{"warning ConfigMap shop/c: the same object is also at input.yaml:2"},
		},
		{Name: "an exempt object", Input: Document("v1", "Service", "web", `  annotations: {preadmit.dev/disable: "otel/*, server/val*"}`)},
		{Name: "local config", Input: Document("v1", "Service", "web", `  annotations: {config.kubernetes.io/local-config: "true"}`)},
	})
}

func TestNoRecordShowsASecretsValue(t *testing.T) {
	input := Document("v1", "Secret", "a", "type: kubernetes.io/dockerconfigjson", `stringData: {.dockerconfigjson: "Xhunter2"}`) +
		Document("v1", "Secret", "d", "  data: {p: hunter2}", "  labels: {data: {p: hunter2}}", "  p:hunter2: a", "stringData: {p:hunter2, 'a]hunter2': b}") +
		Document("v1", "Secret", "e", `data: {"password: hunter2": ""}`) +
		Document("v1", "Secret", "b", "data: {a: hunter2!, b: [hunter2], c: 424242}", "stringdata: {a: hunter2}") +
		Document("v1", "Secret", "c", "stringData: {pin: 424242, pin: 424242, bad key: hunter2}")
	got := Normalize(t, config.Config{UnknownFields: config.DropUnknown}, input)
	if len(got.Records) < 8 {
		t.Errorf("too few records:\n%s", got)
	}
	for _, record := range got.Records {
		text := fmt.Sprintf("%+v", record)
		for _, value := range []string{"hunter2", "'X'", "424242", "NDI0MjQy"} {
			if strings.Contains(text, value) {
				t.Errorf("%s shows in %s", value, text)
			}
		}
	}
}

func TestNodePortsThatTheAllocatorRefuses(t *testing.T) {
	RunCases(t, "server/*", Findings(ServiceWith,
		"{type: NodePort, ports: [{name: a, port: 80, nodePort: 30080}, {name: b, port: 81, protocol: UDP, nodePort: 30080}]}", "error ... ports[1].nodePort ... already allocated",
		"{type: NodePort, ports: [{name: a, port: 53, nodePort: 30053}, {name: b, port: 53, protocol: UDP, nodePort: 30053}]}", "",
		"{type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30080, ports: [{port: 80, nodePort: 30080}]}", "error ... healthCheckNodePort ... already allocated",
		"{type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30081, ports: [{port: 80, nodePort: 30080}]}", ""))
}
