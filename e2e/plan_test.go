package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestPlanGivesWhatARealArgoCDGave(t *testing.T) {
	testenv.Program(t, "helm")
	dir, out := t.TempDir(), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testenv.Shared(t, "cases", "gitops", "repo"))); err != nil {
		t.Fatal(err)
	}
	call{args: []string{"plan", "root.yaml", "--out", out, "--disable", "*", "--repo", "https://git.example.com/shop/deploy.git=."}, dir: dir}.succeed(t)
	byRef := func(path string) map[finding.Ref]map[string]any {
		values := map[finding.Ref]map[string]any{}
		for _, o := range objectsIn(t, textOf(t, path)) {
			values[o.Ref()] = o.Value()
		}
		return values
	}
	want := testenv.Glob(t, filepath.Join(testenv.Shared(t, "cases", "gitops", "want"), "*"))
	if got, _ := os.ReadDir(out); len(got) != len(want) {
		t.Errorf("%d apps, and not %d", len(got), len(want))
	}
	for _, path := range want {
		if got := byRef(filepath.Join(out, filepath.Base(path))); !reflect.DeepEqual(got, byRef(path)) {
			t.Errorf("%s differs: %v", filepath.Base(path), got)
		}
	}
}

const (
	widgetCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Cluster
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
              size: {type: integer}
              parts: {type: array, items: {type: object, properties: {shape: {type: string, default: round}}}}
`
	widget = "---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"

	teamProject = `---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: team, namespace: argocd}
spec:
  sourceRepos: ["https://git.example.com/*"]
  destinations: [{server: "https://kubernetes.default.svc", namespace: web}]
`
	europe = `---
apiVersion: v1
kind: Secret
metadata: {name: europe, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, tier: prod}}
stringData: {name: europe, server: "https://europe.example.com"}
`
)

func applicationSet(name, generator, appName, destination string) string {
	return `---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: ` + name + `, namespace: argocd}
