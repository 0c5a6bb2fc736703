package server_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestZerosThatASyncEnforcesStay(t *testing.T) {
	RunCases(t, "server/*", []Case{
		{Name: "an empty Secret", Input: Document("v1", "Secret", "s", "  labels: {}", "data: {}")},
		{Name: "zeros in a Pod", Input: PodWith(`, env: [{name: A, value: ""}], args: []`, "hostPID: false", "nodeSelector: {}")},
		{Name: "a role's empty rules", Input: Document("rbac.authorization.k8s.io/v1", "Role", "r", "rules: []")},
		{Name: "empty annotations of a custom resource", Input: PotteryCRD + Document("demo.example/v1", "Pot", "jug", "  annotations: {}")},
		{
			Name: "a zero inside an atomic list goes", Input: PodWith("", `tolerations: [{key: a, value: ""}]`),
			Want: []string{"info remove ... tolerations[0].value"}, Edits: []string{`, value: ""`, ""},
		},
	})
}

func TestEditsThatDependOnTheWayOfApplying(t *testing.T) {
	labels := PotteryCRD + Document("demo.example/v1", "Pot", "jug", "  labels: {}")
	selector := Document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {podSelector: {matchLabels: {}}}")
	withLid := strings.Replace(PotWith("{cover: {}}"), "count: {type: integer}",
		"cover: {type: object, x-kubernetes-map-type: atomic, properties: {style: {type: string, default: flat}}}", 1)
	twoProtocols := ServiceWith("{type: NodePort, ports: [{name: a, port: 53, nodePort: 0}, {name: b, port: 53, protocol: UDP}]}")
	clientSide, serverSide := config.Config{Apply: config.ClientSide}, config.Config{Apply: config.ServerSide}
	RunCases(t, "server/*", []Case{
		{Name: "empty labels go server-side", Settings: serverSide, Input: labels, Want: []string{"info remove ... metadata.labels"}, Edits: []string{"  labels: {}\n", ""}},
		{Name: "empty labels stay client-side", Settings: clientSide, Input: labels, Want: []string{"warning Pot jug metadata.labels ... stays OutOfSync"}},
		{Name: "a zero in an atomic struct goes server-side", Settings: serverSide, Input: selector, Want: []string{"info remove ... matchLabels"}, Edits: []string{"matchLabels: {}", ""}},
		{Name: "and otherwise shows as no drift", Input: selector},
		{Name: "a default in an atomic map", Settings: serverSide, Input: withLid, Want: []string{"info add ... cover.style"}, Edits: []string{"{cover: {}}", "{cover: {style: flat}}"}},
		{Name: "client-side it is not needed", Settings: clientSide, Input: withLid},
		{Name: "with no way known it is a warning", Input: withLid, Want: []string{"warning Pot jug spec.cover.style ... set apply"}},
		{Name: "a patch cannot tell two ports of one number apart", Input: twoProtocols, Want: []string{"warning Service web spec.ports[0].nodePort ... set apply"}},
	})
}

func TestAZeroThatDriftsGoesOnlyOnRequest(t *testing.T) {
	service := Document("apiregistration.k8s.io/v1", "APIService", "v1.a.example",
		"spec: {group: a.example, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: false}")
	RunCases(t, "server/*", []Case{
		{Name: "by default", Settings: config.Config{Apply: config.ServerSide}, Input: service, Want: []string{"warning APIService ... stays OutOfSync"}},
		{
			Name: "on request", Settings: config.Config{Enable: []string{"server/dropped-values"}}, Input: service,
			Want: []string{"warning remove"}, Edits: []string{", insecureSkipTLSVerify: false", ""},
		},
	})
}

func TestSecretData(t *testing.T) {
	RunCases(t, "server/secret-data", []Case{
		{
			Name:  "stringData wins over data",
			Input: Document("v1", "Secret", "s", "data: {a: b2xk}", "stringData: {a: new}"),
			Want:  []string{"remove ... stringData", "replace ... data.a"},
			Edits: []string{"b2xk}\nstringData: {a: new}", "bmV3}"},
		},
		{
			Name:  "stringData becomes data in place",
			Input: Document("v1", "Secret", "s", "data: {}", "type: Opaque", "stringData:", "  # why", "  a: |", "    new"),
			Want:  []string{"remove ... stringData", "data.a"},
			Edits: []string{"data: {}\n", "", "stringData", "data", "|\n    new", "bmV3Cg=="},
		},
	})
	RunCases(t, "server/secret-data", Findings(func(entry string) string { return Document("v1", "Secret", "s", "stringData:", "  a: "+entry) },
		"${A}", "", "postgres://u:${PASSWORD}@db", "", "<path:team/db#password>", "", "<password | base64encode>", "", "old # kpt-set: ${a}", ""))
}

