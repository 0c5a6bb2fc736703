package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

const only = "admission/*,server/api-version,server/validation"

// flow returns one object. id is NAME or NAMESPACE/NAME, and more metadata may follow it.
func flow(apiVersion, kind, id, fields string) string {
	id, metadata, _ := strings.Cut(id, ",")
	if namespace, name, found := strings.Cut(id, "/"); found {
		id = name + ", namespace: " + namespace
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}\n", apiVersion, kind, id, metadata, fields)
}

func deployment(id string, replicas int, pod string) string {
	return flow("apps/v1", "Deployment", id, fmt.Sprintf("spec: {replicas: %d, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {%s}}}", replicas, pod))
}

func namespace(name, labels string) string {
	return flow("v1", "Namespace", name+", labels: {"+labels+"}", "")
}

const (
	plain      = "containers: [{name: main, image: app}]"
	onHost     = plain + ", hostPID: true"
	oneGibi    = "containers: [{name: main, image: app, resources: {limits: {memory: 1Gi}}}]"
	baseline   = "pod-security.kubernetes.io/enforce: baseline"
	registered = "admissionregistration.k8s.io/v1"
)

// holding returns settings with a cluster that holds the objects.
func holding(t *testing.T, objects ...string) config.Config {
	return config.Config{Cluster: []string{testenv.Tree{"held.yaml": strings.Join(objects, "")}.Write(t)}}
}

// snapshot returns settings with a snapshot whose header has the fields.
func snapshot(t *testing.T, fields string, objects ...string) config.Config {
	header := flow("preadmit.dev/v1", "Snapshot", "cluster", "spec: {kubeVersion: v1.34.3, "+fields+"}")
	return config.Config{Cluster: []string{testenv.Tree{"preadmit-snapshot.yaml": header, "held.yaml": strings.Join(objects, "")}.Write(t)}}
}

func want(records ...string) []string { return records }

func TestSeverityFollowsWhatIsKnown(t *testing.T) {
	guard, app, inArgoCD := namespace("shop", baseline), deployment("shop/web", 1, onHost), deploy.App{GatesSync: true}
	hook := flow("batch/v1", "Job", "shop/migrate, annotations: {argocd.argoproj.io/hook: PreSync}", "spec: {template: {spec: {restartPolicy: Never, "+onHost+"}}}")
	const refused = "spec.template.spec.hostPID: its Pods are refused: violates PodSecurity"
	RunCases(t, only, []Case{
		{Name: "input alone", Input: guard + app, Want: want("warning ... " + refused)},
		{Name: "cluster", Settings: holding(t, guard), Input: app, Want: want("error ... " + refused)},
		{Name: "plan", App: Planned(), Input: guard + app, Want: want("error ... " + refused)},
		{Name: "a default level", Settings: config.Config{PodSecurity: "baseline"}, Input: app, Want: want("error ... " + refused)},
		{Name: "a label over it", Settings: config.Config{PodSecurity: "baseline"}, Input: namespace("shop", "pod-security.kubernetes.io/enforce: privileged") + app},
		{Name: "kube-system", Settings: config.Config{PodSecurity: "baseline"}, Input: deployment("kube-system/web", 1, onHost), Want: want("warning ... exempt kube-system")},
		{Name: "another namespace", Settings: holding(t, guard), Input: deployment("other/web", 1, onHost)},
		{Name: "no namespace", Settings: config.Config{PodSecurity: "privileged"}, Input: guard + deployment("web", 1, onHost), Want: want("warning ... may not go to shop")},
		{Name: "the input relaxes the level", Settings: holding(t, guard), Input: namespace("shop", "pod-security.kubernetes.io/enforce: privileged") + app},
		{Name: "the input lacks the label", Settings: holding(t, guard), Input: namespace("shop", "a: b") + app, Want: want("warning ... may remove a label")},
		{Name: "a level that only warns", Settings: holding(t, namespace("shop", "pod-security.kubernetes.io/warn: baseline")), Input: app, Want: want("warning ... would violate")},
		{Name: "an invalid level", Settings: config.Config{PodSecurity: "privileged"}, Input: namespace("shop", baseline+"s"), Want: want("error ... must be one of")},
		{Name: "Argo CD, perhaps running", App: inArgoCD, Settings: holding(t, guard), Input: app, Want: want("warning ... running already")},
		{Name: "Argo CD, only scaled", App: inArgoCD, Settings: holding(t, guard, deployment("shop/web", 2, onHost)), Input: app, Want: want("warning ... running already")},
		{Name: "Argo CD, new Pods", App: inArgoCD, Settings: holding(t, guard, deployment("shop/web", 1, plain)), Input: app, Want: want("error ... " + refused)},
		{Name: "Argo CD, no Pods", App: inArgoCD, Settings: holding(t, guard, deployment("shop/web", 1, plain)), Input: deployment("shop/web", 0, onHost), Want: want("warning ... starts no Pod")},
		{Name: "Argo CD, a hook", App: inArgoCD, Settings: holding(t, guard), Input: hook, Want: want("error ... " + refused)},
		{Name: "Argo CD, a hook before its guard", App: inArgoCD, Settings: config.Config{PodSecurity: "privileged"}, Input: guard + hook, Want: want("warning ... not be in force")},
		{Name: "a Pod that is live", Settings: holding(t, guard, flow("v1", "Pod", "shop/a", "spec: {"+onHost+"}")), Input: flow("v1", "Pod", "shop/a, labels: {a: b}", "spec: {"+onHost+"}")},
	})
}