spec:
  generators: [` + generator + `]
  template:
    metadata: {name: "` + appName + `"}
    spec:
      project: default
      source: {repoURL: "` + repoURL + `", path: web}
      destination: ` + destination + "\n"
}

func TestPlanVerdicts(t *testing.T) {
	web, ofTeam := application("web", "web"), []string{"project: default", "project: team"}
	for name, c := range map[string]struct {
		files testenv.Tree
		flags string
		code  int
		shows []string
	}{
		"a cycle ends":         {testenv.Tree{"apps/a.yaml": web + parent("root", "apps") + parent("again", "apps")}, "", 0, []string{"judged 3 apps"}},
		"a missing path":       {testenv.Tree{"apps/a.yaml": web + application("gone", "gone")}, "", 1, []string{`apps/a.yaml:15: error: the source's path "gone"`, "judged 2 apps", "not rendered, for the errors above: gone"}},
		"a path that leaves":   {testenv.Tree{"apps/a.yaml": application("web", "../..")}, "", 1, []string{"leads outside the repository"}},
		"a link that leaves":   {testenv.Tree{"apps/a.yaml": application("web", "link"), "link": "-> /etc"}, "", 1, []string{"leads outside the repository"}},
		"a mistyped source":    {testenv.Tree{"apps/a.yaml": application("web", "web, targetRevision: 1.5")}, "", 1, []string{"targetRevision: a number is the wrong type"}},
		"a misspelled option":  {testenv.Tree{"apps/a.yaml": application("web", "web, directory: {recursive: true}")}, "", 0, []string{"apps/a.yaml:7: warning: Application argocd/web: spec.source.directory.recursive"}},
		"a misspelled version": {testenv.Tree{"apps/a.yaml": application("web", "web", "v1alpha1", "v1")}, "", 1, []string{"apps/a.yaml:2: error: this is neither an Application"}},
		"a broken sibling":     {testenv.Tree{"apps/a.yaml": web, "apps/b.yaml": "apiVersion: v1\nkind: [\nmetadata:"}, "", 1, []string{"apps/b.yaml:", "judged 1 app"}},
		"another plugin":       {testenv.Tree{"apps/a.yaml": application("web", "web, plugin: {name: cue}")}, "", 1, []string{`it needs the plugin "cue"`}},
		"a skipped app":        {testenv.Tree{"apps/a.yaml": application("web", "web, plugin: {name: cue}")}, "--skip-app w*", 0, []string{"not judged: web: skipApps names it"}},
		"the preadmit plugin": {testenv.Tree{
			"apps/a.yaml":    application("web", "web, plugin: {name: preadmit, parameters: [{name: recurse, string: 'true'}]}"),
			"web/sub/b.yaml": object("ConfigMap", "b", "date: {}"),
		}, "", 1, []string{"web/sub/b.yaml:5: error: ConfigMap web/b: date: unknown field"}},
		"another app's CRD": {testenv.Tree{"apps/a.yaml": web + application("crds", "crds"), "crds/a.yaml": widgetCRD, "web/w.yaml": widget + "spec: {sise: 1}"},
			"", 1, []string{`web/w.yaml:5: error: Widget w: spec.sise: unknown field; did you mean "size"? (in web)`}},
		"another cluster's CRD": {testenv.Tree{"apps/a.yaml": europe + web + application("crds", "crds", "in-cluster", "europe"), "crds/a.yaml": widgetCRD, "web/w.yaml": widget + "spec: {sise: 1}"},
			"", 0, []string{"on 2 clusters"}},
		"another app's Namespace": {testenv.Tree{
			"apps/a.yaml": web + application("guards", "guards"), "guards/a.yaml": object("Namespace", "web, labels: {pod-security.kubernetes.io/enforce: baseline}", ""),
			"web/p.yaml": object("Pod", "p", "spec: {hostPID: true, containers: [{name: a, image: a}]}"),
		}, "", 1, []string{"web/p.yaml:5: error: Pod web/p: spec.hostPID", "[admission/pod-security]"}},
		"a managed Namespace": {testenv.Tree{
			"apps/a.yaml": web + "  syncPolicy: {syncOptions: [CreateNamespace=true], managedNamespaceMetadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}",
			"web/p.yaml":  object("Pod", "p", "spec: {hostPID: true, containers: [{name: a, image: a}]}"),
		}, "", 1, []string{"[admission/pod-security]"}},
		"another app's Secret": {testenv.Tree{
			"apps/a.yaml": web + application("keys", "keys", "namespace: keys", "namespace: web"), "keys/a.yaml": object("Secret", "login", "stringData: {user: a}"),
			"web/p.yaml": object("Pod", "p", "spec: {containers: [{name: a, image: a, env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: usr}}}]}]}"),
		}, "", 0, []string{"(in web) [references/missing-key]"}},
		"an unknown destination":    {testenv.Tree{"apps/a.yaml": europe + application("web", "web", "in-cluster", "eruope")}, "", 1, []string{`did you mean "europe"? (in web) [argocd/destination]`}},
		"an undeclared destination": {testenv.Tree{"apps/a.yaml": application("web", "web", "in-cluster", "europe")}, "--fail-on warning", 0, []string{`no cluster is declared as "europe"`}},
		"a permitted app":           {testenv.Tree{"apps/a.yaml": teamProject + application("web", "web", ofTeam...)}, "", 0, []string{"0 errors, 0 warnings"}},
		"a forbidden namespace":     {testenv.Tree{"apps/a.yaml": teamProject + application("db", "web", ofTeam...)}, "", 1, []string{`apps/a.yaml:15: error: Application argocd/db: spec.destination: the project "team" does not permit`}},
		"a forbidden kind":          {testenv.Tree{"apps/a.yaml": teamProject + application("web", "web", ofTeam...), "web/n.yaml": object("Namespace", "web", "")}, "", 1, []string{"web/n.yaml:2: error", "cluster-scoped kind Namespace"}},
		"one object in two apps":    {testenv.Tree{"apps/a.yaml": web + application("twin", "web", "namespace: twin", "namespace: web")}, "", 0, []string{"it is also deployed by twin (in web)"}},
		"two apps with one name":    {testenv.Tree{"apps/a.yaml": web, "apps/b.yaml": application("web", "web", "namespace: web", "namespace: other")}, "", 1, []string{"[argocd/duplicate-app]"}},
		"a misspelled sync option":  {testenv.Tree{"apps/a.yaml": web + "  syncPolicy: {syncOptions: [ServerSideApply=True]}"}, "", 0, []string{`apps/a.yaml:9: warning`, `did you mean "ServerSideApply=true"?`, "1 warning"}},
		"a live generator":          {testenv.Tree{"apps/a.yaml": applicationSet("previews", "{pullRequest: {}}", "pr-{{number}}", "{name: in-cluster}")}, "--fail-on warning", 0, []string{"not judged: the ApplicationSet previews at apps/a.yaml:6"}},
		"an invalid generated name": {testenv.Tree{"apps/a.yaml": applicationSet("set", "{list: {elements: [{n: ../A}]}}", "{{n}}", "{name: in-cluster}")}, "", 1, []string{"apps/a.yaml:8: error", "is not a valid name"}},
		"no namespace":              {testenv.Tree{"apps/a.yaml": application("web", "web", ", namespace: web}", "}")}, "", 1, []string{"web/a.yaml:2: error", "[argocd/missing-namespace]"}},
		"an invalid namespace":      {testenv.Tree{"apps/a.yaml": application("web", "web", "namespace: web", "namespace: Web_Prod")}, "", 1, []string{`"Web_Prod", which is not a valid name`}},
		"no project":                {testenv.Tree{"apps/a.yaml": application("web", "web", "  project: default\n", "")}, "", 1, []string{"with no project"}},
		"a set that yields nothing": {testenv.Tree{"apps/a.yaml": applicationSet("set", "{list: {elements: []}}", "a", "{name: in-cluster}")}, "--fail-on warning", 0, []string{"its generators match nothing"}},
		"an excluded kind": {testenv.Tree{
			"apps/a.yaml": web + object("ConfigMap", "argocd-cm", "data: {resource.exclusions: '[{kinds: [Endpoints]}]'}"), "web/e.yaml": object("Endpoints", "e", "subsets: [{addresses: [{ip: bad}]}]"),
		}, "", 0, []string{"passed on, since Argo CD is set to leave this kind alone", "[argocd/excluded-object]"}},
		"a submodule that is not checked out": {testenv.Tree{
			"apps/a.yaml": application("web", "vendor"), ".gitmodules": "[submodule \"v\"]\npath = vendor\nurl = ../v.git", "vendor/": "",
		}, "", 2, []string{`the submodule "vendor" is not checked out`}},
		"a gap in JUnit":                {testenv.Tree{"apps/a.yaml": web}, "--skip-app web --output junit", 0, []string{`<skipped message="web: skipApps names it"`}},
		"a JSON file that is no object": {testenv.Tree{"apps/a.yaml": web, "web/b.json": `{"version": 1}`}, "", 1, []string{"web/b.json", "Argo CD fails on a JSON file"}},
		"the same under the plugin":     {testenv.Tree{"apps/a.yaml": application("web", "web, plugin: {name: preadmit}"), "web/b.json": `{"version": 1}`}, "", 0, nil},
		"a null from Jsonnet":           {testenv.Tree{"apps/a.yaml": web, "web/b.jsonnet": "[if false then {}]"}, "", 0, []string{"judged 2 apps"}},
		"Helm 2":                        {testenv.Tree{"apps/a.yaml": application("web", "web, helm: {version: v2}")}, "", 1, []string{`no Helm "v2"`}},
		"a cluster with no annotations": {testenv.Tree{"apps/a.yaml": europe + applicationSet("set", "{clusters: {selector: {matchLabels: {tier: prod}}}}", "{{ index .metadata.annotations `a` | default `web` }}",
			"{name: europe, namespace: web}") + "  goTemplate: true"}, "", 0, []string{"judged 2 apps"}},
		"a mistyped patch": {testenv.Tree{"apps/a.yaml": applicationSet("set", "{list: {elements: [{a: b}]}}", "web", "{name: in-cluster, namespace: web}") +
			"  goTemplate: true\n  templatePatch: 'spec: {syncPolicy: {automated: {prune: \"true\"}}}'"}, "", 1, []string{"does not fit an Application"}},
		"no app that matches": {testenv.Tree{"apps/a.yaml": web}, "--app shop", 2, []string{"no Application matches shop"}},
		"another app's error": {testenv.Tree{"apps/a.yaml": web + application("gone", "gone")}, "--app web", 0, []string{"1 app outside --app"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := testenv.Tree{"root.yaml": parent("root", "apps"), "web/a.yaml": object("ConfigMap", "a", "")}
			maps.Copy(files, c.files)
			newCheckout(t, files).run("plan root.yaml --offline "+c.flags).shows(t, c.code, c.shows...)
		})
	}
}

