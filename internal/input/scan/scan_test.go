package scan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/testenv"
)

const object = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"

var repository = testenv.Tree{
	".git/HEAD":                      "",
	".github/workflows/a.yaml":       object,
	".gitlab-ci.yml":                 "deploy:\n  script: |\n    apiVersion: v1\n    kind: Pod\n    metadata: {}\n",
	".preadmit.yaml":                 "apiVersion: preadmit.dev/v1\nkind: Preadmit\nspec: {}\n",
	"cluster/preadmit-snapshot.yaml": "",
	"cluster/crds/a.yaml":            object,
	"node_modules/a/a.yaml":          object,
	"kind.yaml":                      "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: []\n",

	"charts/lib/Chart.yaml":                   "type: library\n",
	"charts/shop/Chart.yaml":                  "apiVersion: v2\nname: shop\n",
	"charts/shop/values.yaml":                 "a: 1\n",
	"charts/shop/values-prod.yaml":            "a: 2\n",
	"charts/shop/crds/a.yaml":                 object,
	"charts/shop/examples/a.yaml":             object,
	"charts/shop/templates/a.yaml":            object,
	"charts/shop/templates/_helpers.tpl":      "",
	"charts/shop/templates/linked.yaml":       "-> ../../../common/template.yaml",
	"charts/shop/charts/db/Chart.yaml":        "apiVersion: v2\nname: db\n",
	"charts/shop/charts/db/templates/db.yaml": object,
	"common/template.yaml":                    object,

	"k/base/kustomization.yaml":      "resources: [a.yaml]\nconfigMapGenerator: [{name: c, files: [key=data.yaml]}]\n",
	"k/base/a.yaml":                  object,
	"k/base/data.yaml":               object,
	"k/base/unlisted.yaml":           object,
	"k/tls/kustomization.yaml":       "kind: Component\nresources: [a.yaml]\n",
	"k/tls/a.yaml":                   object,
	"k/unused/kustomization.yaml":    "kind: Component\nresources: [a.yaml]\n",
	"k/unused/a.yaml":                object,
	"k/dev/kustomization.yml":        "bases: [../base]\npatchesStrategicMerge: [patches/a.yaml]\nhelmCharts: [{name: pulled}]\n",
	"k/dev/patches/a.yaml":           object,
	"k/dev/charts/pulled/Chart.yaml": "name: pulled\n",
	"k/prod/kustomization.yaml":      "resources: [../base]\ncomponents: [../tls]\npatches: [{path: ../../patches/a.yaml}]\ntransformers: [t.yaml, ../plugins]\n",
	"k/prod/t.yaml":                  "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\npath: ../../patches/b.yaml\n",
	"k/plugins/kustomization.yaml":   "resources: [a.yaml]\n",
	"k/plugins/a.yaml":               object,
	"patches/a.yaml":                 object,
	"patches/b.yaml":                 object,

	"plain/a.yaml":       object,
	"plain/b.json":       `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`,
	"plain/package.json": `{"name": "a", "metadata": {}}`,
	"plain/sub/c.yml":    object,
	"plain/sub/up":       "-> ..",
	"plain/sub/t.yaml":   "-> ../../charts/shop/templates/a.yaml",
	"plain/sops.yaml":    object + "sops: {}\n",
}

func describe(found Found) string {
	var lines []string
	for _, app := range found.Sources {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(app.Kind, " ", app.Path, " ", app.ValueFile, strings.Join(app.Files, " "))))
	}
	for _, skip := range found.Skipped {
		lines = append(lines, "skip "+skip.Path)
	}
	for _, fault := range found.Failures {
		lines = append(lines, "fault "+fault.Position.File)
	}
	return strings.Join(lines, "; ")
}

