package rules

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
)

func TestZerosThatASyncEnforcesStay(t *testing.T) {
	runCases(t, "server/*", []ruleCase{
		{name: "an empty Secret", input: document("v1", "Secret", "s", "  labels: {}", "data: {}")},
		{name: "zeros in a Pod", input: podWith(`, env: [{name: A, value: ""}], args: []`, "hostPID: false", "nodeSelector: {}")},
		{name: "a role's empty rules", input: document("rbac.authorization.k8s.io/v1", "Role", "r", "rules: []")},
		{name: "empty annotations of a custom resource", input: potteryCRD + document("demo.example/v1", "Pot", "jug", "  annotations: {}")},
		{
			name: "a zero inside an atomic list goes", input: podWith("", `tolerations: [{key: a, value: ""}]`),
			want: []string{"info remove ... tolerations[0].value"}, edits: []string{`, value: ""`, ""},
		},
		{
			name: "empty labels of a custom resource go with a warning", input: potteryCRD + document("demo.example/v1", "Pot", "jug", "  labels: {}"),
			want: []string{"warning remove ... metadata.labels ... deletes whatever other writers"}, edits: []string{"  labels: {}\n", ""},
		},
		{
			name: "so does a zero inside an atomic struct", input: document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {podSelector: {matchLabels: {}}}"),
			want: []string{"warning remove ... matchLabels"}, edits: []string{"matchLabels: {}", ""},
		},
		{
			name: "all go on request", settings: config.Config{Enable: []string{"server/remove-zero-values"}}, input: podWith("", "hostPID: false"),
			want: []string{"warning remove ... hostPID"}, edits: []string{"  hostPID: false\n", ""},
		},
	})
}

func TestSecretData(t *testing.T) {
	runCases(t, "server/secret-data", []ruleCase{
		{
			name:  "stringData wins over data",
			input: document("v1", "Secret", "s", "data: {a: b2xk}", "stringData: {a: new}"),
			want:  []string{"remove ... stringData", "replace ... data.a"},
			edits: []string{"b2xk}\nstringData: {a: new}", "bmV3}"},
		},
		{
			name:  "stringData becomes data in place",
			input: document("v1", "Secret", "s", "data: {}", "type: Opaque", "stringData:", "  # why", "  a: |", "    new"),
			want:  []string{"remove ... stringData", "data.a"},
			edits: []string{"data: {}\n", "", "stringData", "data", "|\n    new", "bmV3Cg=="},
		},
	})
	runCases(t, "server/secret-data", findings(func(entry string) string { return document("v1", "Secret", "s", "stringData:", "  a: "+entry) },
		"${A}", "", "postgres://u:${PASSWORD}@db", "", "<path:team/db#password>", "", "<password | base64encode>", "", "old # kpt-set: ${a}", ""))
}