func TestPlanLimitsDepth(t *testing.T) {
	files := testenv.Tree{}
	for i := range 30 {
		files["level"+strconv.Itoa(i)+"/next.yaml"] = parent("app"+strconv.Itoa(i), "level"+strconv.Itoa(i+1))
	}
	newCheckout(t, files).run("plan level0/next.yaml").shows(t, 1, "nest more than 20 deep", "judged 20 apps")
}

func TestPlanFindsEnvironments(t *testing.T) {
	files := testenv.Tree{"web/a.yaml": object("ConfigMap", "a", ""), "shared.yaml": application("crds", "web")}
	for _, name := range []string{"blue", "green"} {
		files["clusters/"+name+"/root.yaml"] = parent("root", "clusters/"+name+"/apps")
		files["clusters/"+name+"/apps/web.yaml"] = application("web", "web")
	}
	c := newCheckout(t, files)
	c.hasApps("plan", "blue/crds blue/root blue/web green/crds green/root green/web")
	c.run("plan").shows(t, 0, "0 errors, 0 warnings")
	c.hasApps("plan --environment green --app w*", "green/web")
	c.hasApps("plan --app green/w*", "green/web")
	c.hasApps("plan clusters/blue", "root web")
	c.run("plan --environment gren").shows(t, 2, `did you mean "green"?`)
	c.run("plan web").shows(t, 2, "found no Application")
}

