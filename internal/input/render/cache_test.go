package render

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// cachedRuns renders as one run of plan after another does, with one cache on disk.
type cachedRuns struct {
	t   *testing.T
	dir string
	// isOnline lets kustomize download for itself, as check does.
	isOnline bool
}

// render also reports whether it has added to the cache.
func (c cachedRuns) render(root, path string, options Options) (text string, isNew bool) {
	c.t.Helper()
	disk := cache.New(c.dir, cache.DefaultSize)
	defer disk.Close()
	before, _ := os.ReadDir(filepath.Join(c.dir, string(cache.Renders)))
	if !c.isOnline {
		options.Root, options.Downloads = paths.Root(root), noDownloads{}
	}
	options.Cache = &renderer.Cache{Results: &cache.Results{Disk: disk}}
	result, err := Render(c.t.Context(), filepath.Join(root, path), options)
	if err != nil {
		c.t.Fatal(err)
	}
	after, _ := os.ReadDir(filepath.Join(c.dir, string(cache.Renders)))
	return string(result.Sources[0].Data), len(after) > len(before)
}

type noDownloads struct{ renderer.Downloads }

var judging = Options{HelmSetup: renderer.Helm{OnlyJudges: true}}

func TestARenderIsMadeAgainOnlyIfWhatItReadHasChanged(t *testing.T) {
	withHelm := judging
	withHelm.Kustomize.EnableHelm = true
	for name, c := range map[string]struct {
		files   tree
		options Options
		// read is a file whose "old" reaches the output.
		read string
	}{
		"a chart's template": {tree{"app/Chart.yaml": chartYAML, "app/templates/a.yaml": configMap("old")}, judging, "app/templates/a.yaml"},
		"a local dependency": {tree{
			"app/Chart.yaml": chartYAML + "dependencies: [{name: app, version: 1.0.0, repository: 'file://../db'}]",
			"db/Chart.yaml":  chartYAML, "db/templates/a.yaml": configMap("old"),
		}, judging, "db/templates/a.yaml"},
		"a base's resource": {tree{
			"app/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("old"),
		}, judging, "base/a.yaml"},
		"a generator's data": {tree{"app/kustomization.yaml": "configMapGenerator: [{name: a, files: [a.txt]}]", "app/a.txt": "old"}, judging, "app/a.txt"},
		"a chart in chartHome": {tree{
			"app/kustomization.yaml": "helmCharts: [{name: app}]", "app/charts/app/Chart.yaml": chartYAML,
			"app/charts/app/values.yaml": "{}", "app/charts/app/templates/a.yaml": configMap("old"),
		}, withHelm, "app/charts/app/templates/a.yaml"},
		"a Jsonnet import": {tree{
			"app/a.jsonnet": `{apiVersion: "v1", kind: "ConfigMap", metadata: {name: import "name.libsonnet"}}`, "app/name.libsonnet": `"old"`,
		}, judging, "app/name.libsonnet"},
	} {
		t.Run(name, func(t *testing.T) {
			runs, root := cachedRuns{t: t, dir: t.TempDir()}, c.files.Write(t)
			cold, isNew := runs.render(root, "app", c.options)
			if !isNew || !strings.Contains(cold, "old") {
				t.Fatalf("the first render was not kept:\n%s", cold)
			}
			write(t, filepath.Join(root, "unrelated.txt"), "new")
			if warm, isNew := runs.render(root, "app", c.options); isNew || warm != cold {
				t.Errorf("an unrelated file led to a new render:\n%s", warm)
			}
			write(t, filepath.Join(root, c.read), strings.ReplaceAll(c.files[c.read], "old", "new"))
			if changed, _ := runs.render(root, "app", c.options); strings.Contains(changed, "old") {
				t.Errorf("the change was missed:\n%s", changed)
			}
		})
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestTwoCheckoutsShareARender(t *testing.T) {
	files := tree{
		"chart/Chart.yaml": chartYAML, "chart/templates/a.yaml": configMap("a"),
		"overlay/kustomization.yaml": "resources: [a.yaml]", "overlay/a.yaml": configMap("a"),
		"jsonnet/a.jsonnet": `{apiVersion: "v1", kind: "ConfigMap", metadata: {name: "a"}}`,
		"named/a.jsonnet":   `{apiVersion: "v1", kind: "ConfigMap", metadata: {name: std.thisFile}}`,
	}
	runs, base, change := cachedRuns{t: t, dir: t.TempDir()}, files.Write(t), files.Write(t)
	for _, path := range []string{"chart", "overlay", "jsonnet"} {
		before, _ := runs.render(base, path, judging)
		if after, isNew := runs.render(change, path, judging); isNew || after != before {
			t.Errorf("%s was rendered again:\n%s\n%s", path, before, after)
		}
	}
	runs.render(base, "named", judging)
	if text, _ := runs.render(change, "named", judging); !strings.Contains(text, change) {
		t.Errorf("std.thisFile names the other checkout:\n%s", text)
	}
}

func TestABuildIsKeptUnlessKustomizeDownloadsForItself(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, configMap(fmt.Sprint("request-", requests.Add(1))))
	}))
	defer server.Close()
	root := tree{
		"local/kustomization.yaml": "resources: [a.yaml]", "local/a.yaml": configMap("a"),
		"resource/kustomization.yaml": "resources: [" + server.URL + "/a.yaml]",
		"data/kustomization.yaml":     "configMapGenerator: [{name: a, files: ['a=" + server.URL + "/a.yaml']}]",
		"overlay/kustomization.yaml":  "resources: [../resource]",
	}.Write(t)
	runs := cachedRuns{t: t, dir: t.TempDir(), isOnline: true}
	for path, isLocal := range map[string]bool{"local": true, "resource": false, "data": false, "overlay": false} {
		first, isKept := runs.render(root, path, judging)
		if second, _ := runs.render(root, path, judging); isKept != isLocal || (first == second) != isLocal {
			t.Errorf("%s: kept: %v\n%s\n%s", path, isKept, first, second)
		}
	}
}

