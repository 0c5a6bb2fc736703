package update_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// change is an object applied over an old one, with the records that must come of it.
type change struct {
	name, old, now string
	settings       config.Config
	app            deploy.App
	want           []string
}

func run(t *testing.T, changes []change) {
	t.Helper()
	var cases []Case
	for _, c := range changes {
		if c.old != "" {
			c.settings.Cluster = []string{filepath.Join(testenv.Tree{"old.yaml": c.old}.Write(t), "old.yaml")}
		}
		cases = append(cases, Case{Name: c.name, Settings: c.settings, App: c.app, Input: c.now, Want: c.want})
	}
	RunCases(t, "server/validation,update/*", cases)
}

var (
	clientSide = config.Config{Apply: config.ClientSide}
	serverSide = config.Config{Apply: config.ServerSide}
	inArgoCD   = deploy.App{GatesSync: true}
)

func want(records ...string) []string { return records }

func workload(kind, container string, lines ...string) string {
	return Document("apps/v1", kind, "web", append(lines, "  selector: {matchLabels: {app: web}}",
		"  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web"+container+"}]}}")...)
}

func claim(spec string) string {
	return Document("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce], "+spec+"}")
}

func binding(id, role string, metadata ...string) string {
	return Document("rbac.authorization.k8s.io/v1", "RoleBinding", id, append(metadata, "roleRef: {kind: Role, name: "+role+"}")...)
}

const oneGi = "resources: {requests: {storage: 1Gi}}"

func TestImmutableFields(t *testing.T) {
	emptyClass := Document("storage.k8s.io/v1", "StorageClass", "slow", "provisioner: demo.example/disk", "parameters: {}")
	run(t, []change{
		{
			name: "the field to blame in a whole spec", settings: config.Config{KubeVersion: "1.34"},
			old:  workload("StatefulSet", "", "spec:", "  replicas: 1", "  serviceName: a"),
			now:  workload("StatefulSet", ":2", "spec:", "  replicas: 2", "  serviceName: b"),
			want: want(`error StatefulSet web spec.serviceName: changes from "a" to "b"`),
		},
		{name: "empty parameters on 1.34", old: emptyClass, now: emptyClass, settings: config.Config{KubeVersion: "1.34"}, want: want("error ... parameters ... leave the key out")},
		{name: "and on a version that is not known", old: emptyClass, now: emptyClass},
		{name: "a bound claim grows", old: claim(oneGi), now: claim("resources: {requests: {storage: 2Gi}}")},
		{
			name: "a claim loses its class", old: claim(oneGi + ", storageClassName: fast"), now: claim(oneGi),
			want: want(`error ... spec.storageClassName: changes from "fast" to nothing`),
		},
		{
			name: "a claim names what may be its volume", old: claim(oneGi), now: claim(oneGi + ", volumeName: disk-1"),
			want: want(`warning ... spec.volumeName: changes from a value that the cluster chose to "disk-1"`),
		},
		{
			name: "a Service becomes headless", old: ServiceWith("{ports: [{port: 80}]}"), now: ServiceWith("{clusterIP: None, ports: [{port: 80}]}"),
			want: want(`error Service web spec.clusterIP: changes from a value that the cluster chose to "None"`),
		},
		{
			name: "a Service states what may be its address", old: ServiceWith("{ports: [{port: 80}]}"), now: ServiceWith("{clusterIP: 10.0.0.9, ports: [{port: 80}]}"),
			want: want("warning Service web spec.clusterIP"),
		},
		{name: "a headless Service stays so", old: ServiceWith("{clusterIP: None}"), now: ServiceWith("{ports: [{port: 80}]}")},
		{
			name: "a Service gives up its node ports", old: ServiceWith("{type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}"),
			now: ServiceWith("{ports: [{port: 80}]}"),
		},
		{name: "a Service becomes a name", old: ServiceWith("{ports: [{port: 80}]}"), now: ServiceWith("{type: ExternalName, externalName: a.example}")},
		{
			name: "two protocols come to share a node port", old: ServiceWith("{type: NodePort, ports: [{name: a, port: 80, nodePort: 30080}]}"),
			now: ServiceWith("{type: NodePort, ports: [{name: a, port: 80, nodePort: 30080}, {name: b, port: 81, protocol: UDP, nodePort: 30080}]}"),
		},
		{name: "the old value was a placeholder", old: binding("b", `"${ROLE}"`), now: binding("b", "view"), settings: config.Config{Placeholders: config.On}, want: want("warning")},
		{name: "the new one is", old: binding("b", "view"), now: binding("b", `"${ROLE}"`), settings: config.Config{Placeholders: config.On}, want: want("info ... not judged")},
		{name: "a name becomes a Service", old: ServiceWith("{type: ExternalName, externalName: a.example}"), now: ServiceWith("{ports: [{port: 80}]}")},
		{name: "a Service gains a family", old: ServiceWith("{ports: [{port: 80}]}"), now: ServiceWith("{ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4, IPv6], ports: [{port: 80}]}")},
		{
			name: "an older version of a built-in kind",
			old:  Document("autoscaling/v1", "HorizontalPodAutoscaler", "web", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, targetCPUUtilizationPercentage: 50}"),
			now:  Document("autoscaling/v2", "HorizontalPodAutoscaler", "web", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}"),
		},
		{
			name: "a live Pod keeps what admission gave it",
			old: Document("v1", "Pod", "app", "  uid: u", "spec: {priority: 0, containers: [{name: main, image: app}], tolerations: [{key: gpu, operator: Exists}, "+
				"{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]}"),
			now: PodWith(":2", "tolerations: [{key: gpu, operator: Exists}]"), want: want("warning ... imagePullPolicy ... who owns its fields"),
		},
	})
}