func TestFoldersOfClustersAreEnvironments(t *testing.T) {
	files := testenv.Tree{"web/a.yaml": object("ConfigMap", "a", "")}
	for _, name := range []string{"eu", "us"} {
		files["clusters/"+name+"/web.yaml"] = application("web", "web", "namespace: web", "namespace: web-"+name)
	}
	newCheckout(t, files).hasApps("plan", "eu/web us/web")
}

func TestPlanTakesEnvironmentsFromTheConfig(t *testing.T) {
	c := newCheckout(t, testenv.Tree{
		"web/a.yaml": object("ConfigMap", "a", ""),
		"sets.yaml": applicationSet("fleet", "{clusters: {selector: {matchLabels: {tier: prod}}}}", "web-{{name}}", `{server: "{{server}}", namespace: web}`) +
			applicationSet("previews", "{pullRequest: {}}", "pr-{{number}}", `{name: in-cluster, namespace: "pr-{{number}}"}`),
		"clusters.yaml": europe,
		".preadmit.yaml": `environments:
  dev: {roots: [sets.yaml], generators: {pullRequest: [{number: "7"}]}}
  prod: {roots: [sets.yaml, clusters.yaml], clusters: {asia: {labels: {tier: prod}}}}
`,
	})
	c.hasApps("plan", "dev/pr-7 prod/web-asia prod/web-europe")
	c.run("plan --out out").shows(t, 0, "no cluster is declared", "0 errors, 0 warnings")
	expectParts(t, textOf(t, c.dir, "out", "dev", "pr-7.yaml"), "namespace: pr-7")
}