func TestNoStandInIsInARenderThatMayBeApplied(t *testing.T) {
	files := tree{
		"charts/app/Chart.yaml": chartYAML, "charts/app/values.yaml": "{}", "kustomization.yaml": "helmCharts: [{name: app}]",
		"charts/app/templates/a.yaml": configMap("a") + "data: {a: {{ randAlpha 30 }} }",
	}
	runs, root := cachedRuns{t: t, dir: t.TempDir()}, files.Write(t)
	for _, path := range []string{"charts/app", "."} {
		seen := map[string]bool{}
		for _, onlyJudges := range []bool{true, true, false, false} {
			options := Options{HelmSetup: renderer.Helm{OnlyJudges: onlyJudges}}
			options.Kustomize.EnableHelm = true
			text, _ := runs.render(root, path, options)
			seen[text] = true
		}
		if len(seen) != 3 {
			t.Errorf("%s: want one text with the stand-in and two with draws, got %v", path, seen)
		}
	}
}

// The race detector has the last word on this.
func TestKustomizationsAreBuiltSideBySide(t *testing.T) {
	const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {parts: [{name: %s}]}\n"
	const schema = `{"definitions": {"Widget": {
		"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
		"properties": {"spec": {"properties": {"parts": {"type": "array", "items": {"type": "object"},
		"x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}`
	files := tree{"merged/schema.json": schema}
	for dir, more := range map[string]string{"replaced": "", "merged": "openapi: {path: schema.json}"} {
		files[dir+"/kustomization.yaml"] = "namespace: shop\nresources: [a.yaml]\npatches: [{path: b.yaml}]\n" + more
		files[dir+"/a.yaml"], files[dir+"/b.yaml"] = fmt.Sprintf(widget, "first"), fmt.Sprintf(widget, "second")
	}
	root := files.Write(t)
	var builds sync.WaitGroup
	for _, dir := range []string{"replaced", "replaced", "merged", "replaced", "replaced", "replaced"} {
		builds.Go(func() {
			result, err := Render(t.Context(), filepath.Join(root, dir), Options{})
			if err != nil || strings.Contains(string(result.Sources[0].Data), "first") != (dir == "merged") {
				t.Errorf("%s: got %v, %v", dir, result.Sources, err)
			}
		})
	}
	builds.Wait()
}