func TestNoDerivedDefaultIsSaved(t *testing.T) {
	limits := document("v1", "LimitRange", "l", "spec: {limits: [{type: Container, max: {cpu: 2}}]}")
	quoted := []string{"cpu: 2", `cpu: "2"`}
	saving := Host{SavesSources: true}
	runCases(t, "server/*", []ruleCase{
		{
			name: "a render gets it", input: limits, want: []string{"max.cpu", "add ... default", "add ... defaultRequest"},
			edits: []string{"cpu: 2}", `cpu: "2"}, default: {cpu: "2"}, defaultRequest: {cpu: "2"}`},
		},
		{name: "a LimitRange", host: saving, input: limits, want: []string{"max.cpu", "info LimitRange ... left out", "info LimitRange ... left out"}, edits: quoted},
		{name: "a target port", host: saving, input: serviceWith("{ports: [{port: 80, targetPort: 0}]}"), want: []string{"info Service ... left out"}},
		{name: "a pull policy", host: saving, input: podWith(`, imagePullPolicy: ""`), want: []string{"info Pod ... left out"}},
		{name: "policy types", host: saving, input: document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {policyTypes: []}"), want: []string{"left out"}},
		{
			name: "a subject's group", host: saving, want: []string{"subjects[0].apiGroup: left out"},
			input: document("rbac.authorization.k8s.io/v1", "RoleBinding", "b", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}", "subjects: [{kind: User, name: u}]"),
		},
		{
			name: "kustomize saves nothing", host: saving, want: []string{"replace ... targetPort"}, edits: []string{"targetPort: 0", "targetPort: 80"},
			input: document("v1", "Service", "web", "  annotations: {kustomize.config.k8s.io/id: x}", "spec: {ports: [{port: 80, targetPort: 0}]}"),
		},
	})
}

func TestEncryptedObjectsPassUntouched(t *testing.T) {
	input := document("v1", "Secret", "s", "stringData: {a: 'ENC[AES256_GCM,data:AA==]', b: 1}", "sops: {mac: 'ENC[AES256_GCM,data:AA==]'}")
	got := normalize(t, config.Config{Enable: []string{"*"}, UnknownFields: config.DropUnknown}, input)
	if got.output != input || len(got.records) > 0 || got.objects[0].Checked {
		t.Errorf("%s\n%s", got, got.output)
	}
}

func TestArgoCDIsBlockedOnlyByWhatNoSyncGetsPast(t *testing.T) {
	annotated := func(annotation, spec string) string {
		return document("apps/v1", "Deployment", "d", "  annotations: {"+annotation+"}", "spec: "+spec)
	}
	const partial = "argocd.argoproj.io/sync-options: Validate=false"
	hook := func(annotation string) string {
		return document("v1", "ConfigMap", "c", "  annotations: {"+annotation+"}", "dta: {}")
	}
	twoPorts := podWith(", ports: [{containerPort: 80}, {containerPort: 80}]")
	for name, c := range map[string]struct {
		input  string
		blocks bool
	}{
		"a value that has become invalid":   {input: document("networking.k8s.io/v1", "NetworkPolicy", "p", "spec: {ingress: [{from: [{ipBlock: {cidr: 10.1.2.3/8}}]}]}")},
		"a value that a CRD has tightened":  {input: potWith("{clay: blue}")},
		"a value that was never valid":      {input: serviceWith("{ports: [{port: 80800}]}"), blocks: true},
		"an invalid name":                   {input: potteryCRD + document("demo.example/v1", "Pot", "Jug"), blocks: true},
		"a hook, which is always new":       {input: potteryCRD + document("demo.example/v1", "Pot", "j", "  annotations: {helm.sh/hook: pre-install}", "spec: {clay: blue}"), blocks: true},
		"a partial apply":                   {input: annotated(partial, "{template: {spec: {containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}]}]}}}")},
		"a partial apply that is not named": {input: annotated("", "{replicas: 3}"), blocks: true},
		"a wrong value in a partial apply":  {input: annotated(partial, "{replicas: -3}"), blocks: true},
		"a test hook":                       {input: hook("helm.sh/hook: 'test, post-rollback'")},
		"a skipped hook":                    {input: hook("argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-install")},
		"a test hook that also installs":    {input: hook("helm.sh/hook: 'test,post-install'"), blocks: true},
		"what client-side apply takes":      {input: twoPorts},
		"the same, applied server-side":     {input: strings.Replace(twoPorts, "metadata:\n", "metadata:\n  annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}\n", 1), blocks: true},
	} {
		t.Run(name, func(t *testing.T) {
			elsewhere, inArgoCD := normalize(t, onVersion("1.36"), c.input), normalizeFor(t, Host{InArgoCD: true}, onVersion("1.36"), c.input)
			if !strings.Contains(elsewhere.String(), "  error ") || (!c.blocks && !strings.Contains(elsewhere.records[0].WayOut, "Inside Argo CD")) {
				t.Errorf("outside Argo CD:\n%s", elsewhere)
			}
			if strings.Contains(inArgoCD.String(), "  error ") != c.blocks || len(inArgoCD.records) != len(elsewhere.records) {
				t.Errorf("inside Argo CD:\n%s", inArgoCD)
			}
		})
	}
}

func TestAnnotate(t *testing.T) {
	on := config.Config{Annotate: config.On}
	unquoted := document("v1", "ConfigMap", "c", "data: {a: 1}")
	crowded := document("v1", "ConfigMap", "c", "  annotations: {a: "+strings.Repeat("x", 256<<10-30)+"}", "data: {a: 1}")
	runCases(t, "repair/quote,server/validation,argocd/large-objects", []ruleCase{
		{
			name: "warnings are written", settings: on, input: unquoted, want: []string{"warning replace", "info add ... preadmit/annotate"},
			edits: []string{"1}", `"1"}`, "name: c\n", "name: c\n  annotations:\n    preadmit.dev/warnings: \"warning: data.a: quoted the value, since a string is required here [repair/quote]\"\n"},
		},
		{name: "an object with none is left alone", settings: on, input: document("v1", "ConfigMap", "c")},
		{name: "a source is left alone", settings: on, host: Host{SavesSources: true}, input: unquoted, want: []string{"warning replace"}, edits: []string{"1}", `"1"}`}},
		{name: "a glob does not turn it on", settings: config.Config{Enable: []string{"*"}}, input: unquoted, want: []string{"warning replace"}, edits: []string{"1}", `"1"}`}},
		{name: "no annotation is added past the limit", settings: on, input: crowded, want: []string{"warning replace", "warning ... no room"}, edits: []string{"1}", `"1"}`}},
	})
}
