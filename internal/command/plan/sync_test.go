package plan

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	. "github.com/preadmit/preadmit/internal/deploy/argocd/argocdtest"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/testenv"
)

// syncCase is a change to the app web. The outcomes are model-labelled, from Argo CD's source and from recorded syncs of 3.4.3.
type syncCase struct {
	// root and app are the Application with what stands beside it, and its objects. Each has the base, and then any change.
	root, app []string
	outcome   report.SyncOutcome
	// want has the errors and warnings that are new, and the objects that go or are left.
	want []string
}

func runSyncCases(t *testing.T, cases map[string]syncCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			release := func(n string) string { return Object("ConfigMap", "release", "data: {number: r"+n+"}") }
			result := planOf(t,
				testenv.Tree{"root.yaml": c.root[0], "web/a.yaml": c.app[0] + release("1")},
				testenv.Tree{"root.yaml": c.root[len(c.root)-1], "web/a.yaml": c.app[len(c.app)-1] + release("2")})
			got := slices.DeleteFunc(summarize(result), func(line string) bool {
				word := strings.Fields(line)[1]
				return !strings.HasPrefix(line, "web: ") || word == "info" || word == "changed" || word == "created"
			})
			for i := range got {
				got[i] = strings.TrimPrefix(got[i], "web: ")
			}
			if forecast := forecastOf(t, result); forecast.Outcome != c.outcome || !slices.Equal(got, c.want) {
				t.Errorf("got %s\n%q\nwant %s\n%q", forecast, got, c.outcome, c.want)
			}
		})
	}
}

func forecastOf(t *testing.T, r report.Report) report.Forecast {
	var text strings.Builder
	var parsed struct {
		Apps []struct{ Sync report.Forecast }
	}
	if err := report.JSON(&text, r); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(text.String()), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed.Apps[0].Sync
}

func of(revisions ...string) []string { return revisions }

// web returns the Application, which prunes by itself.
func web(options string, spec ...string) string {
	return Application("web", "web") + "  syncPolicy: {automated: {prune: true}, syncOptions: [" + options + "]}\n  " + strings.Join(spec, "\n  ") + "\n"
}

func with(options string) string {
	return `, annotations: {argocd.argoproj.io/sync-options: "` + options + `"}`
}

func document(apiVersion, kind, name, rest string) string {
	return strings.Replace(Object(kind, name, rest), "v1", apiVersion, 1)
}

func deployment(metadata, container string) string {
	return document("apps/v1", "Deployment", "a"+metadata, "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, "+
		"spec: {containers: [{name: main, image: main"+container+"}]}}}")
}

func job(metadata, spec string) string {
	return document("batch/v1", "Job", "a"+metadata, "spec: {"+spec+"template: {spec: {restartPolicy: Never, containers: [{name: main, image: main}]}}}")
}

func binding(role string) string {
	const group = "rbac.authorization.k8s.io"
	return document(group+"/v1", "RoleBinding", "a", "roleRef: {apiGroup: "+group+", kind: ClusterRole, name: "+role+"}")
}

func secret(metadata, kind string) string { return Object("Secret", "a"+metadata, "type: "+kind) }

func settings(name, data string) string {
	return Object("ConfigMap", name+", namespace: argocd", "data: {"+data+"}")
}

func installed(version string) string {
	return document("argoproj.io/v1beta1", "ArgoCD", "argocd", "spec: {version: "+version+"}")
}

func project(metadata, spec string) string {
	return document("argoproj.io/v1alpha1", "AppProject", metadata, `spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], `+spec+"}")
}

const (
	serverSide = "ServerSideApply=true"
	twoModes   = ", env: [{name: MODE, value: a}, {name: MODE, value: b}]"
	aClaim     = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
)

