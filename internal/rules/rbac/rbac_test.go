package rbac_test

import (
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

const apiVersion = "rbac.authorization.k8s.io/v1"

func role(entry string) string {
	return PotteryCRD + Document(apiVersion, "ClusterRole", "reader", "rules: [{"+entry+"}]")
}

func TestResources(t *testing.T) {
	RunCases(t, "rbac/resource", Findings(role,
		`apiGroups: ["", apps, extensions], resources: [pods, pods/log, deployments/scale, "*", "*/scale"]`, "",
		`apiGroups: [apps/v1], resources: [deployments]`, `apiGroups[0]: "apps/v1" has a version ... write "apps"`,
		`apiGroups: [v1], resources: [pods]`, `write ""`,
		`apiGroups: [example.com/v1], resources: [sheep]`, `write "example.com"`,
		`apiGroups: [apps/v1, apps], resources: [deployments]`, "",
		`apiGroups: [""], resources: [configmap, Secret, pvc, servces]`, `"configmaps" AND "secrets" AND "persistentvolumeclaims" AND "services"`,
		`apiGroups: [networking.k8s.io], resources: [ingress, networkpolicy]`, `"ingresses" AND "networkpolicies"`,
		`apiGroups: [""], resources: [pod/exec, pods/logs, pods/port-forward]`, `"pods/exec" AND "pods/log" AND "pods/portforward"`,
		`apiGroups: [""], resources: [configmap, configmaps]`, "",
		`apiGroups: [""], resources: [deployments, jobs]`, `apiGroups: none of these groups has deployments (in "apps") and jobs (in "batch")`,
		`apiGroups: [""], resources: [deployment]`, `write "deployments", in the group "apps"`,
		`apiGroups: [core], resources: [pods]`, `pods (in "")`,
		`apiGroups: [netwroking.k8s.io], resources: [ingresses]`, `"networking.k8s.io"`,
		`apiGroups: [extensions], resources: [ingresses]`, `"networking.k8s.io"`,
		`apiGroups: [extensions], resources: [ingresses]}, {apiGroups: [networking.k8s.io], resources: ["*"]`, "",
		`apiGroups: [metrics.k8s.io], resources: [pods, nodes]`, "",
		`apiGroups: [policy], resources: [podsecuritypolicies]`, "",
		`apiGroups: ["*"], resources: [deployments, deployment, pods/log]`, "",
		`apiGroups: ["*"], resources: [Deployment]`, `write "deployments"`,
		`apiGroups: [demo.example], resources: [pot, pits, pots/status]`, `write "pots"`,
		`apiGroups: [""], resources: [pots]`, `pots (in "demo.example")`,
		`apiGroups: [example.com], resources: [sheep, configmap]`, "",
	))
	old := Case{Name: "old cluster", Settings: config.Config{KubeVersion: "1.21"}, Input: role(`apiGroups: [extensions], resources: [ingresses]`)}
	RunCases(t, "rbac/resource", []Case{old})
}

func TestVerbs(t *testing.T) {
	RunCases(t, "rbac/verb", Findings(role,
		`apiGroups: [""], resources: [pods], verbs: [lsit, GET, wacth, updte, deleteCollection]`, "[list] AND [get] AND [watch] AND [update] AND [deletecollection]",
		`apiGroups: [""], resources: [pods], verbs: [gte, "get, list"]`, "[get] AND [get, list]",
		`apiGroups: [""], resources: [pods], verbs: [read, exec]`, `"read" ... [get]`,
		`apiGroups: [""], resources: [pods/exec], verbs: [exec]`, "[create]",
		`apiGroups: [""], resources: [pods], verbs: [lsit, list]`, "",
		`apiGroups: [example.com], resources: [pots], verbs: [use, read, edit, approve, set]`, "",
		`nonResourceURLs: [/metrics], verbs: [get, post, put, head]`, "",
	))
}

func TestBindingNamespace(t *testing.T) {
	account := func(id string) string { return Document("v1", "ServiceAccount", id) }
	binding := func(name, namespaces string, more ...string) string {
		subjects := "subjects:"
		for _, namespace := range append(more, namespaces) {
			subjects += "\n- {kind: ServiceAccount, name: web, namespace: " + namespace + "}"
		}
		return Document(apiVersion, "ClusterRoleBinding", name, "roleRef: {kind: ClusterRole, name: view}", subjects)
	}
	want := []string{`subjects[0].name: the app has the ServiceAccount "web" in the namespace "shop"`}
	RunCases(t, "rbac/binding-namespace", []Case{
		{Name: "left at default", Input: account("shop/web") + binding("viewers", "default"), Want: want},
		{Name: "named after it", Input: account("shop/web") + binding("web-view", "store"), Want: want},
		{Name: "maybe another's", Input: account("shop/web") + binding("viewers", "store")},
		{Name: "bound by nothing", App: Planned(), Input: account("shop/web") + binding("viewers", "store"), Want: want},
		{Name: "both exist", Input: account("shop/web") + account("store/web") + binding("web", "store")},
		{Name: "both are bound", Input: account("shop/web") + binding("web", "store", "shop")},
		{Name: "no namespace known", Input: account("web") + binding("web", "store")},
		{Name: "live", Settings: Holding(t, account("store/web")), Input: account("shop/web") + binding("web", "store")},
		{
			Name:  "role",
			Input: Document(apiVersion, "Role", "shop/reader") + Document(apiVersion, "RoleBinding", "store/a", "roleRef: {kind: Role, name: reader}"),
			Want:  []string{`roleRef.name: the app has the Role "reader" in the namespace "shop"`},
		},
	})
	JudgeTogether(t, "rbac/binding-namespace", []string{account("shop/web"), binding("web", "store")})
}
