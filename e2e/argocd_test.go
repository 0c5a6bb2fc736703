package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	// actionless lacks the relabel action that the API server would fill in.
	actionless = `apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
spec:
  selector: {}
  endpoints:
    - port: http
      relabelings:
        - targetLabel: node
`
	addedAction = "action: replace"
	// refusedPort is certain to be refused by the API server.
	refusedPort = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  ports:\n    - port: 99999\n"
	smallChart  = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
)

// pluginRepository has an app of each type.
var pluginRepository = testenv.Tree{
	"apps/chart/Chart.yaml":             smallChart,
	"apps/chart/values.yaml":            "tier: default\n",
	"apps/chart/crds/settings.yaml":     "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: from-crds\n",
	"apps/chart/templates/monitor.yaml": actionless,
	"apps/chart/templates/facts.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  annotations: {helm.sh/hook: pre-install}
data:
  cluster: {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}
  values: '{{ toJson .Values }}'
`,
	"apps/overlay/kustomization.yaml": "resources: [../../base]\n",
	"apps/plain/monitor.yaml":         actionless,
	"apps/plain/below/config.yaml":    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: below\n",
	"apps/plain/values.yaml":          "not: a manifest\n",
	"apps/empty/README.md":            "",
	"base/kustomization.yaml":         "resources: [monitor.yaml]\n",
	"base/monitor.yaml":               actionless,
	"common/values.yaml":              "tier: common\nregion: eu\n",
	"../outside/values.yaml":          "password: hunter2\n",
}

// writePluginRepository writes pluginRepository with more files, in a folder that has an outside.
func writePluginRepository(t *testing.T, more testenv.Tree) string {
	files := maps.Clone(pluginRepository)
	maps.Copy(files, more)
	nested := testenv.Tree{}
	for name, content := range files {
		nested["copy/"+name] = content
	}
	return filepath.Join(nested.Write(t), "copy")
}

// pluginCall is plugin.yaml's command as Argo CD's plugin server runs it.
func pluginCall(t *testing.T, repository, path, parameters string, env ...string) call {
	t.Helper()
	var plugin struct {
		Spec struct {
			Generate struct{ Command, Args []string }
		}
	}
	readYAMLInto(t, testenv.Root("plugin.yaml"), &plugin)
	command := slices.Concat(plugin.Spec.Generate.Command, plugin.Spec.Generate.Args)
	return call{program: command[0], args: command[1:], dir: filepath.Join(repository, path), env: append([]string{
		"ARGOCD_APP_NAME=team_shop", "ARGOCD_APP_NAMESPACE=prod", "ARGOCD_APP_REVISION=1a2b", "ARGOCD_APP_SOURCE_PATH=" + path,
		"KUBE_VERSION=1.34.3", "KUBE_API_VERSIONS=v1,example.com/v1,example.com/v1/Widget", "ARGOCD_APP_PARAMETERS=" + parameters,
	}, env...)}
}

func readYAMLInto[T any](t *testing.T, path string, target *T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, target)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// pathWith returns a PATH variable with the programs in front.
func pathWith(t *testing.T, programs testenv.Tree) string {
	return "PATH=" + programs.Write(t) + string(os.PathListSeparator) + os.Getenv("PATH")
}

// expectParts checks that text has each part, or lacks it if it starts with "!".
func expectParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if wanted, absent := strings.CutPrefix(part, "!"); strings.Contains(text, wanted) == absent {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestPluginRendersAChartAsArgoCDDoes(t *testing.T) {
	repository := writePluginRepository(t, nil)
	for _, name := range []string{"helm", "helm3"} {
		t.Run(name, func(t *testing.T) {
			helm := testenv.Program(t, name)
			got := pluginCall(t, repository, "apps/chart", `[
				{"name": "valueFiles", "array": ["../../common/values.yaml"]},
				{"name": "values", "string": "region: us\nreplacement: $1"},
				{"name": "parameters", "map": {"hosts": "a,b", "tag": "$ARGOCD_APP_REVISION", "count": "2"}},
				{"name": "stringParameters", "map": {"id": "7"}}]`, pathWith(t, testenv.Tree{"helm": "-> " + helm})).succeed(t)
			native := call{program: helm, dir: filepath.Join(repository, "apps/chart"), stdin: "region: us\nreplacement: $1", args: strings.Fields(
				`template . --name-template shop --namespace prod --kube-version 1.34.3 --set hosts=a\,b --set tag=1a2b --set count=2 --set-string id=7
				--values ../../common/values.yaml --values - --api-versions example.com/v1/Widget --include-crds`)}.succeed(t)
			expectParts(t, got.stdout, addedAction, "name: shop", "prod v1.34.3 true", "from-crds")
			if rest := strings.Replace(got.stdout, "          "+addedAction+"\n", "", 1); rest != native.stdout {
				t.Errorf("besides the action, got:\n%s\nwant:\n%s", rest, native.stdout)
			}
		})
	}
}

func TestPluginRenders(t *testing.T) {
	testenv.Program(t, "helm")
	transformer := "apiVersion: preadmit.dev/v1\nkind: Preadmit\nmetadata:\n  name: p\n  annotations:\n    config.kubernetes.io/function: 'container: {image: preadmit}'\nspec:\n  disable: [server/*]\n"
	widgets := `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            parts: {type: array, items: {type: object, properties: {size: {type: string, default: medium}}}}
`
	widget := "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nparts: [{}]\n"
	for name, test := range map[string]struct {
		path, parameters string
		files            testenv.Tree
		want             []string
	}{
		"a kustomization":              {"apps/overlay", `[{"name":"namePrefix","string":"eu-"},{"name":"kustomizeNamespace","string":"eu"}]`, nil, []string{addedAction, "name: eu-web", "namespace: eu"}},
		"a directory":                  {"apps/plain", "null", nil, []string{addedAction, "!below", "!a manifest", "!namespace"}},
		"a directory in depth":         {"apps/plain", `[{"name":"recurse","string":"true"},{"name":"exclude","string":"monitor.*"}]`, nil, []string{"below", "!ServiceMonitor"}},
		"nothing, where that is meant": {"apps/empty", `[{"name":"allowEmpty","string":"true"}]`, nil, []string{"!kind"}},
		"a chart's options":            {"apps/chart", `[{"name":"releaseName","string":"other"},{"name":"skipCrds","string":"true"},{"name":"valueFiles","array":["/common/values.yaml","gone.yaml"]},{"name":"ignoreMissingValueFiles","string":"true"}]`, nil, []string{"name: other", "!from-crds", `"tier":"common"`}},
		"a chart by its parameters":    {"apps/chart", `[{"name":"values","string":"a: b"}]`, testenv.Tree{"apps/chart/kustomization.yaml": "resources: []"}, []string{"name: shop"}},
		"a transformer's config":       {"apps/overlay", "null", testenv.Tree{"apps/overlay/kustomization.yaml": "resources: [../../base]\ntransformers: [p.yaml]", "apps/overlay/p.yaml": transformer}, []string{"ServiceMonitor", "!" + addedAction, "!Preadmit"}},
		"the admin's config":           {"apps/plain", "null", testenv.Tree{"../admin.yaml": "disable: [server/*]"}, []string{"ServiceMonitor", "!" + addedAction}},
		"the app's config over that":   {"apps/plain", "null", testenv.Tree{"../admin.yaml": "disable: [server/*]", "apps/plain/.preadmit.yaml": "disable: [otel/*]"}, []string{addedAction}},
		"parameters over both":         {"apps/plain", `[{"name":"disable","array":["otel/*"]}]`, testenv.Tree{"apps/plain/.preadmit.yaml": transformer}, []string{addedAction, "!Preadmit"}},
		"the destination over a file":  {"apps/chart", "null", testenv.Tree{"apps/chart/.preadmit.yaml": "namespace: laptop\nkubeVersion: 1.33"}, []string{"prod v1.34.3"}},
		"the admin's schemas":          {"apps/empty", "null", testenv.Tree{"../admin.yaml": "schemas: [snapshot]", "../snapshot/crd.yaml": widgets, "apps/empty/w.yaml": widget}, []string{"size: medium"}},
		"the app's schemas":            {"apps/empty", `[{"name":"schemas","array":["../../crds"]}]`, testenv.Tree{"crds/crd.yaml": widgets, "apps/empty/w.yaml": widget}, []string{"size: medium"}},
		"errors as warnings":           {"apps/plain", `[{"name":"onError","string":"warn"}]`, testenv.Tree{"apps/plain/bad.yaml": refusedPort}, []string{"99999", addedAction}},
	} {
		t.Run(name, func(t *testing.T) {
			repository := writePluginRepository(t, test.files)
			generate := pluginCall(t, repository, test.path, test.parameters)
			if test.files["../admin.yaml"] != "" {
				generate.env = append(generate.env, "PREADMIT_CONFIG="+filepath.Join(repository, "..", "admin.yaml"))
			}
			expectParts(t, generate.succeed(t).stdout, test.want...)
		})
	}
}

func TestPluginFailsClosed(t *testing.T) {
	testenv.Program(t, "helm")
	valueFile := func(path string) string { return `[{"name":"valueFiles","array":["` + path + `"]}]` }
	const outside = "leads outside the repository"
	for name, test := range map[string]struct {
		path, parameters string
		files            testenv.Tree
		code             int
		want             string
	}{
		"a refused object":            {"apps/plain", "null", testenv.Tree{"apps/plain/bad.yaml": refusedPort}, 1, "bad.yaml:7"},
		"many refused objects":        {"apps/plain", "null", testenv.Tree{"apps/plain/bad.yaml": strings.Repeat("---\n"+refusedPort, 40)}, 1, "more; preadmit check"},
		"broken YAML":                 {"apps/plain", "null", testenv.Tree{"apps/plain/z.yaml": refusedPort + "a: ["}, 1, "z.yaml:"},
		"no objects":                  {"apps/empty", "null", nil, 1, "allowEmpty"},
		"only an empty List":          {"apps/empty", "null", testenv.Tree{"apps/empty/a.yaml": "apiVersion: v1\nkind: List\nitems: []"}, 1, "allowEmpty"},
		"Jsonnet":                     {"apps/plain", "null", testenv.Tree{"apps/plain/main.jsonnet": "{}"}, 1, "Jsonnet"},
		"a failing template":          {"apps/chart", "null", testenv.Tree{"apps/chart/templates/z.yaml": `{{ required "set a host" .Values.host }}`}, 1, "preadmit: helm template: execution error at (web/templates/z.yaml:1:3): set a host"},
		"a template's refused object": {"apps/chart", "null", testenv.Tree{"apps/chart/templates/z.yaml": refusedPort}, 1, "error: web/templates/z.yaml: Service"},
		"a template without a kind":   {"apps/chart", "null", testenv.Tree{"apps/chart/templates/z.yaml": "apiVersion: v1"}, 1, "preadmit: web/templates/z.yaml: "},
		"a base's refused object":     {"apps/overlay", "null", testenv.Tree{"base/monitor.yaml": refusedPort}, 1, "error: Service"},
		"a missing base":              {"apps/overlay", "null", testenv.Tree{"apps/overlay/kustomization.yaml": "resources: [../gone]"}, 1, "gone"},
		"another function":            {"apps/overlay", "null", testenv.Tree{"apps/overlay/kustomization.yaml": "generators: [g.yaml]", "apps/overlay/g.yaml": "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: g}"}, 1, `"ksops" is a program`},
		"a missing value file":        {"apps/chart", valueFile("gone.yaml"), nil, 2, `no value file "gone.yaml"`},
		"an unknown parameter":        {"apps/chart", `[{"name":"valuesFiles","array":["a"]}]`, nil, 2, `did you mean "valueFiles"`},
		"a program as a parameter":    {"apps/chart", `[{"name":"postRenderer","string":"./run"}]`, nil, 2, "unknown parameter"},
		"Helm's for a directory":      {"apps/plain", valueFile("values.yaml"), nil, 2, "is a directory"},
		"a misspelled config":         {"apps/plain", "null", testenv.Tree{"apps/plain/.preadmit.yaml": "disabel: [a]"}, 2, `did you mean "disable"`},
		"a raised size limit":         {"apps/plain", "null", testenv.Tree{"../admin.yaml": "maxSize: 100", "apps/plain/.preadmit.yaml": "maxSize: 1Gi"}, 1, "larger than the limit of 100"},

		"values by dots":      {"apps/chart", valueFile("../../../outside/values.yaml"), nil, 1, outside},
		"values by a slash":   {"apps/chart", valueFile("$OUTSIDE/values.yaml"), nil, 2, "no value file"},
		"values by a symlink": {"apps/chart", valueFile("../link/values.yaml"), testenv.Tree{"apps/link": "-> ../../outside"}, 1, outside},
		"values by a comma":   {"apps/chart", valueFile("values.yaml,../../../outside/values.yaml"), nil, 2, "no value file"},
		"values by a URL":     {"apps/chart", valueFile("file://$OUTSIDE/values.yaml"), nil, 2, "is a URL"},
		"values as a flag":    {"apps/chart", valueFile("--post-renderer=./run"), nil, 2, "no value file"},
		"a name as a flag":    {"apps/chart", `[{"name":"releaseName","string":"--debug"}]`, nil, 2, "not a release name"},
		"schemas by a slash":  {"apps/plain", `[{"name":"schemas","array":["$OUTSIDE"]}]`, nil, 1, outside},
		"schemas by a config": {"apps/plain", "null", testenv.Tree{"apps/plain/.preadmit.yaml": "schemas: [../../../outside]"}, 1, outside},
		"schemas by a link":   {"apps/plain", `[{"name":"schemas","string":"below"}]`, testenv.Tree{"apps/plain/below/crd.yaml": "-> ../../../../outside/values.yaml"}, 1, outside},
		"schemas by a URL":    {"apps/plain", `[{"name":"schemas","string":"file://$OUTSIDE"}]`, nil, 2, "URL"},
		"a linked config":     {"apps/plain", "null", testenv.Tree{"apps/plain/.preadmit.yaml": "-> ../../../outside/values.yaml"}, 1, outside},
	} {
		t.Run(name, func(t *testing.T) {
			repository := writePluginRepository(t, test.files)
			generate := pluginCall(t, repository, test.path, strings.ReplaceAll(test.parameters, "$OUTSIDE", filepath.Join(repository, "..", "outside")))
			if test.files["../admin.yaml"] != "" {
				generate.env = append(generate.env, "PREADMIT_CONFIG="+filepath.Join(repository, "..", "admin.yaml"))
			}
			got := generate.run(t)
			if got.code != test.code || got.stdout != "" || strings.Count(got.stderr, "\n") > 6 {
				t.Errorf("want exit %d, no output and a short error, got %+v", test.code, got)
			}
			expectParts(t, got.stderr, test.want, "!hunter2")
		})
	}
}