func TestTheDiff(t *testing.T) {
	typo := Object("ConfigMap", "a", "date: {}")
	ignoring := func(how string) string { return "ignoreDifferences: [{kind: Secret, " + how + "}]" }
	retyped := of(secret("", "Opaque"), secret("", "example.com/token"))
	bowl := func(properties, spec string) string {
		return crdOf("demo.example", "Bowl", "{type: object, properties: {size: {type: integer}"+properties+"}}") +
			document("demo.example/v1alpha1", "Bowl", "a", "spec: {size: 1"+spec+"}")
	}
	newField := of(bowl("", ""), bowl(", lid: {type: boolean}", ", lid: true"))
	diffsServerSide := web("") + settings("argocd-cmd-params-cm", `controller.diff.server.side: "true"`)
	runSyncCases(t, map[string]syncCase{
		"an old typo only drifts":          {of(web("")), of(typo), report.StaysOutOfSync, nil},
		"but stops the plugin":             {of(strings.Replace(web(""), "path:", "plugin: {name: preadmit}, path:", 1)), of("", typo), report.Fails, of("error server/unknown-fields a")},
		"it fails a server-side apply":     {of(web(""), web(serverSide)), of(typo), report.Fails, of("error server/unknown-fields a")},
		"and the diff before a replace":    {of(web(""), web(serverSide+", Replace=true")), of(typo), report.Fails, of("error server/unknown-fields a")},
		"a wrong letter case is not seen":  {of(web("")), of(Object("ConfigMap", "a", "Data: {}")), report.Syncs, nil},
		"nor is a typo beside a default":   {of(web("")), of(binding("view") + "subjects: [{kind: Group, name: a, group: b}]\n"), report.Syncs, nil},
		"a repeat that only the live has":  {of(web(""), web(serverSide)), of(deployment("", twoModes), deployment("", "")), report.Fails, of("error argocd/comparison a")},
		"a field with its own app's CRD":   {of(web(serverSide)), newField, report.Fails, of("error argocd/comparison a")},
		"the same, client-side":            {of(web("")), newField, report.Syncs, nil},
		"a dry run comes before force":     {of(diffsServerSide), of(retyped[0], secret(with("Force=true,Replace=true"), "a/b")), report.Fails, of("error argocd/comparison a", "recreated a")},
		"a default that cannot be dropped": {of(web(""), web(serverSide)), of(job("", ""), job("", "parallelism: 2, ")), report.StaysOutOfSync, of("warning argocd/drift a")},
		"the same, server-side all along":  {of(web(serverSide)), of(job("", ""), job("", "parallelism: 2, ")), report.Syncs, nil},
		"ignored, and still sent":          {of(web("", ignoring("jsonPointers: [/type]"))), retyped, report.Fails, of("error update/immutable-field a")},
		"ignored and respected":            {of(web("RespectIgnoreDifferences=true", ignoring("jqPathExpressions: [.type]"))), retyped, report.Syncs, nil},
		"another field is":                 {of(web("RespectIgnoreDifferences=true", ignoring("jqPathExpressions: [.data]"))), retyped, report.Fails, of("error update/immutable-field a")},
		"an expression that is not run":    {of(web("RespectIgnoreDifferences=true", ignoring(`jqPathExpressions: ['.["da" + "ta"]']`))), retyped, report.MayFail, of("warning update/immutable-field a")},
		"one that does not compile":        {of(web(""), web("", ignoring("jqPathExpressions: [.a b]"))), retyped[:1], report.Fails, of("error argocd/ignore-differences web")},
		"ignored and skipped":              {of(web("ApplyOutOfSyncOnly=true", ignoring("jsonPointers: [/type]"))), retyped, report.Syncs, of("warning update/immutable-field a")},
	})
}

