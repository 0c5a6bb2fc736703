package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// countResults returns a function that tells how many renders and verdicts were added to the cache since it was last called.
func (c *checkout) countResults() func() int {
	known := map[string]bool{}
	return func() (added int) {
		for _, path := range c.cachedFiles() {
			if !known[path] && filepath.Base(filepath.Dir(path)) == "renders" {
				known[path] = true
				added++
			}
		}
		return added
	}
}

func TestEachKindOfInputInvalidatesTheCache(t *testing.T) {
	const options = "valueFiles: [/values.yaml], fileParameters: [{name: f, path: /file.txt}]"
	app := func(more string, edits ...string) testenv.Tree {
		return testenv.Tree{"root.yaml": application("web", "chart, helm: {"+options+more+"}", edits...)}
	}
	c := newCheckout(t, testenv.Tree{
		"root.yaml": app("")["root.yaml"], "values.yaml": "a: 1", "file.txt": "1", "other.txt": "1",
		"chart/Chart.yaml":       chartFile("chart") + "dependencies: [{name: library, version: 1.0.0, repository: 'file://../library'}]",
		"chart/templates/a.yaml": `# {{ .Capabilities.APIVersions.Has "example.com/v1" }}` + "\n" + object("ConfigMap", "a", ""),
		"library/Chart.yaml":     chartFile("library"),
	})
	results, flags := c.countResults(), ""
	for _, step := range []struct {
		name  string
		files testenv.Tree
		flags string
		isNew bool
	}{
		{name: "an empty cache", isNew: true},
		{name: "nothing"},
		{name: "an unrelated file", files: testenv.Tree{"other.txt": "2"}},
		{name: "an API", flags: "--api-versions example.com/v1", isNew: true},
		{name: "the cluster's version", flags: "--kube-version 1.36", isNew: true},
		{name: "a template", files: testenv.Tree{"chart/templates/b.yaml": object("ConfigMap", "b", "")}, isNew: true},
		{name: "the chart's values", files: testenv.Tree{"chart/values.yaml": "b: 1"}, isNew: true},
		{name: "a file of the chart", files: testenv.Tree{"chart/README.md": "text"}, isNew: true},
		{name: "a dependency", files: testenv.Tree{"library/values.yaml": "c: 1"}, isNew: true},
		{name: "a value file", files: testenv.Tree{"values.yaml": "a: 2"}, isNew: true},
		{name: "a file parameter", files: testenv.Tree{"file.txt": "2"}, isNew: true},
		{name: "inline values", files: app(", values: 'a: 3'"), isNew: true},
		{name: "a parameter", files: app(", parameters: [{name: a, value: '4'}]"), isNew: true},
		{name: "the release's name", files: app(", releaseName: other"), isNew: true},
		{name: "an option", files: app(", skipCrds: true"), isNew: true},
		{name: "the namespace", files: app("", "namespace: web", "namespace: other"), isNew: true},
		{name: "an override", files: testenv.Tree{"chart/.argocd-source.yaml": "helm: {values: 'a: 5'}"}, isNew: true},
		{name: "Helm's version", flags: "--argocd-version 3.4", isNew: true},
		{name: "a size that fits nothing", flags: "--cache-size 1"},
		{name: "turning it off", flags: "--cache=false --kube-version 1.35"},
	} {
		c.change(step.files)
		flags += " " + step.flags
		c.run("plan root.yaml"+flags).shows(t, 0)
		if got := results(); (got > 0) != step.isNew {
			t.Errorf("after %s, the cache got %d new results", step.name, got)
		}
	}
	_, cache, _ := strings.Cut(c.env[0], "=")
	if info, err := os.Stat(filepath.Join(cache, "preadmit", "renders")); runtime.GOOS == "linux" && (err != nil || info.Mode().Perm() != 0o700) {
		t.Errorf("the cache is not private: %v, %v", info, err)
	}
}

func TestAnotherBuildDoesNotUseTheCache(t *testing.T) {
	c := newCheckout(t, testenv.Tree{"Chart.yaml": chartFile("chart"), "templates/a.yaml": object("ConfigMap", "a", "")})
	results, other := c.countResults(), filepath.Join(t.TempDir(), "preadmit")
	call{program: "cp", args: []string{binary, other}}.succeed(t)
	for i, program := range []string{binary, binary, other} {
		call{program: program, args: []string{"check", "."}, dir: c.dir, env: c.env}.succeed(t)
		if got := results(); (got == 0) != (i == 1) {
			t.Errorf("run %d added %d results", i, got)
		}
	}
}

