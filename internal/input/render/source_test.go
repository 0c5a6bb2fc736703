package render

import (
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

func sourceOf(t *testing.T, text string) argosource.Source {
	t.Helper()
	var source argosource.Source
	if err := yaml.UnmarshalStrict([]byte(text), &source); err != nil {
		t.Fatal(err)
	}
	return source
}

// renderSource renders the folder "app" of the build's repository.
func renderSource(t *testing.T, text string, build argosource.Build) (string, error) {
	t.Helper()
	dir := filepath.Join(string(build.Root), "app")
	_, options, err := Resolve(sourceOf(t, text), dir, build)
	if err != nil {
		return "", err
	}
	result, err := Render(t.Context(), dir, options)
	var all strings.Builder
	for _, source := range result.Sources {
		all.Write(source.Data)
	}
	return all.String(), err
}

var echoChart = tree{
	"app/Chart.yaml": chartYAML,
	"app/templates/a.yaml": configMap("{{ .Release.Name }}.{{ .Release.Namespace }}") +
		`data: {{ toJson .Values }} # {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "own/v1" }}`,
}

func TestHelmSource(t *testing.T) {
	withEachHelm(t, func(t *testing.T) {
		files := with(echoChart, tree{"app/env/1.yaml": "a: glob", "top.yaml": "b: top", "app/x,y.txt": "text"})
		// The repository's own name is no glob, and the working directory plays no part.
		odd := tree{"env/1.yaml": "a: wrong", "values/shop.yaml": "c: ref"}
		for name, text := range files {
			odd["[repo]/"+name] = text
		}
		top := odd.Write(t)
		t.Chdir(top)
		build := argosource.Build{
			AppName: "team_web", Namespace: "shop", Revision: "0123456789", KubeVersion: "1.34.3",
			Root: paths.Root(filepath.Join(top, "[repo]")), Refs: map[string]paths.Root{"values": paths.Root(filepath.Join(top, "values"))},
		}
		for source, want := range map[string]string{
			"{}": "name: web.shop\ndata: {} # v1.34.3 false",
			"helm: {releaseName: a, namespace: b, kubeVersion: 1.30.1, apiVersions: [own/v1]}":                                                              "name: a.b\ndata: {} # v1.30.1 true",
			"helm: {valueFiles: ['env/*.yaml', /top.yaml, $values/$ARGOCD_APP_NAMESPACE.yaml]}":                                                             `{"a":"glob","b":"top","c":"ref"}`,
			"helm: {values: 'a: lost', valuesObject: {b: $ARGOCD_APP_NAME}}":                                                                                `{"b":"$ARGOCD_APP_NAME"}`,
			`helm: {parameters: [{name: a, value: '1', forceString: true}, {name: a, value: '2'}, {name: b, value: 'x,$$$1${ARGOCD_APP_REVISION_SHORT}'}]}`: `{"a":"1","b":"x,$0123456"}`,
			`helm: {parameters: [{name: a, value: '1', forceString: true}], fileParameters: [{name: a, path: 'x,y.txt'}]}`:                                  `{"a":"text"}`,
		} {
			if got, err := renderSource(t, source, build); err != nil || !strings.Contains(got, want) {
				t.Errorf("%s: got %v\n%s", source, err, got)
			}
		}
	})
}

func TestFaultsOfASourceAreTheInputs(t *testing.T) {
	top := tree{"repo/app/Chart.yaml": chartYAML, "repo/app/kustomization.yaml": "namePrefix: a", "repo/app/a.jsonnet": "[]", "secret": "", "ref/a": ""}.Write(t)
	build := argosource.Build{AppName: "web", Root: paths.Root(filepath.Join(top, "repo")), Refs: map[string]paths.Root{"ref": paths.Root(filepath.Join(top, "ref"))}}
	for source, want := range map[string]string{
		"helm: {valueFiles: [gone.yaml]}":                             `no value file "gone.yaml"`,
		"helm: {valueFiles: [/../secret]}":                            "outside",
		"helm: {valueFiles: [$ref/../repo/app/Chart.yaml]}":           "outside",
		"helm: {fileParameters: [{name: a, path: ../../secret}]}":     "outside",
		"helm: {fileParameters: [{name: 'a=b,c', path: Chart.yaml}]}": `a name with no "="`,
		"helm: {releaseName: A}":                                      "not a release name",
		"kustomize: {images: [nginx]}":                                "changes nothing",
		"directory: {include: '[a'}":                                  "not a glob",
		"directory: {jsonnet: {libs: [..]}}":                          "outside",
		"{helm: {skipCrds: true}, plugin: {}}":                        "for a chart and for a plugin",
		"plugin: {name: other}":                                       "for a plugin",
	} {
		if _, err := renderSource(t, source, build); !isInputError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
	if _, _, err := Resolve(argosource.Source{Path: "gone"}, filepath.Join(top, "repo", "gone"), build); !isInputError(err) {
		t.Errorf("a missing path: %v", err)
	}
}

func TestABlockSelectsTheKindUnlessItIsEmpty(t *testing.T) {
	dir := tree{"kustomization.yaml": "", "Chart.yaml": ""}.Write(t)
	for source, want := range map[string]Kind{
		"{directory: {recurse: false, jsonnet: {libs: []}}, helm: {valueFiles: []}}": Kustomization,
		"{kustomize: {forceCommonLabels: true}, helm: {version: v3}}":                Chart,
		"directory: {include: x}": Directory,
		"plugin: {}":              Plugin,
	} {
		if _, options, err := Resolve(sourceOf(t, source), dir, argosource.Build{}); err != nil || options.Kind != want {
			t.Errorf("%s: got %q, %v", source, options.Kind, err)
		}
	}
}

func TestBuildOptions(t *testing.T) {
	dir := tree{"kustomization.yaml": ""}.Write(t)
	_, options, err := Resolve(argosource.Source{}, dir, argosource.Build{KustomizeBuildOptions: "--enable-alpha-plugins --helm-command ./run --enable-helm\n--load-restrictor LoadRestrictionsNone"})
	if got := options.Kustomize; err != nil || !got.EnableHelm || got.LoadRestrictor != "LoadRestrictionsNone" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, _, err := Resolve(argosource.Source{}, dir, argosource.Build{KustomizeBuildOptions: "--enable-hlem"}); !isInputError(err) {
		t.Errorf("an unknown flag: %v", err)
	}
}

func TestSourceFiles(t *testing.T) {
	needsHelm(t)
	top := with(echoChart, tree{
		".git/HEAD": "", "top.yaml": "t: top",
		"app/.argocd-source.yaml":     "path: other\nhelm: {releaseName: null, valueFiles: [/top.yaml], valuesObject: {b: file, c: null}, parameters: [{name: p, value: all, forceString: true}]}",
		"app/.argocd-source-web.yaml": "helm: {parameters: [{name: q, value: $ARGOCD_APP_REVISION}]}",
	}).Write(t)
	got, err := renderSource(t, "helm: {releaseName: own, valuesObject: {a: app, c: app}, parameters: [{name: lost, value: x}]}", argosource.Build{AppName: "web", Revision: "abc", Root: paths.Root(top)})
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, got, "name: own.default", `{"a":"app","b":"file","q":"abc","t":"top"}`)

	dir := filepath.Join(top, "app")
	flags := helm.Options{Set: []string{"p=flag,r=flag"}}
	wantAll(t, rendered(t, dir, Options{}), `{"b":"file","p":"all","t":"top"}`)
	wantAll(t, rendered(t, dir, Options{Helm: flags}), `{"b":"file","p":"flag","r":"flag","t":"top"}`)
	wantAll(t, rendered(t, dir, Options{Helm: flags, SourceFiles: SourceFilesAbove}), `{"b":"file","p":"all","t":"top"}`)
	_ = refused(t, dir, Options{Variables: argosource.Variables{argosource.AppNameVariable: "web"}}, ".argocd-source-web.yaml: it uses $ARGOCD_APP_REVISION")
	wantAll(t, rendered(t, dir, Options{Variables: argosource.Variables{argosource.AppNameVariable: "web", "ARGOCD_APP_REVISION": "abc"}}), "name: web.", `"q":"abc"`)
	_ = refused(t, tree{".argocd-source.yaml": "helm: [hunter2]"}.Write(t), Options{}, "not a patch of an Argo CD source: json: cannot unmarshal array")
}

func TestPluginEnvironment(t *testing.T) {
	dir := tree{".argocd-source.yaml": "plugin: {env: [{name: A, value: $KUBE_VERSION-$1}]}"}.Write(t)
	build := argosource.Build{AppName: "web", KubeVersion: "v1.34.3-eks", APIVersions: []string{"v1", "apps/v1"}}
	source, _, err := Resolve(sourceOf(t, "{path: app, plugin: {name: p, parameters: [{name: a-b, array: [x]}, {name: c, string: ''}]}}"), dir, build)
	if err != nil {
		t.Fatal(err)
	}
	environment, err := source.PluginEnvironment(build)
	for name, want := range map[string]string{
		"ARGOCD_APP_NAME": "web", "ARGOCD_APP_SOURCE_PATH": "app", "KUBE_API_VERSIONS": "v1,apps/v1", "ARGOCD_ENV_A": "1.34.3-", "PARAM_A_B_0": "x",
		"ARGOCD_APP_PARAMETERS": `[{"array":["x"],"name":"a-b"},{"name":"c","string":""}]`,
	} {
		if environment[name] != want || err != nil {
			t.Errorf("%s: got %q, %v", name, environment[name], err)
		}
	}
}