func TestTheTasks(t *testing.T) {
	claim := of(Object("PersistentVolumeClaim", "a", aClaim))
	rebound := of(binding("view"), binding("edit"))
	hook := func(phase, policy string) string {
		return ", annotations: {argocd.argoproj.io/hook: " + phase + ", argocd.argoproj.io/hook-delete-policy: " + policy + "}"
	}
	forced := of(job(with("Force=true,Replace=true"), ""))
	runSyncCases(t, map[string]syncCase{
		"the live object's Force":           {of(web(""), web(serverSide)), of(secret(with("Force=true"), "Opaque"), secret("", "Opaque")), report.Fails, of("error argocd/unsendable a")},
		"a replace of what does not change": {of(web("Replace=true")), claim, report.Fails, of("error update/immutable-field a")},
		"unless it is skipped":              {of(web("Replace=true, ApplyOutOfSyncOnly=true")), claim, report.Syncs, nil},
		"a forced one":                      {of(web("")), forced, report.Syncs, of("recreated a")},
		"a forced one that is skipped":      {of(web("ApplyOutOfSyncOnly=true")), forced, report.Syncs, nil},
		"a binding's role":                  {of(web("")), rebound, report.Syncs, of("warning update/forced-recreation a", "recreated a")},
		"server-side, in any release":       {of(web(serverSide)), rebound, report.MayFail, of("warning update/forced-recreation a", "recreated a")},
		"server-side, in 3.5":               {of(web(serverSide) + installed("v3.5.1")), rebound, report.Fails, of("error update/immutable-field a")},
		"a hook over a live object":         {of(web("")), of(secret("", "Opaque"), secret(hook("PreSync", "HookSucceeded"), "a/b")), report.Fails, of("error update/immutable-field a", "recreated a")},
		"one that follows the prune":        {of(web("")), of(secret("", "Opaque"), secret(hook("PostSync", "HookFailed"), "a/b")), report.Syncs, of("recreated a")},
		"one that left nothing":             {of(web("")), of(secret(hook("PreSync", "HookSucceeded"), "Opaque"), secret("", "a/b")), report.Syncs, nil},
		"no live object mends a label":      {of(web("Validate=false")), of("", secret(", labels: {a: b c}", "Opaque")), report.Fails, of("error server/validation a")},
		"the last copy counts":              {of(web("")), of("", secret(", labels: {a: b c}", "Opaque")+secret("", "Opaque")), report.Syncs, of("warning server/validation a", "warning server/duplicate-object a")},
		"a kind that may be excluded":       {of(web("")), of("", Object("Endpoints", "a, labels: {a: b c}", "")), report.MayFail, of("warning server/validation a", "warning admission/server-warnings a", "warning argocd/excluded-object a")},
		"the plugin sees no option":         {of(strings.Replace(web("Validate=false"), "path:", "plugin: {name: preadmit}, path:", 1)), of("", Object("Service", "a", "spec: {}")), report.Fails, of("error server/validation a")},
		"a replaced generateName":           {of(web("Replace=true")), of("", strings.Replace(Object("ConfigMap", "a-", ""), "name", "generateName", 1)), report.StaysOutOfSync, of("warning argocd/unsendable a-")},
	})
}

func TestWhatIsPruned(t *testing.T) {
	gone := func(metadata string) []string { return of(secret(metadata, "Opaque"), "") }
	narrowed := func(spec string) string { return web("") + project("default", spec) }
	crd := of(strings.Replace(crdOf("demo.example", "Bowl", "{type: object}"), "annotations:", "labels: {app.kubernetes.io/instance: web}, annotations:", 1), "")
	runSyncCases(t, map[string]syncCase{
		"the app's option":           {of(web("Prune=false")), gone(""), report.StaysOutOfSync, of("left a")},
		"which 3.3 does not read":    {of(web("Prune=false") + installed("v3.3.0")), gone(""), report.Syncs, of("pruned a")},
		"hook: Skip":                 {of(web("")), of(gone("")[0], secret(", annotations: {argocd.argoproj.io/hook: Skip}", "Opaque")), report.Syncs, of("left a")},
		"a test hook":                {of(web("")), of(gone("")[0], secret(", annotations: {helm.sh/hook: test}", "Opaque")), report.Syncs, of("pruned a")},
		"an object with an owner":    {of(web("")), gone(", ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: b}]"), report.Syncs, of("left a")},
		"what the project forbids":   {of(narrowed(""), narrowed(`namespaceResourceBlacklist: [{group: "", kind: Secret}]`)), gone(""), report.Syncs, of("left a")},
		"a CRD":                      {of(web("")), crd, report.Syncs, of("left bowls.demo.example")},
		"one that its label betrays": {of(web("") + settings("argocd-cm", "application.resourceTrackingMethod: label")), crd, report.Syncs, of("warning argocd/data-loss bowls.demo.example", "pruned bowls.demo.example")},
	})
}