func TestPlanWritesOnlySoundAppsAndAsThePluginWould(t *testing.T) {
	const written = "# A comment stays.\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {parts: [{}]}\n"
	c := newCheckout(t, testenv.Tree{
		"root.yaml":   application("web", "web") + application("crds", "crds") + application("bad", "bad") + application("gone", "gone"),
		"crds/a.yaml": widgetCRD, "web/w.yaml": written, "bad/a.yaml": object("ConfigMap", "a", "date: {}"),
	})
	c.run("plan --out out").shows(t, 1)
	files := testenv.Glob(t, filepath.Join(c.dir, "out", "*"))
	if len(files) != 2 || textOf(t, c.dir, "out", "web.yaml") != written {
		t.Errorf("wrote %v, and for web:\n%s", files, textOf(t, c.dir, "out", "web.yaml"))
	}
}

func TestPlanGivesChartsTheAPIsAndBuildOptionsOfOtherApps(t *testing.T) {
	testenv.Program(t, "helm")
	asks := `{{ if .Capabilities.APIVersions.Has .Values.api }}` + object("ConfigMap", "seen", "") + `{{ end }}` +
		`{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}` + object("ConfigMap", "built-in", "") + `{{ end }}`
	c := newCheckout(t, testenv.Tree{
		"root.yaml":        application("chart", "chart") + application("inflated", "inflated") + parent("late", "late"),
		"late/a.yaml":      application("crds", "crds") + object("ConfigMap", "argocd-cm", "data: {kustomize.buildOptions: --enable-helm --load-restrictor LoadRestrictionsNone}"),
		"crds/a.yaml":      widgetCRD,
		"chart/Chart.yaml": chartFile("chart"), "chart/values.yaml": "api: example.com/v1/Widget", "chart/templates/a.yaml": asks,
		"inflated/kustomization.yaml": "helmGlobals: {chartHome: ..}\nhelmCharts: [{name: chart, releaseName: r}]",
	})
	c.run("plan root.yaml --out out").shows(t, 0)
	for _, name := range []string{"chart.yaml", "inflated.yaml"} {
		expectParts(t, textOf(t, c.dir, "out", name), "name: seen", "name: built-in")
	}
}

func TestARootIsTakenOverByTheAppThatRendersIt(t *testing.T) {
	c := newCheckout(t, testenv.Tree{
		"root.yaml":  parent("root", "old"),
		"old/a.yaml": parent("root", "new"),
		"new/a.yaml": parent("root", "new") + application("web", "web"),
		"web/a.yaml": object("ConfigMap", "a", ""),
	})
	c.hasApps("plan root.yaml", "root web")
	if got := c.run("plan root.yaml"); strings.Contains(got.stdout, "duplicate-app") {
		t.Error(got.stdout)
	}
}

func TestNoAppReadsTheCheckoutsCredentials(t *testing.T) {
	testenv.Program(t, "helm")
	c := newCheckout(t, testenv.Tree{
		"root.yaml":  application("top", ".") + application("parameter", "., helm: {fileParameters: [{name: a, path: /.git/config}]}"),
		"Chart.yaml": chartFile("top"), "templates/a.yaml": object("ConfigMap", "a", `data: {a: {{ .Files.Get ".git/config" | quote }} }`),
	})
	c.run("plan root.yaml --out out").shows(t, 1, "Git's own config", "judged 1 app")
	expectParts(t, textOf(t, c.dir, "out", "top.yaml"), `a: ""`)
}