func TestPodSecurityPointsAtTheField(t *testing.T) {
	cases := Findings(func(pod string) string { return deployment("shop/web", 1, pod) },
		"containers: [{name: a, image: a}, {name: b, image: b, securityContext: {privileged: true}}]", "spec.containers[1].securityContext.privileged:",
		plain+", initContainers: [{name: b, image: b, securityContext: {capabilities: {add: [NET_ADMIN]}}}]", "spec.initContainers[0].securityContext.capabilities:",
		plain+", volumes: [{name: a, emptyDir: {}}, {name: b, hostPath: {path: /}}]", "spec.volumes[1]:",
		plain+", securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}", "template.spec.securityContext.sysctls:",
		"containers: [{name: a, image: a, ports: [{containerPort: 80, hostPort: 80}]}]", "spec.containers[0].ports:",
	)
	for i := range cases {
		cases[i].Settings.PodSecurity = "baseline"
	}
	RunCases(t, only, cases)
}

func TestLimitsAndQuotas(t *testing.T) {
	quota := func(id, hard string) string { return flow("v1", "ResourceQuota", id, "spec: {hard: {"+hard+"}}") }
	limits := func(id, item string) string { return flow("v1", "LimitRange", id, "spec: {limits: [{"+item+"}]}") }
	budget := quota("shop/budget", "limits.memory: 2Gi, services: '1'")
	service := func(id string) string { return flow("v1", "Service", id, "spec: {ports: [{port: 80}]}") }
	claim := "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 9Gi}}}"
	small := limits("shop/small", "type: PersistentVolumeClaim, max: {storage: 1Gi}")
	inShop := holding(t, quota("budget", "limits.memory: 2Gi"))
	inShop.Namespace = "shop"
	RunCases(t, only, []Case{
		{Name: "no amount", Settings: holding(t, budget), Input: deployment("shop/a", 1, plain), Want: want("error ... containers[0].resources: ... must specify limits.memory")},
		{Name: "a default supplies it", Settings: holding(t, budget, limits("shop/a", "type: Container, default: {memory: 1Gi}")), Input: deployment("shop/a", 1, plain)},
		{Name: "held with no namespace", Settings: inShop, Input: deployment("a", 1, plain) + deployment("other/a", 1, plain), Want: want("error Deployment a ")},
		{Name: "one Pod never fits", Settings: holding(t, quota("shop/q", "limits.memory: 1Mi")), Input: deployment("shop/a", 2, oneGibi), Want: want("error ... requested: limits.memory=1Gi, limited: limits.memory=1Mi")},
		{Name: "replicas", Settings: holding(t, budget), Input: deployment("shop/a", 3, oneGibi), Want: want("warning ... spec.replicas: ... limits.memory=3Gi of 2Gi")},
		{Name: "workloads together", Settings: holding(t, budget), Input: deployment("shop/a", 2, oneGibi) + deployment("shop/b", 1, oneGibi) + deployment("shop/c", 1, oneGibi), Want: want("warning Deployment shop/b ... with the 2Gi of other")},
		{Name: "objects together", Settings: holding(t, budget), Input: service("shop/a") + service("shop/b"), Want: want("warning Service shop/b ... services=2 of 1")},
		{Name: "a count of none", Settings: holding(t, quota("shop/q", "count/services: '0'")), Input: service("shop/a"), Want: want("error ... exceeded quota")},
		{Name: "an update adds nothing", Settings: holding(t, quota("shop/q", "count/services: '0'"), service("shop/a")), Input: service("shop/a")},
		{Name: "a claim", Settings: holding(t, small), Input: flow("v1", "PersistentVolumeClaim", "shop/a", claim), Want: want("error ... spec.resources.requests.storage: LimitRange small")},
		{Name: "a StatefulSet's claim", Settings: holding(t, small), Want: want("warning ... volumeClaimTemplates[0].spec.resources.requests.storage: its claims"),
			Input: flow("apps/v1", "StatefulSet", "shop/a", "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {"+plain+"}}, volumeClaimTemplates: [{metadata: {name: data}, "+claim+"}]}")},
		{Name: "defaults in no fixed order", Input: deployment("shop/a", 1, plain), Want: want("warning ... no fixed order"),
			Settings: holding(t, budget, limits("shop/a", "type: Container, default: {memory: 4Gi}"), limits("shop/b", "type: Container, default: {memory: 1Gi}"))},
		{Name: "defaults that cannot be read", Settings: holding(t, budget, limits("shop/a", "type: Container, default: {memory: '${MEMORY}'}")), Input: deployment("shop/a", 1, plain), Want: want("warning ... may change it first", "info")},
		{Name: "a guard that cannot be read", Settings: holding(t, quota("shop/q", "pods: many")), Input: service("shop/a") + service("other/a"), Want: want("info Service shop/a ... ResourceQuota q, which cannot be read")},
	})
}

