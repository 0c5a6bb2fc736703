package render

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// fakeDownloads has a path for each request that it serves.
type fakeDownloads map[string]string

func (d fakeDownloads) get(request ...string) (string, error) {
	if path, ok := d[strings.Join(request, " ")]; ok {
		return path, nil
	}
	return "", fmt.Errorf("%q is not in the cache", request)
}

func (d fakeDownloads) Chart(_ context.Context, repository, name, version string) (string, error) {
	return d.get(repository, name, version)
}

func (d fakeDownloads) Git(_ context.Context, repoURL, revision string) (string, error) {
	return d.get(repoURL, revision)
}

func (d fakeDownloads) File(_ context.Context, url string) (string, error) { return d.get(url) }

func fileWith(t *testing.T, text string) string {
	t.Helper()
	return filepath.Join(tree{"file": text}.Write(t), "file")
}

func packedChart(t *testing.T, more tree) string {
	t.Helper()
	return fileWith(t, packed(t, with(tree{
		"db/Chart.yaml": chartNamed("db"), "db/values.yaml": "a: default", "db/templates/a.yaml": configMap("{{ .Chart.Name }}-{{ .Values.a }}"),
	}, more)))
}

// keepsFiles fails the test if the names of the files below dir have changed at its end.
func keepsFiles(t *testing.T, dir string) {
	t.Helper()
	list := func() (names []string) {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			names = append(names, path)
			return nil
		})
		return names
	}
	before := list()
	t.Cleanup(func() {
		if after := list(); !slices.Equal(before, after) {
			t.Errorf("the files are now %v", after)
		}
	})
}

func TestDependenciesComeFromDownloads(t *testing.T) {
	withEachHelm(t, func(t *testing.T) {
		archive := packedChart(t, nil)
		downloads := fakeDownloads{"oci://localhost/charts db ^1": archive, "@own db 1.0.0": archive, "https://localhost/values.yaml?a=[1]": fileWith(t, "one: {a: url}")}
		top := tree{
			"app/Chart.yaml": chartYAML + "dependencies:\n- {name: db, alias: one, version: ^1, repository: 'oci://localhost/charts'}\n" +
				"- {name: db, alias: two, version: 1.0.0, repository: 'alias:own'}\n- {name: local, version: 1.x, repository: 'file://../local'}\n",
			"app/charts/old.tgz": packed(t, tree{"old/Chart.yaml": chartNamed("old"), "old/templates/a.yaml": configMap("unwanted")}),
			"local/Chart.yaml":   chartNamed("local"), "local/templates/a.yaml": configMap("from-local"),
			"local/.helmignore": "b.yaml", "local/templates/b.yaml": configMap("unwanted"),
			"gone/Chart.yaml": chartYAML + "dependencies: [{name: db, version: 1.0.0, repository: 'https://u:hunter2@localhost'}]",
		}.Write(t)
		keepsFiles(t, top)
		options := Options{Root: paths.Root(top), Downloads: downloads, Helm: helm.Options{ValueFiles: []string{"https://localhost/values.yaml?a=[1]"}}}
		got := rendered(t, filepath.Join(top, "app"), options)
		wantAll(t, got, "name: one-url", "name: two-default", "from-local")
		if strings.Count(got, "kind: ConfigMap") != 3 {
			t.Error(got)
		}
		if err := refused(t, filepath.Join(top, "gone"), options, "cannot download the chart db 1.0.0 from the chart repository https://(secret)@localhost"); isInputError(err) {
			t.Error(err)
		}
	})
}

func TestALockPinsTheDownloadsWhileItIsInSync(t *testing.T) {
	withEachHelm(t, func(t *testing.T) {
		const chart = chartYAML + "dependencies: [{name: db, version: '>=1.0.0', repository: 'file://../db', alias: x, condition: a.b, tags: [t], import-values: [d, {child: c, parent: p}]}]\n"
		t.Chdir(tree{"app/Chart.yaml": chart, "db/Chart.yaml": chartNamed("db"), "db/templates/a.yaml": configMap("from-db")}.Write(t))
		runIn(t, "app", "helm", "dependency", "update")
		if err := os.RemoveAll("app/charts"); err != nil {
			t.Fatal(err)
		}
		options := Options{Downloads: fakeDownloads{}}
		wantAll(t, rendered(t, "app", options), "from-db")

		rewrite(t, "db/Chart.yaml", strings.Replace(chartNamed("db"), "1.0.0", "1.1.0", 1))
		_ = refused(t, "app", options, `Chart.lock: the dependency "db" has the version "1.1.0"`)

		rewrite(t, "app/Chart.yaml", strings.Replace(chart, ">=1", ">=2", 1))
		if err := refused(t, "app", options, "out of sync"); !isInputError(err) {
			t.Error(err)
		}
	})
}

func rewrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestHelmDownloadsNoSchema(t *testing.T) {
	needsHelm(t)
	const schema = `{"$ref": "https://localhost:0/schema.json"}`
	options := Options{Downloads: fakeDownloads{"https://localhost db ": packedChart(t, tree{"db/values.schema.json": schema})}, Kustomize: kustomize.Options{EnableHelm: true}}
	for _, files := range []tree{{"Chart.yaml": chartYAML, "values.schema.json": schema}, {"kustomization.yaml": "helmCharts: [{name: db, repo: 'https://localhost'}]"}} {
		if result, err := Render(t.Context(), files.Write(t), options); err != nil || len(result.Notes) != 1 || result.Notes[0].Kind != finding.Incomplete {
			t.Errorf("got %v, %v", result.Notes, err)
		}
	}
}