func TestASecretsValuesAreNeverShown(t *testing.T) {
	settings := config.Config{Cluster: []string{testenv.Tree{"old.yaml": SecretWith("s", "immutable: true", "stringData: {token: former}")}.Write(t)}}
	got := Normalize(t, settings, SecretWith("s", "immutable: true", "stringData: {token: latter}"))
	const record = "  error Secret s stringData.token: field is immutable when `immutable` is set [update/immutable-field]\n"
	if got.String() != record {
		t.Errorf("got:\n%swant:\n%s", got, record)
	}
}

func TestWaysOfApplying(t *testing.T) {
	rolling, recreate := workload("Deployment", "", "spec:"), workload("Deployment", "", "spec:", "  strategy: {type: Recreate}")
	httpProbe := ", livenessProbe: {httpGet: {port: 80}}"
	tcpProbe := workload("Deployment", ", livenessProbe: {tcpSocket: {port: 80}}", "spec:")
	owned := func(manager string) string {
		return "  managedFields: [{manager: " + manager + `, operation: Apply, apiVersion: apps/v1, fieldsType: FieldsV1, fieldsV1: ` +
			`{"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"main"}': {"f:livenessProbe": {"f:httpGet": {"f:port": {}}}}}}}}}}]`
	}
	run(t, []change{
		{name: "client-side clears a default", old: rolling, now: recreate, settings: clientSide},
		{name: "server-side keeps it", old: rolling, now: recreate, settings: serverSide, want: want("error ... spec.strategy.rollingUpdate: once merged ... [update/merged-object]")},
		{name: "one of two ways", old: rolling, now: recreate, want: want("warning ... (with a server-side apply)")},
		{name: "plan applies client-side", old: rolling, now: recreate, app: Planned()},
		{name: "the app's option", old: rolling, now: recreate, app: Planned("ServerSideApply=true"), want: want("error")},
		{name: "a replace leaves nothing over", old: rolling, now: recreate, app: Planned("ServerSideApply=true", "Replace=true")},
		{name: "what was written is owned", old: workload("Deployment", httpProbe, "spec:"), now: tcpProbe},
		{name: "a live object's applier", old: workload("Deployment", httpProbe, owned("helm"), "spec:"), now: tcpProbe, settings: serverSide},
		{name: "unknown owners", old: workload("Deployment", httpProbe, "  uid: u", "spec:"), now: tcpProbe, settings: serverSide, want: want("warning ... livenessProbe.tcpSocket")},
		{
			name: "no last-applied annotation", old: workload("Deployment", httpProbe, owned("helm"), "spec:"), now: tcpProbe, settings: clientSide,
			want: want("error ... livenessProbe.tcpSocket: once merged"),
		},
	})
}