func TestFind(t *testing.T) {
	t.Chdir(repository.Write(t))
	hook := Options{SkipOtherFiles: true}
	for _, test := range []struct {
		given   string
		options Options
		want    string
	}{
		{".", Options{}, "chart charts/shop; directory common common/template.yaml; kustomization k/dev; kustomization k/prod; " +
			"directory plain plain/a.yaml plain/b.json plain/sops.yaml; directory plain/sub plain/sub/c.yml; " +
			"skip k/unused; skip charts/lib; skip k/base/unlisted.yaml"},
		{".", Options{Options: directory.Options{Exclude: "{k,c*,patches,plain/sub}/*", Include: "*.json"}}, "directory plain plain/b.json"},
		{"plain", Options{Options: directory.Options{Recurse: true, Exclude: "*{t,sops}.yaml"}}, "directory plain plain/a.yaml plain/b.json plain/sub/c.yml"},
		{"plain/sub", Options{}, "chart charts/shop; directory plain/sub plain/sub/c.yml; skip plain/sub/up"},
		{"missing plain/a.yaml plain/a.yaml", Options{}, "file plain/a.yaml plain/a.yaml; fault missing"},
		{".github", Options{}, "directory .github/workflows .github/workflows/a.yaml"},
		{"kind.yaml", Options{}, "file kind.yaml kind.yaml"},
		{"kind.yaml .gitlab-ci.yml .preadmit.yaml cluster/crds/a.yaml plain/package.json", hook, ""},
		{"charts/shop/templates charts/shop/templates/_helpers.tpl charts/shop/values.yaml charts/shop/Chart.yaml", hook, "chart charts/shop"},
		{"charts/shop/charts/db/templates/db.yaml", hook, "chart charts/shop"},
		{"charts/shop/charts/db", Options{}, "chart charts/shop/charts/db"},
		{"charts/shop/values-prod.yaml", hook, "chart charts/shop charts/shop/values-prod.yaml"},
		{"charts/shop/examples/a.yaml", hook, "file charts/shop/examples/a.yaml charts/shop/examples/a.yaml"},
		{"k/base", Options{}, "kustomization k/base; skip k/base/unlisted.yaml"},
		{"k/base/a.yaml", hook, "kustomization k/dev; kustomization k/prod"},
		{"k/base/kustomization.yaml", Options{Options: directory.Options{Exclude: "k/dev/*"}}, "kustomization k/prod"},
		{"k/base/unlisted.yaml", hook, "skip k/base/unlisted.yaml"},
		{"k", Options{Options: directory.Options{Exclude: "{prod,plugins,unused}/*"}}, "kustomization k/dev; skip k/base/unlisted.yaml"},
		{"k/tls", Options{}, "kustomization k/prod"},
		{"k/dev/charts/pulled/Chart.yaml", hook, "kustomization k/dev"},
		{"patches", Options{}, "kustomization k/prod"},
		{"patches/b.yaml", hook, "kustomization k/prod"},
	} {
		test.options.MaxSize = 1 << 20
		found, err := Find(t.Context(), strings.Fields(test.given), test.options)
		if got := describe(found); err != nil || got != test.want {
			t.Errorf("%s: %v\n got %s\nwant %s", test.given, err, got, test.want)
		}
	}
}

func TestKustomizationsInACycleAreStillApps(t *testing.T) {
	t.Chdir(testenv.Tree{"a/kustomization.yaml": "resources: [../b]\n", "b/kustomization.yaml": "resources: [../a]\n"}.Write(t))
	found, err := Find(t.Context(), []string{"."}, Options{MaxSize: 1 << 20})
	if got := describe(found); err != nil || got != "kustomization a; kustomization b" {
		t.Errorf("%v: %s", err, got)
	}
}

func editableFiles(t *testing.T, given ...string) string {
	t.Helper()
	editable, err := FindEditable(t.Context(), given, Options{MaxSize: 1 << 20, SkipOtherFiles: true})
	if err != nil || editable.Failures != nil {
		t.Fatal(err, editable.Failures)
	}
	var files []string
	for _, app := range slices.Concat(editable.Sources, editable.Resources) {
		for _, file := range app.Files {
			for _, root := range editable.BuiltBy[file] {
				file += "<" + root.Path
			}
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return strings.Join(files, " ")
}

func TestOnlyPlainManifestsAndResourcesAreEditable(t *testing.T) {
	t.Chdir(repository.Write(t))
	const want = "k/base/a.yaml<k/dev<k/prod k/tls/a.yaml<k/prod plain/a.yaml plain/b.json plain/sops.yaml plain/sub/c.yml"
	if got := editableFiles(t, "."); got != want {
		t.Errorf("a walk gives\n%s\nwant\n%s", got, want)
	}
	var alone []string
	for _, path := range slices.Sorted(maps.Keys(repository)) {
		if !strings.HasPrefix(path, ".git") && !strings.HasPrefix(path, "node_modules") && path != "plain/sub/up" {
			alone = append(alone, strings.Fields(editableFiles(t, path))...)
		}
	}
	if got := strings.Join(alone, " "); got != want {
		t.Errorf("naming each file gives\n%s\nwant\n%s", got, want)
	}
}

func TestAPatchIsKnownWithoutGitAndFromABrokenKustomization(t *testing.T) {
	for _, kustomization := range []string{"patches: [{path: ../../patches/a.yaml}]", "patches:\n- path: ../../patches/a.yaml\n\tbroken: [", "resources: [../../patches/a.yaml]\npatches: [{path: ../../patches/a.yaml}]"} {
		t.Chdir(testenv.Tree{"overlays/prod/kustomization.yaml": kustomization, "patches/a.yaml": object, "patches/b.yaml": object}.Write(t) + "/patches")
		if got := editableFiles(t, "a.yaml", "b.yaml"); got != "b.yaml" {
			t.Errorf("%s: got %s", kustomization, got)
		}
	}
}

func TestAWalkEditsNothingOutsideItsFolder(t *testing.T) {
	t.Chdir(testenv.Tree{"app/link.yaml": "-> ../other/a.yaml", "other/a.yaml": object}.Write(t))
	if walked, named := editableFiles(t, "app"), editableFiles(t, "app/link.yaml"); walked != "" || named != "app/link.yaml" {
		t.Errorf("the walk gives %q, and the name %q", walked, named)
	}
}
