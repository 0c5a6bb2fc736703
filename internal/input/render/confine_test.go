package render

import (
	"archive/tar"
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// packed returns files as a .tgz.
func packed(t *testing.T, files tree) string {
	t.Helper()
	var archive strings.Builder
	zipped := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipped)
	for name, content := range files {
		if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
			t.Fatal(err)
		}
		_, _ = writer.Write([]byte(content))
	}
	_ = writer.Close()
	_ = zipped.Close()
	return archive.String()
}

func chartNamed(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

func TestNoSchemaReadsALocalFileUnderARoot(t *testing.T) {
	needsHelm(t)
	schema := `{"$ref": "file://` + filepath.ToSlash(tree{"a.json": "{}"}.Write(t)) + `/a.json"}`
	inner := packed(t, tree{"b/Chart.yaml": chartNamed("b"), `b\values.schema.json`: "\uFEFF{\"title\": \"\xff\", " + schema[1:]})
	for place, files := range map[string]tree{
		"values.schema.json":                               {"app/values.schema.json": schema},
		"charts/a/values.schema.json":                      {"app/charts/a/Chart.yaml": chartNamed("a"), "app/charts/a/values.schema.json": schema},
		"charts/a.tgz/a/charts/b.tgz/b/values.schema.json": {"app/charts/a.tgz": packed(t, tree{"a/Chart.yaml": chartNamed("a"), "a/charts/b.tgz": inner})},
		"charts/a-1.0.0.tgz/a/values.schema.json": {
			"app/Chart.yaml": chartYAML + "dependencies: [{name: a, version: 1.0.0, repository: 'file://../a'}]", "a/Chart.yaml": chartNamed("a"), "a/values.schema.json": schema,
		},
	} {
		dir := with(tree{"app/Chart.yaml": chartYAML}, files).Write(t)
		_ = refused(t, filepath.Join(dir, "app"), Options{Root: paths.Root(dir)}, place+": a $ref leads to a local file")
		rendered(t, filepath.Join(dir, "app"), Options{Root: paths.Root(dir), Helm: helm.Options{SkipSchemaValidation: true}})
	}

	dir := tree{
		"kustomization.yaml":    "helmCharts: [{name: app}]",
		"charts/app/Chart.yaml": chartYAML, "charts/app/values.yaml": "{}", "charts/app/values.schema.json": schema,
		"pulls/kustomization.yaml": "helmCharts: [{name: other, repo: 'file:///nowhere'}]",
	}.Write(t)
	options := Options{Root: paths.Root(dir), Kustomize: kustomize.Options{EnableHelm: true}}
	_ = refused(t, dir, options, "values.schema.json: a $ref")
	t.Log("in a program that is no worker")
	worker.SetAvailable(false)
	defer worker.SetAvailable(true)
	_ = refused(t, dir, options, "values.schema.json: a $ref")
	_ = refused(t, filepath.Join(dir, "pulls"), options, "cannot be checked once it is pulled")
}

func TestLockFilesStayInsideTheRoot(t *testing.T) {
	needsHelm(t)
	for locked, want := range map[string]string{
		"{name: a, repository: 'file://../../a'}": "leads outside the repository",
		"{name: ../../../a}":                      "leads outside the charts folder",
	} {
		for _, lock := range []string{"Chart.lock", "requirements.lock"} {
			dir := tree{
				"repo/app/Chart.yaml": chartYAML + "dependencies: [{name: a, version: 1.0.0, repository: 'file://../a'}]",
				"repo/app/" + lock:    "dependencies: [" + locked + "]", "repo/a/Chart.yaml": chartNamed("a"), "a/Chart.yaml": chartNamed("a"),
			}.Write(t)
			_ = refused(t, filepath.Join(dir, "repo", "app"), Options{Root: paths.Root(filepath.Join(dir, "repo"))}, want)
		}
	}
}