func TestAChartIsDownloadedOnce(t *testing.T) {
	served := testenv.Tree{"db/Chart.yaml": chartFile("db"), "db/templates/a.yaml": object("ConfigMap", "db", "{{ .Values.key | default \"data\" }}: {}")}.Write(t)
	for _, args := range [][]string{{"package", "db"}, {"repo", "index", "."}} {
		call{program: testenv.Program(t, "helm"), args: args, dir: served}.succeed(t)
	}
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.FileServer(http.Dir(served)).ServeHTTP(w, r)
	}))
	defer server.Close()
	values := testenv.Tree{"db.yaml": "key: date"}.Write(t)
	files := testenv.Tree{"root.yaml": application("db", "x", `source: {repoURL: "`+repoURL+`", path: x}`,
		`sources: [{repoURL: "`+server.URL+`", chart: db, targetRevision: 1.0.0, helm: {valueFiles: [$values/db.yaml]}}, {repoURL: "https://git.example.com/values", ref: values}]`)}
	for i := range 5 {
		files[fmt.Sprint("charts/", i, "/Chart.yaml")] = chartFile("app") + "dependencies: [{name: db, version: 1.0.0, repository: '" + server.URL + "'}]"
	}
	c, plan := newCheckout(t, files), "plan root.yaml --repo https://git.example.com/values="+values
	c.run(plan+" --offline").shows(t, 2, "root.yaml:7: error", "--offline forbids")
	c.run("check charts").shows(t, 0, "5 objects in 5 apps")
	c.run("check charts").shows(t, 0, "5 objects in 5 apps")
	c.run(plan+" --offline").shows(t, 1, "root.yaml:7: error: ConfigMap db/db: date: unknown field", "(in db, from db/templates/a.yaml)")
	if got := requests.Load(); got != 2 {
		t.Errorf("%d requests, where the index and the archive are two", got)
	}
}

// cachedFiles returns the paths of the files in the checkout's cache.
func (c *checkout) cachedFiles() (files []string) {
	_, cache, _ := strings.Cut(c.env[0], "=")
	err := filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		c.t.Fatal(err)
	}
	return files
}

func TestTheVerdictOutlastsADamagedCache(t *testing.T) {
	c := newCheckout(t, testenv.Tree{
		"root.yaml": application("web", "web"), "web/Chart.yaml": chartFile("web"),
		"web/templates/a.yaml": object("ConfigMap", "a", "immutable: true\ndata: {a: old}"),
	})
	c.change(testenv.Tree{"web/templates/a.yaml": object("ConfigMap", "a", "immutable: true\ndata: {a: new}")})
	const plan = "plan root.yaml --offline --base main"
	want := c.run(plan)
	want.shows(t, 1, "immutable")
	for name, damage := range map[string]func(path string) error{
		"deleted": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"altered": func(path string) error {
			text, _ := os.ReadFile(path)
			return os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "old", "new")), 0o600)
		},
	} {
		for _, path := range c.cachedFiles() {
			if err := damage(path); err != nil {
				t.Fatal(err)
			}
		}
		if got := c.run(plan); got.stdout != want.stdout {
			t.Errorf("with its files %s:\n%s%s", name, got.stdout, got.stderr)
		}
	}
	c.run(plan+" --cache-size 1").shows(t, 1, "immutable")
	if files := c.cachedFiles(); len(files) != 1 {
		t.Errorf("a cache that fits nothing holds more than its lock: %v", files)
	}
}

func TestTheCacheShowsNoSecret(t *testing.T) {
	c := newCheckout(t, testenv.Tree{"Chart.yaml": chartFile("chart"), "templates/a.yaml": object("Secret", "a", "stringData: {a: hunter2}")})
	c.run("check .").shows(t, 0)
	files := c.cachedFiles()
	if len(files) == 0 {
		t.Error("no render is cached")
	}
	for _, path := range files {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), "hunter2") {
			t.Errorf("%s shows the Secret", path)
		}
	}
}

func TestEveryDownloadedChartMustMatchItsIndex(t *testing.T) {
	served := testenv.Tree{"db/Chart.yaml": chartFile("db"), "db/values.yaml": "{}"}.Write(t)
	for _, args := range [][]string{{"package", "db"}, {"repo", "index", "."}, {"package", "db", "--app-version", "altered"}} {
		call{program: testenv.Program(t, "helm"), args: args, dir: served}.succeed(t)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	c := newCheckout(t, testenv.Tree{
		"chart/Chart.yaml":            chartFile("app") + "dependencies: [{name: db, version: 1.0.0, repository: '" + server.URL + "'}]",
		"inflated/kustomization.yaml": "helmCharts: [{name: db, version: 1.0.0, repo: '" + server.URL + "'}]",
		"chart.yaml":                  application("chart", "chart"), "inflated.yaml": application("inflated", "inflated"),
		".preadmit.yaml": "kustomizeBuildOptions: --enable-helm",
	})
	for _, line := range []string{"check chart", "check chart --cache=false", "plan chart.yaml", "plan inflated.yaml", "render chart", "check inflated --enable-helm"} {
		c.run(line).shows(t, 2, "does not match the digest")
	}
}