func TestWhatComesBeforeASync(t *testing.T) {
	inTeam := func(options string) string {
		return strings.Replace(web(options), "project: default", "project: team", 1)
	}
	team, none := project("team, labels: {tier: a}", ""), of("")
	role := of("", document("rbac.authorization.k8s.io/v1", "ClusterRole", "a", ""))
	global := func(tier string) string {
		return settings("argocd-cm", `globalProjects: "[{projectName: all, labelSelector: {matchLabels: {tier: `+tier+`}}}]"`) +
			project("all", `clusterResourceWhitelist: [{group: "*", kind: "*"}]`)
	}
	managed := func(level string) string {
		return strings.Replace(web("CreateNamespace=true"), "automated:", "managedNamespaceMetadata: {labels: {pod-security.kubernetes.io/enforce: "+level+"}}, automated:", 1)
	}
	privileged := of("", deployment("", ", securityContext: {privileged: true}"))
	runSyncCases(t, map[string]syncCase{
		"the project goes":             {of(inTeam("")+team, inTeam("")), none, report.Fails, of("error argocd/project web")},
		"a global project permits":     {of(inTeam("") + team + global("a")), role, report.Syncs, nil},
		"one selects another":          {of(inTeam("") + team + global("b")), role, report.Fails, of("error argocd/forbidden-object a")},
		"a namespace that may exist":   {of(inTeam("")+team, inTeam("CreateNamespace=true")+team), none, report.MayFail, of("warning argocd/forbidden-object web")},
		"one that the base has made":   {of(web("CreateNamespace=true"), inTeam("CreateNamespace=true")+team), none, report.Syncs, nil},
		"its labels bear on Pods":      {of(managed("baseline")), privileged, report.Syncs, of("error admission/pod-security a")},
		"and may let them in":          {of(managed("privileged")), privileged, report.Syncs, nil},
		"in-cluster is turned off":     {of(web(""), web("")+settings("argocd-cm", `cluster.inClusterEnabled: "false"`)), none, report.Fails, of("error argocd/destination web")},
		"impersonation has no account": {of(inTeam("")+team, inTeam("")+team+settings("argocd-cm", `application.sync.impersonation.enabled: "true"`)), none, report.Fails, of("error argocd/project web")},
		"another Argo CD's settings":   {of(web("") + Object("ConfigMap", "argocd-cm, namespace: other", `data: {resource.exclusions: "[{kinds: [Secret]}]"}`)), of("", secret("", "Opaque")), report.Syncs, nil},
	})
}

func TestRootsAreFoundInAnySpelling(t *testing.T) {
	for _, kind := range []string{`"kind":"AppProject"`, `'kind' : 'AppProject'`, "kind: !!str AppProject", "kind: # Ours.\n  AppProject"} {
		strict := "{apiVersion: argoproj.io/v1alpha1, metadata: {name: default}, spec: {sourceRepos: [https://example.com/other]}, " + kind + "}"
		files := testenv.Tree{
			"root.yaml":    strings.Replace(web(""), "kind: Application", "kind: >-\n  Application", 1),
			"project.yaml": strict, "web/a.yaml": secret("", "Opaque"),
		}
		if got := summarize(planOf(t, files, nil)); !slices.Equal(got, of("web: error argocd/project web")) {
			t.Errorf("%s: got %q", kind, got)
		}
	}
}