func TestNoDerivedDefaultIsSaved(t *testing.T) {
	limits := Document("v1", "LimitRange", "l", "spec: {limits: [{type: Container, max: {cpu: 2}}]}")
	quoted := []string{"cpu: 2", `cpu: "2"`}
	saving := deploy.App{SavesSources: true}
	RunCases(t, "server/*", []Case{
		{
			Name: "a render gets it", Input: limits, Want: []string{"max.cpu", "add ... default", "add ... defaultRequest"},
			Edits: []string{"cpu: 2}", `cpu: "2"}, default: {cpu: "2"}, defaultRequest: {cpu: "2"}`},
		},
		{Name: "a LimitRange", App: saving, Input: limits, Want: []string{"max.cpu", "info LimitRange ... left out", "info LimitRange ... left out"}, Edits: quoted},
		{Name: "a target port", App: saving, Input: ServiceWith("{ports: [{port: 80, targetPort: 0}]}"), Want: []string{"info Service ... left out"}},
		{Name: "a pull policy", App: saving, Input: PodWith(`, imagePullPolicy: ""`), Want: []string{"info Pod ... left out"}},
		{Name: "policy types", App: saving, Input: Document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {policyTypes: []}"), Want: []string{"left out"}},
		{
			Name: "a subject's group", App: saving, Want: []string{"subjects[0].apiGroup: left out"},
			Input: Document("rbac.authorization.k8s.io/v1", "RoleBinding", "b", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}", "subjects: [{kind: User, name: u}]"),
		},
		{
			Name: "kustomize saves nothing", App: saving, Want: []string{"replace ... targetPort"}, Edits: []string{"targetPort: 0", "targetPort: 80"},
			Input: Document("v1", "Service", "web", "  annotations: {kustomize.config.k8s.io/id: x}", "spec: {ports: [{port: 80, targetPort: 0}]}"),
		},
	})
}

func TestEncryptedObjectsPassUntouched(t *testing.T) {
	input := Document("v1", "Secret", "s", "stringData: {a: 'ENC[AES256_GCM,data:AA==]', b: 1}", "sops: {mac: 'ENC[AES256_GCM,data:AA==]'}")
	got := Normalize(t, config.Config{Enable: []string{"*"}, UnknownFields: config.DropUnknown}, input)
	if got.Output != input || len(got.Records) > 0 || got.Objects[0].Checked {
		t.Errorf("%s\n%s", got, got.Output)
	}
}

func TestArgoCDIsBlockedOnlyByWhatNoSyncGetsPast(t *testing.T) {
	annotated := func(annotation, spec string) string {
		return Document("apps/v1", "Deployment", "d", "  annotations: {"+annotation+"}", "spec: "+spec)
	}
	const partial = "argocd.argoproj.io/sync-options: Validate=false"
	hook := func(annotation string) string {
		return Document("v1", "ConfigMap", "c", "  annotations: {"+annotation+"}", "dta: {}")
	}
	twoPorts := PodWith(", ports: [{containerPort: 80}, {containerPort: 80}]")
	for name, c := range map[string]struct {
		Input  string
		blocks bool
	}{
		"a value that has become invalid":   {Input: Document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {ingress: [{from: [{ipBlock: {cidr: 10.1.2.3/8}}]}]}")},
		"a value that a CRD has tightened":  {Input: PotWith("{clay: blue}")},
		"a value that was never valid":      {Input: ServiceWith("{ports: [{port: 80800}]}"), blocks: true},
		"an invalid name":                   {Input: PotteryCRD + Document("demo.example/v1", "Pot", "Jug"), blocks: true},
		"a hook, which is always new":       {Input: PotteryCRD + Document("demo.example/v1", "Pot", "j", "  annotations: {helm.sh/hook: pre-install}", "spec: {clay: blue}"), blocks: true},
		"a partial apply":                   {Input: annotated(partial, "{template: {spec: {containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}]}]}}}")},
		"a value that needs a missing one":  {Input: Document("v1", "Service", "s", "  annotations: {"+partial+"}", "spec: {externalTrafficPolicy: Local}")},
		"a field that a webhook may supply": {Input: annotated("", "{replicas: 3}")},
		"a wrong value in a partial apply":  {Input: annotated(partial, "{replicas: -3}"), blocks: true},
		"a test hook":                       {Input: hook("helm.sh/hook: 'test, post-rollback'")},
		"a skipped hook":                    {Input: hook("argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-install")},
		"a test hook that also installs":    {Input: hook("helm.sh/hook: 'test,post-install'"), blocks: true},
		"what client-side apply takes":      {Input: twoPorts},
		"the same, applied server-side":     {Input: strings.Replace(twoPorts, "metadata:\n", "metadata:\n  annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}\n", 1), blocks: true},
	} {
		t.Run(name, func(t *testing.T) {
			elsewhere, inArgoCD := Normalize(t, onVersion("1.36"), c.Input), NormalizeFor(t, deploy.App{GatesSync: true}, onVersion("1.36"), c.Input)
			if !strings.Contains(elsewhere.String(), "  error ") || (!c.blocks && !strings.Contains(elsewhere.Records[0].WayOut, "Inside Argo CD")) {
				t.Errorf("outside Argo CD:\n%s", elsewhere)
			}
			if strings.Contains(inArgoCD.String(), "  error ") != c.blocks || len(inArgoCD.Records) != len(elsewhere.Records) {
				t.Errorf("inside Argo CD:\n%s", inArgoCD)
			}
		})
	}
}

func TestADiscardedDataSourceIsAWarning(t *testing.T) {
	const backup = ", dataSource: {kind: Backup, name: nightly}"
	RunCases(t, "server/*", []Case{
		{
			Name: "a data source that no gate would keep", Want: []string{"warning remove ... spec.dataSource ... starts empty"}, Edits: []string{backup, ""},
			Input: Document("v1", "PersistentVolumeClaim", "c", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"+backup+"}"),
		},
	})
}
