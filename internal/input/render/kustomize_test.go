package render

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/testenv"
)

var overlay = tree{
	"base/kustomization.yaml": "resources: [pod.yaml, namespace.yaml]\nconfigMapGenerator: [{name: settings, files: [kustomization.yaml]}]\n",
	"base/namespace.yaml":     "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
	"base/pod.yaml": `apiVersion: v1
kind: Pod
metadata: {name: web, labels: &labels {app: web}, annotations: *labels}
spec:
  containers: [{name: a, image: "nginx:1"}, {name: b, image: "redis:6"}, {name: c, image: "localhost:5000/job:1"}]
  volumes: [{name: v, configMap: {name: settings}}]
`,
	"app/kustomization.yaml": "resources: [../base]\nnamePrefix: old-\nimages: [{name: nginx, newName: mirror/nginx}, {name: redis, newName: valkey, newTag: '8'}]\n",
}

func with(base, more tree) tree {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

func TestKustomizationEqualsKustomizeBuild(t *testing.T) {
	skipIfShort(t)
	binary := testenv.Program(t, "kustomize")
	dir := filepath.Join(overlay.Write(t), "app")
	got := rendered(t, dir, Options{})
	if want := runIn(t, dir, binary, "build"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	images := []string{"nginx:2", "redis=*:9", "localhost:5000/job=other/job@sha256:abc"}
	got = rendered(t, dir, Options{Kustomize: kustomize.Options{NamePrefix: "new-", NameSuffix: "-x", Namespace: "prod", Images: images}})
	for _, edit := range [][]string{{"nameprefix", "new-"}, {"namesuffix", "--", "-x"}, {"namespace", "prod"}, append([]string{"image"}, images...)} {
		runIn(t, dir, binary, append([]string{"edit", "set"}, edit...)...)
	}
	if want := runIn(t, dir, binary, "build"); got != want {
		t.Errorf("with overrides, got:\n%s\nwant:\n%s", got, want)
	}
	_ = refused(t, dir, Options{Kustomize: kustomize.Options{Images: []string{"nginx"}}}, "changes nothing")
}

func TestAddedFieldsEqualKustomizeEdit(t *testing.T) {
	skipIfShort(t)
	binary := testenv.Program(t, "kustomize")
	files := tree{
		"kustomization.yaml":           "resources: [web.yaml]\ncommonLabels: {a: old}\nlabels: [{pairs: {b: old}}]\ncommonAnnotations: {c: old}\nreplicas: [{name: web, count: 2}]\ncomponents: [parts/one]\n",
		"web.yaml":                     "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n",
		"parts/one/kustomization.yaml": "kind: Component\nnameSuffix: -one\n", "parts/two/kustomization.yaml": "kind: Component\nnameSuffix: -two\n",
	}
	pairs := map[string]string{"a": "new", "b": `"quoted"`, "c": "x:y"}
	const arguments = ` a:new b:"quoted" c:x:y`
	for edit, options := range map[string]kustomize.Options{
		"set replicas web=0":                                           {Replicas: []string{"web=0"}},
		"add label --force" + arguments:                                {CommonLabels: pairs, ForceCommonLabels: true},
		"add label --force --without-selector" + arguments:             {CommonLabels: pairs, ForceCommonLabels: true, LabelWithoutSelector: true},
		"add label --without-selector --include-templates" + arguments: {CommonLabels: pairs, LabelWithoutSelector: true, LabelIncludeTemplates: true},
		"add annotation --force" + arguments:                           {CommonAnnotations: pairs, ForceCommonAnnotations: true},
		"add component parts/*":                                        {Components: []string{"parts/*"}},
		"add component parts/two":                                      {Components: []string{"gone", "parts/two"}, IgnoreMissingComponents: true},
		`add patch --kind Deployment --patch [{"op":"add","path":"/spec","value":{}}]`: {
			Patches: []string{`{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec", "value": {}}]'}`},
		},
	} {
		dir := files.Write(t)
		got := rendered(t, dir, Options{Kustomize: options})
		runIn(t, dir, binary, strings.Fields("edit "+edit)...)
		if want := runIn(t, dir, binary, "build"); got != want {
			t.Errorf("%s: got:\n%s\nwant:\n%s", edit, got, want)
		}
	}
	dir := files.Write(t)
	for want, options := range map[string]kustomize.Options{
		`the label "a" already`:      {CommonLabels: pairs},
		`the label "b" already`:      {CommonLabels: pairs, LabelWithoutSelector: true},
		`the annotation "c" already`: {CommonAnnotations: pairs},
		"needs labelWithoutSelector": {CommonLabels: pairs, LabelIncludeTemplates: true},
		"is not NAME=NUMBER":         {Replicas: []string{"web=many"}},
		"patch 1 is not an entry":    {Patches: []string{"paht: a.yaml"}},
		"file:// URL":                {Components: []string{"file:///srv/repo"}},
	} {
		_ = refused(t, dir, Options{Root: paths.Root(dir), Kustomize: options}, want)
	}
}

func TestKustomizesWarningsBecomeNotes(t *testing.T) {
	dir := tree{"kustomization.yaml": "resources: [a.yaml]\ncommonLabels: {a: b}\n", "a.yaml": configMap("a")}.Write(t)
	t.Chdir(dir)
	printed, err := os.Create("stderr")
	if err != nil {
		t.Fatal(err)
	}
	defer printed.Close()
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = printed
	result, err := Render(t.Context(), ".", Options{})
	want := finding.Note{Kind: finding.Deprecated, File: "kustomization.yaml", Message: "'commonLabels' is deprecated. Please use 'labels' instead."}
	text, _ := os.ReadFile("stderr")
	if err != nil || len(text) > 0 || os.Stderr != printed || !slices.Equal(result.Notes, []finding.Note{want}) {
		t.Errorf("got %v, %v, and on standard error %q", result.Notes, err, text)
	}
}

func TestKustomizationInflatesCharts(t *testing.T) {
	withEachHelm(t, func(t *testing.T) {
		dir := tree{
			"kustomization.yaml":    "helmCharts: [{name: app, releaseName: web, valuesInline: {a: b}}]\n",
			"charts/app/Chart.yaml": chartYAML, "charts/app/values.yaml": "{}",
			"charts/app/templates/a.yaml": configMap("{{ .Values.a }}-{{ .Capabilities.KubeVersion }}") + `{{ if eq .Capabilities.KubeVersion.Minor "31" }}{{ fail "too old" }}{{ end }}`,
		}.Write(t)
		options := Options{Root: paths.Root(dir), KubeVersion: "1.33.2", Kustomize: kustomize.Options{EnableHelm: true}}
		wantAll(t, rendered(t, dir, options), "name: b-v1.33.2")
		options.KubeVersion = "1.31.0"
		if err := refused(t, dir, options, "helmCharts: execution error"); !strings.HasSuffix(err.Error(), "too old") {
			t.Error(err)
		}
		_ = refused(t, dir, Options{}, "needs --enable-helm")
	})
}

func TestRemoteBaseIsClonedUnderARoot(t *testing.T) {
	remote := overlay.Write(t)
	git := testenv.Program(t, "git")
	runIn(t, remote, git, "init")
	runIn(t, remote, git, "add", ".")
	runIn(t, remote, git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "base")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url.file://"+remote+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "ssh://localhost/team/repo")
	dir := tree{"kustomization.yaml": "resources: ['ssh://localhost/team/repo//app']"}.Write(t)
	wantAll(t, rendered(t, dir, Options{Root: paths.Root(dir)}), "name: old-web")
}

func preadmitConfig(name string) string {
	return "apiVersion: preadmit.dev/v1\nkind: Preadmit\nmetadata:\n  name: " + name + "\n  annotations: {config.kubernetes.io/function: 'exec: {path: ./missing}'}\n"
}

func TestPreadmitTransformersAreHandedOverInsteadOfRun(t *testing.T) {
	dir := tree{
		"app/kustomization.yaml":    fmt.Sprintf("resources: [../base]\ncomponents: [../part]\ntransformers: [%q]\n", preadmitConfig("third")),
		"base/kustomization.yaml":   "resources: [a.yaml]\ntransformers: [both.yaml]\n",
		"base/a.yaml":               configMap("a"),
		"base/both.yaml":            preadmitConfig("second") + "---\napiVersion: builtin\nkind: PrefixTransformer\nmetadata: {name: p}\nprefix: p-\nfieldSpecs: [{path: metadata/name}]\n",
		"part/kustomization.yaml":   "kind: Component\ntransformers: [../shared]\n",
		"shared/kustomization.yaml": "resources: [config.yaml]\n",
		"shared/config.yaml":        configMap("first") + "  annotations: {config.kubernetes.io/function: 'container: {image: \"example.com/preadmit:v1\"}'}\n",
	}.Write(t)
	var names []string
	result, err := Render(t.Context(), filepath.Join(dir, "app"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, transformer := range result.Transformers {
		names = append(names, strings.Fields(string(transformer.Config.Data))[6])
	}
	if got := string(result.Sources[0].Data); got != configMap("p-a") || !slices.Equal(names, []string{"first", "second", "third"}) {
		t.Errorf("got %v and:\n%s", names, got)
	}
}

func aliasBomb() string {
	bomb := configMap("bomb") + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return bomb
}

func TestInflatedChartsKeepToTheLimits(t *testing.T) {
	needsHelm(t)
	chart := tree{"kustomization.yaml": "helmCharts: [{name: app, releaseName: a, includeCRDs: true}]", "charts/app/Chart.yaml": chartYAML, "charts/app/values.yaml": "{}"}
	for want, files := range map[string]tree{
		"helmCharts: the aliases expand":  {"charts/app/crds/a.yaml": aliasBomb()},
		"helmCharts: the input is larger": {"charts/app/templates/a.yaml": configMap("a") + `# {{ repeat 9000 "x" }}`},
	} {
		if err := refused(t, with(chart, files).Write(t), Options{MaxSize: 8000, Kustomize: kustomize.Options{EnableHelm: true}}, want); !isInputError(err) {
			t.Error(err)
		}
	}
	t.Setenv("PATH", t.TempDir())
	useHelmProgram(t)
	if err := refused(t, chart.Write(t), Options{Kustomize: kustomize.Options{EnableHelm: true}}, "needs the helm program"); isInputError(err) {
		t.Error(err)
	}
}

func TestKustomizationFaults(t *testing.T) {
	bomb := aliasBomb()
	function := func(runtime string) string {
		return "apiVersion: example.com/v1\nkind: Other\nmetadata:\n  name: o\n  annotations: {config.kubernetes.io/function: '" + runtime + "'}\n"
	}
	generator := "apiVersion: builtin\nkind: HelmChartInflationGenerator\nmetadata: {name: g}\nname: app\nconfigHome: home\n"
	for name, test := range map[string]struct{ kustomization, file, want string }{
		"an exec function":         {"transformers: [a.yaml]", function("exec: {path: ./run}"), `a.yaml: the plugin "Other" is a program`},
		"a container function":     {"generators: [a.yaml]", function("container: {image: other}"), `"Other" is a program`},
		"a legacy plugin":          {"generators: [a.yaml]", "apiVersion: example.com/v1\nkind: Old\nmetadata: {name: o}", `"Old" is a program`},
		"preadmit as a generator":  {"generators: [a.yaml]", preadmitConfig("p"), "under transformers"},
		"an alias bomb":            {"resources: [a.yaml]", bomb, "a.yaml: the aliases expand"},
		"a bomb in a patch":        {fmt.Sprintf("patches: [{patch: %q}]", bomb), "", "the aliases expand"},
		"an alias cycle":           {"resources: [a.yaml]", configMap("a") + "data: &a {b: *a}", "contains itself"},
		"deep nesting":             {"resources: [a.yaml]", configMap("a") + "data: " + strings.Repeat("[", 2000) + strings.Repeat("]", 2000), "nests more than"},
		"a large file":             {"resources: [a.yaml]", strings.Repeat("#", 1<<20+1), "a.yaml: the input is larger"},
		"a misspelled field":       {"resource: [a.yaml]", "", `kustomization.yaml: invalid Kustomization: json: unknown field "resource"`},
		"a missing file":           {"resources: [gone.yaml]", "", "gone.yaml"},
		"a missing file in a base": {"resources: [../common]", "", "kustomize: in ../common: "},
		"a base outside":           {"resources: [../../base]", "", "leads outside"},
		"a file outside":           {"resources: [../../base/pod.yaml]", "", "leads outside"},
		"a symlink to outside":     {"resources: [a.yaml]", "-> ../../base/pod.yaml", "leads outside"},
		"a local clone":            {"resources: ['FILE:///srv/repo']", "", "file:// URL"},
		"charts outside":           {"helmGlobals: {chartHome: ../..}\nhelmCharts: [{name: app}]", "", "leads outside"},
		"a chart name with dots":   {"helmCharts: [{name: ../../../app}]", "", "leads outside"},
		"Helm plugins":             {"helmGlobals: {configHome: home}\nhelmCharts: [{name: app}]", "", "configHome"},
		"Helm plugins, long form":  {"generators: [a.yaml]", generator, "configHome"},
		"and listed twice":         {"generators: [a.yaml]\ntransformers: [a.yaml]", generator, "configHome"},
		"and inline":               {fmt.Sprintf("generators: [%q]", generator), "", "configHome"},
		"a generator that's built": {"generators: [../common]", "", "inline or a file"},
		"Helm plugins, old form":   {"helmChartInflationGenerator: [{chartName: app, helmHome: home}]", "", "configHome"},
		"a name template":          {`helmCharts: [{name: app, nameTemplate: '{{ env "A" }}'}]`, "", "nameTemplate"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := with(overlay, tree{"repo/app/kustomization.yaml": test.kustomization, "repo/app/a.yaml": test.file, "repo/common/kustomization.yaml": "resources: [gone.yaml]"}).Write(t)
			t.Chdir(filepath.Join(dir, "repo", "app"))
			options := Options{Root: "..", MaxSize: 1 << 20, Kustomize: kustomize.Options{EnableHelm: true, LoadRestrictor: "LoadRestrictionsNone"}}
			if err := refused(t, ".", options, test.want); !isInputError(err) {
				t.Errorf("not an input error: %v", err)
			}
		})
	}
}

func TestACustomSchemaDoesNotReachOtherBuilds(t *testing.T) {
	skipIfShort(t)
	patched := "resources: [../base]\npatches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: a, image: new}]}}'}]\n"
	dir := with(overlay, tree{
		"app/kustomization.yaml": patched, "own/kustomization.yaml": patched + "openapi: {path: schema.json}\n", "own/schema.json": `{"definitions": {}}`,
	}).Write(t)
	var group sync.WaitGroup
	for range 4 {
		for app, merges := range map[string]bool{"app": true, "own": false} {
			group.Go(func() {
				result, err := Render(t.Context(), filepath.Join(dir, app), Options{})
				if err != nil || strings.Contains(string(result.Sources[0].Data), "redis") != merges {
					t.Errorf("%s: %v, %v", app, err, result.Sources)
				}
			})
		}
	}
	group.Wait()
	if data, _ := os.ReadFile(filepath.Join(dir, "app", "kustomization.yaml")); string(data) != patched {
		t.Error("the kustomization was changed")
	}
}

func TestKustomizationFilesAreThoseOfTheLibrary(t *testing.T) {
	if want := konfig.RecognizedKustomizationFileNames(); !slices.Equal(paths.KustomizationFiles, want) {
		t.Errorf("got %v, want %v", paths.KustomizationFiles, want)
	}
}