func TestClasses(t *testing.T) {
	class := flow("scheduling.k8s.io/v1", "PriorityClass", "batch", "value: 10")
	whole := snapshot(t, "wholeKinds: [PriorityClass.scheduling.k8s.io, RuntimeClass.node.k8s.io]", class)
	misspelled := deployment("a", 1, plain+", priorityClassName: btach")
	RunCases(t, only, []Case{
		{Name: "missing", Settings: whole, Input: misspelled, Want: want(`error ... priorityClassName: ... did you mean "batch"`)},
		{Name: "absence proves nothing", Settings: holding(t, class), Input: misspelled},
		{Name: "the input brings it", Settings: whole, Input: strings.ReplaceAll(class, "batch", "btach") + misspelled},
		{Name: "built in", Settings: whole, Input: deployment("a", 1, plain+", priorityClassName: system-node-critical")},
		{Name: "Argo CD", App: deploy.App{GatesSync: true}, Settings: whole, Input: misspelled, Want: want("warning ... since the snapshot")},
		{Name: "a runtime", Settings: whole, Input: deployment("a", 1, plain+", runtimeClassName: kata"), Want: want("error ... no RuntimeClass kata")},
	})
}

func TestUnservedKinds(t *testing.T) {
	served := snapshot(t, "apis: {v1: {ConfigMap: configmaps}, apiextensions.k8s.io/v1: {CustomResourceDefinition: customresourcedefinitions}, kitchen.example/v2: {Kettle: kettles}, down.example/v1: {}}")
	cases := Findings(func(fields string) string { return "{metadata: {name: a}, " + fields + "}\n" },
		"apiVersion: kitchen.example/v2, kind: Kettle", "",
		"apiVersion: kitchen.example/v2, kind: Ketle", `error ... kind: the cluster does not serve ... did you mean "Kettle"`,
		"apiVersion: kitchen.example/v1, kind: Kettle", `error ... apiVersion: ... did you mean "kitchen.example/v2"`,
		"apiVersion: kichen.example/v2, kind: Kettle", `error ... apiVersion: ... did you mean "kitchen.example/v2"`,
		"apiVersion: down.example/v1, kind: Kettle", "",
		"apiVersion: batch/v1beta1, kind: CronJob", "error ... was removed",
	)
	pot := flow("demo.example/v1", "Pot", "a", "")
	cases = append(cases,
		Case{Name: "its CRD comes along", Input: PotteryCRD + pot},
		Case{Name: "it skips the dry run", Input: flow("demo.example/v1", "Pot", "a, annotations: {argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}", ""), Want: want("warning")},
		Case{Name: "its app does", App: Planned("SkipDryRunOnMissingResource=true"), Input: pot, Want: want("warning")},
		Case{Name: "Argo CD", App: deploy.App{GatesSync: true}, Input: pot, Want: want("warning ... since the snapshot")},
	)
	for i := range cases {
		cases[i].Settings = served
	}
	RunCases(t, "server/api-version", append(cases, Case{Name: "a snapshot with no APIs", Settings: snapshot(t, ""), Input: pot}))
}