func TestKustomizeGetsEverythingFromDownloads(t *testing.T) {
	needsHelm(t)
	remote := with(overlay, tree{
		"part/kustomization.yaml": "kind: Component\nnameSuffix: -part\nresources: ['https://localhost/nested.yaml']",
		"more/kustomization.yaml": "resources: [a.yaml]", "more/a.yaml": configMap("more"),
	}).Write(t)
	downloads := fakeDownloads{
		"https://localhost/team/repo v1": remote, "git@localhost:team/repo.git ": remote, "https://localhost/team/repo ": remote,
		"https://localhost/team/repo/more": fileWith(t, "<html>"), "https://localhost/a/b/latest": fileWith(t, configMap("latest")),
		"https://localhost/nested.yaml": fileWith(t, configMap("nested")), "https://localhost/data.txt": fileWith(t, "text"),
		"https://localhost/patch.yaml": fileWith(t, configMap("latest")+"data: {patched: 'true'}"),
		"oci://localhost db 1.0.0":     packedChart(t, tree{"db/prod.yaml": "a: prod"}), "https://localhost db ": packedChart(t, nil),
	}
	dir := tree{
		"kustomization.yaml": `
resources: ['https://localhost/team/repo//app?ref=v1', 'https://localhost/team/repo/more', 'https://localhost/a/b/latest']
components: ['git@localhost:team/repo.git/part']
patches: [{path: 'https://localhost/patch.yaml'}]
configMapGenerator: [{name: data, files: ['https://localhost/data.txt']}]
helmCharts:
- {name: db, repo: 'oci://localhost', version: 1.0.0, valuesFile: charts/db-1.0.0/db/prod.yaml}
- {name: db, repo: 'https://localhost', valuesInline: {a: inline}}
- {name: app}`,
		"charts/app/Chart.yaml": chartYAML, "charts/app/values.yaml": "{}", "charts/app/templates/a.yaml": configMap("own"),
	}.Write(t)
	keepsFiles(t, dir)
	keepsFiles(t, remote)
	got := rendered(t, dir, Options{Root: paths.Root(dir), Downloads: downloads, Kustomize: kustomize.Options{EnableHelm: true}})
	wantAll(t, got, "old-web-part", "more-part", "nested-part", `patched: "true"`, "data.txt: text", "db-prod-part", "db-inline-part", "own-part")
}

func TestDownloadsKeepToTheirLimits(t *testing.T) {
	const generator = "apiVersion: builtin\nkind: HelmChartInflationGenerator\nmetadata: {name: g}\nname: db\nrepo: https://localhost\n"
	for _, test := range []struct{ kustomization, file, want string }{
		{"resources: ['ssh://localhost/a/b//file']", "", "leads outside"},
		{"resources: ['ssh://localhost/a/b//base']", "", "leads outside"},
		{"resources: ['ssh://localhost/a/b//link']", "", "is not a folder of that repository"},
		{"resources: ['ssh://localhost/a/b//../repo']", "", "is not the URL of a folder"},
		{"resources: ['https://localhost/bomb.yaml']", "", "https://localhost/bomb.yaml: the aliases expand"},
		{"crds: ['https://localhost/large.yaml']", "", "https://localhost/large.yaml: the input is larger"},
		{"resources: ['https://localhost/gone.yaml']", "", "cannot download https://localhost/gone.yaml"},
		{"transformers: [a.yaml]", "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\nPath: https://localhost/a.yaml", "is not downloaded"},
		{"generators: [a.yaml]", generator, "cannot download the chart db"},
		{"helmCharts: [{name: db, repo: 's3://bucket'}]", "", "no Helm plugin is run"},
	} {
		top := tree{
			"repo/kustomization.yaml": test.kustomization, "repo/a.yaml": test.file, "repo/other/kustomization.yaml": "namePrefix: a",
			"remote/file/kustomization.yaml": "configMapGenerator: [{name: a, files: [../../repo/a.yaml]}]",
			"remote/base/kustomization.yaml": "resources: [../../repo/other]", "remote/link": "-> ../repo/other",
		}.Write(t)
		downloads := fakeDownloads{
			"ssh://localhost/a/b ":        filepath.Join(top, "remote"), //nolint:gocritic // An empty revision follows the space.
			"https://localhost/bomb.yaml": fileWith(t, aliasBomb()), "https://localhost/large.yaml": fileWith(t, strings.Repeat("#", 9000)),
		}
		dir := filepath.Join(top, "repo")
		_ = refused(t, dir, Options{Root: paths.Root(dir), MaxSize: 8000, Downloads: downloads, Kustomize: kustomize.Options{EnableHelm: true, LoadRestrictor: "LoadRestrictionsNone"}}, test.want)
	}
	if err := helm.Unpack(packedChart(t, tree{"db/../../a": ""}), t.TempDir()); !isInputError(err) {
		t.Errorf("an archive that leaves its folder: %v", err)
	}
}