func TestMatching(t *testing.T) {
	inShop := config.Config{Namespace: "shop"}
	clusterBinding := func(id, role string) string {
		return strings.NewReplacer("RoleBinding", "ClusterRoleBinding", "kind: Role,", "kind: ClusterRole,").Replace(binding(id, role))
	}
	run(t, []change{
		{name: "another namespace", old: binding("lab/b", "view"), now: binding("shop/b", "edit")},
		{name: "the old one has the destination's", old: binding("b", "view"), now: binding("shop/b", "edit"), settings: inShop, want: want("error")},
		{name: "the new one has the destination's", old: binding("shop/b", "view"), now: binding("b", "edit"), settings: inShop, want: want("error")},
		{name: "no destination", old: binding("shop/b", "view"), now: binding("b", "edit"), want: want("warning ... if this is the cluster's RoleBinding shop/b")},
		{name: "cluster-scoped", old: clusterBinding("lab/b", "view"), now: clusterBinding("shop/b", "edit"), want: want("error")},
	})
}

const kilnCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.demo.example}
spec:
  group: demo.example
  scope: Namespaced
  names: {kind: Kiln, plural: kilns}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              fuel: {type: string, default: gas, x-kubernetes-validations: [{rule: self == oldSelf, message: the fuel is built in}]}
              name: {type: string, minLength: 2}
              cone: {type: integer}
`

func TestCustomResources(t *testing.T) {
	kiln := func(version, spec string) string {
		return Document("demo.example/"+version, "Kiln", "k", "spec: "+spec)
	}
	withWebhook := strings.Replace(kilnCRD, "  scope:", "  conversion: {strategy: Webhook}\n  scope:", 1)
	run(t, []change{
		{
			name: "a transition rule sees the old default", old: kilnCRD + kiln("v1", "{}"), now: kiln("v1", "{fuel: wood}"),
			want: want(`error Kiln k spec.fuel: changes from "gas" to "wood": the fuel is built in [update/immutable-field]`),
		},
		{name: "another version", old: kilnCRD + kiln("v0", "{fuel: wood}"), now: kiln("v1", "{fuel: coal}"), want: want(`error ... from "wood" to "coal"`)},
		{name: "another version behind a webhook", old: withWebhook + kiln("v0", "{fuel: wood}"), now: kiln("v1", "{fuel: coal}"), want: want("warning ... [update/not-judged]")},
		{name: "an invalid value is kept", old: kilnCRD + kiln("v1", "{name: a}"), now: kiln("v1", "{name: a, cone: 6}")},
		{
			name: "an invalid value is new, even inside Argo CD", old: kilnCRD + kiln("v1", "{name: a}"), now: kiln("v1", "{name: b}"), app: inArgoCD,
			want: want("error Kiln k spec.name ... [server/validation]"),
		},
		{name: "absence from mere files proves nothing", old: kilnCRD, now: kiln("v1", "{name: b}"), app: inArgoCD, want: want("warning ... may keep it")},
	})
}

func TestVersionLabels(t *testing.T) {
	selecting := func(name, label string) string {
		return Document("apps/v1", "Deployment", name, "  labels: {app.kubernetes.io/version: v2.4.1}", "spec: {selector: {matchLabels: {"+label+"}}}")
	}
	warned := want("warning ... holds a version")
	RunCases(t, "update/version-label", []Case{
		{Name: "the chart's", Input: selecting("web", "helm.sh/chart: web-1.0.3"), Want: warned},
		{Name: "the app's", Input: selecting("web", "app.kubernetes.io/version: v2.4.1"), Want: warned},
		{Name: "the app's under another key", Input: selecting("web", "version: v2.4.1"), Want: warned},
		{Name: "a workload for each version", Input: selecting("web-2-4-1", "app.kubernetes.io/version: v2.4.1")},
		{Name: "a track", Input: selecting("web", "app.kubernetes.io/version: v1")},
		{Name: "another dotted value", Input: selecting("web", "site: s3.example")},
	})
}