func TestServerWarnings(t *testing.T) {
	old := flow("apiextensions.k8s.io/v1", "CustomResourceDefinition", "cups.demo.example", `spec: {group: demo.example, scope: Cluster, names: {kind: Cup, plural: cups}, versions: [
  {name: v1beta1, served: true, storage: false, deprecated: true, schema: {openAPIV3Schema: {type: object}}}, {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}`)
	RunCases(t, only, []Case{
		{Name: "a built-in kind", Input: flow("v1", "Endpoints", "a", ""), Want: want("warning ... apiVersion: v1 Endpoints is deprecated")},
		{Name: "before it was", Settings: config.Config{KubeVersion: "1.32"}, Input: flow("v1", "Endpoints", "a", "")},
		{Name: "a custom kind", Input: old + flow("demo.example/v1beta1", "Cup", "a", "") + flow("demo.example/v1", "Cup", "b", ""), Want: want("warning Cup a ... use demo.example/v1 Cup")},
		{Name: "a key with dots", Input: deployment("a", 1, plain+", nodeSelector: {beta.kubernetes.io/os: linux}"), Want: want("nodeSelector[beta.kubernetes.io/os]: deprecated")},
		{Name: "a value that is rewritten", Settings: config.Config{Only: []string{"admission/*", "server/canonical-values"}}, Input: deployment("a", 1, strings.Replace(oneGibi, "1Gi", "1.2Gi", 1)),
			Want: want("info replace", "warning ... fractional byte"), Edits: []string{"1.2Gi", "1288490188800m"}},
	})
	secret := flow("v1", "Secret", "a", `type: kubernetes.io/tls, stringData: {tls.key: a, tls.crt: "-----BEGIN HUNTER2-----\nYQ==\n-----END HUNTER2-----\n"}`)
	if got := Normalize(t, config.Config{Only: config.SplitList(only)}, secret); len(got.Records) != 1 || strings.Contains(got.String(), "HUNTER2") {
		t.Errorf("a Secret gives:\n%s", got)
	}
}
