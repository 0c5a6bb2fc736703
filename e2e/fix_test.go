package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/preadmit/preadmit/internal/testenv"
)

// hasOnlyChanged fails unless dir holds the files of before, with those of changed in their place, and no other.
func hasOnlyChanged(t *testing.T, dir string, before, changed testenv.Tree) {
	t.Helper()
	count := 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == ".git/HEAD" {
			return err
		}
		count++
		want, isChanged := changed[path]
		if !isChanged {
			want = before[path]
		}
		got, err := os.ReadFile(filepath.Join(dir, path))
		if string(got) != want {
			t.Errorf("%s holds\n%s\nwant\n%s", path, got, want)
		}
		return err
	})
	if err != nil || count != len(before) {
		t.Errorf("%d files, want %d: %v", count, len(before), err)
	}
}

func withQuotes(text string) string { return strings.Replace(text, "1.10", `"1.10"`, 1) }

func asPowerShellSavesIt(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestFixKeepsEverythingButTheChangedLines(t *testing.T) {
	commented := "# head\n\n" + soundMap + "--- # second\n" + unquotedMap + "\n# tail"
	files := testenv.Tree{
		"a/a.yaml": commented, "b/utf16.yaml": asPowerShellSavesIt(actionlessRule), "b/sound.yaml": soundMap, "b/ci.yaml": "version: 1.10\n",
		"c/a.json":      `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"v": 1.10}}`,
		"d/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\nstringData:\n  token: ${TOKEN}\n",
	}
	dir := repositoryOf(t, files)
	if err := os.Chmod(filepath.Join(dir, "a/a.yaml"), 0o640); err != nil {
		t.Fatal(err)
	}
	runLine(t, dir, "fix . --dry-run").shows(t, 0, "would fix 3 files with 3 changes")
	hasOnlyChanged(t, dir, files, nil)

	runLine(t, dir, "fix . --enable server/secret-data").shows(t, 0, "fixed a/a.yaml\n    line 15: ConfigMap unquoted: data.version:", "fixed 3 files with 3 changes")
	changed := testenv.Tree{
		"a/a.yaml": withQuotes(commented), "c/a.json": withQuotes(files["c/a.json"]), "b/utf16.yaml": asPowerShellSavesIt(actionlessRule + "      action: replace\n"),
	}
	hasOnlyChanged(t, dir, files, changed)
	if info, err := os.Stat(filepath.Join(dir, "a/a.yaml")); err != nil || info.Mode() != 0o640 {
		t.Errorf("the mode was not kept: %v", err)
	}
	runLine(t, dir, "fix .").shows(t, 0, "nothing to change")
	hasOnlyChanged(t, dir, files, changed)
}

func TestFixWritesNothingIfAnyFileHasAnError(t *testing.T) {
	for _, fault := range []testenv.Tree{
		{"b/b.yaml": invalidService},
		{"b/b.yaml": invalidService, ".preadmit.yaml": "onError: warn\n"},
		{"b/b.yaml": invalidService, "b/kustomization.yaml": "resources: [b.yaml]\nnamePrefix: p-\n"},
		{"b/b.yaml": soundMap + "  c: [\n"},
		{"b/b.yaml": soundMap + unquotedMap},
		{"b/b.yaml": soundMap + strings.Repeat("#\n", 500), ".preadmit.yaml": "maxSize: 500\n"},
	} {
		fault["a/a.yaml"] = unquotedMap
		dir := repositoryOf(t, fault)
		runLine(t, dir, "fix .").shows(t, 1, "b/b.yaml", "no file was changed")
		hasOnlyChanged(t, dir, fault, nil)
	}
	unread := testenv.Tree{"a.yaml": unquotedMap, "k/kustomization.yaml": strings.Repeat("#\n", 500) + "patches: [{path: ../a.yaml}]\n"}
	runLine(t, repositoryOf(t, unread), "fix a.yaml --max-size 500").shows(t, 1, "k/kustomization.yaml: error", "no file was changed")

	files := testenv.Tree{"a.yaml": unquotedMap, "b.yaml": invalidService}
	dir := repositoryOf(t, files)
	runLine(t, dir, "fix a.yaml missing.yaml").shows(t, 2, "no file was changed")
	runLine(t, dir, "fix . --on-error warn").shows(t, 0, "b.yaml:5: error")
	hasOnlyChanged(t, dir, files, testenv.Tree{"a.yaml": withQuotes(unquotedMap)})
}

func TestFixWritesNothingIfOneFileDoesNotFit(t *testing.T) {
	files := testenv.Tree{"a/a.yaml": unquotedMap, "b/b.yaml": unquotedMap + strings.Repeat("# filler\n", 1000)}
	dir := repositoryOf(t, files)
	call{program: "bash", args: []string{"-c", "ulimit -f 4; preadmit fix ."}, dir: dir}.run(t).shows(t, 2, "b/b.yaml: file too large; no file was changed")
	hasOnlyChanged(t, dir, files, nil)
}

func TestFixKeepsAFileWhoseObjectsAreAllDropped(t *testing.T) {
	example, err := os.ReadFile(testenv.Root("internal", "rules", "operators", "otel", "examples", "sidecar-services.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	collector, service, _ := strings.Cut(string(example), "---\n")
	files := testenv.Tree{"collector.yaml": collector, "service.yaml": service, "kustomization.yaml": "resources: [collector.yaml, service.yaml]\n"}
	dir := repositoryOf(t, files)
	runLine(t, dir, "fix . --only otel/sidecar-services").shows(t, 0, "fixed service.yaml", "dropped the Service")
	hasOnlyChanged(t, dir, files, testenv.Tree{"service.yaml": ""})
}

func TestFixNeverTouchesTemplatesOrPatches(t *testing.T) {
	files := testenv.Tree{
		"chart/Chart.yaml": "name: a\n", "chart/templates/a.yaml": unquotedMap, "chart/crds/a.yaml": unquotedMap,
		"prod/kustomization.yaml": "patches: [{path: deep/a.yaml}, {path: ../patches/a.yaml}]\n",
		"prod/deep/a.yaml":        unquotedMap, "prod/unlisted.yaml": unquotedMap, "patches/a.yaml": unquotedMap,
	}
	dir := repositoryOf(t, files)
	for path := range files {
		runLine(t, dir, "fix "+path).shows(t, 0, "nothing to change")
		runLine(t, filepath.Join(dir, filepath.Dir(path)), "fix .").shows(t, 0, "left alone", "nothing to change")
	}
	hasOnlyChanged(t, dir, files, nil)
}

func TestFixEditsAResourceOnlyIfEveryOverlayStaysTheSame(t *testing.T) {
	named := func(name string) string { return strings.Replace(actionlessRule, "name: m\n", "name: "+name+"\n", 1) }
	patch := func(kind, name, operation string) string {
		return "- target: {kind: " + kind + ", name: " + name + "}\n  patch: '- " + operation + "'\n"
	}
	files := testenv.Tree{
		"base/kustomization.yaml": "resources: [safe.yaml, partial.yaml, emptied.yaml, copied.yaml]\nconfigMapGenerator: [{name: c, envs: [c.env]}]\n",
		"base/c.env":              "A=b\n",
		"base/safe.yaml":          named("safe"),
		"base/partial.yaml":       invalidService + "  clusterIP: \"\"\n",
		"base/emptied.yaml":       "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: emptied\n  generation: 1\n",
		"base/copied.yaml":        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: copied\nstringData:\n  a: b\n",
		"prod/kustomization.yaml": "resources: [../base]\npatches:\n" +
			patch("Service", "portless", "{op: add, path: /spec/ports, value: [{port: 80}]}") +
			patch("ConfigMap", "emptied", "{op: remove, path: /metadata/generation}") +
			patch("Secret", "copied", "{op: add, path: /stringData, value: {c: d}}"),
		"offline/kustomization.yaml": "resources: [a.yaml, missing.yaml]\n",
		"offline/a.yaml":             actionlessRule,
	}
	for _, args := range []string{"fix .", "fix base offline", "fix base/safe.yaml base/partial.yaml base/emptied.yaml base/copied.yaml offline/a.yaml"} {
		dir := repositoryOf(t, files)
		runLine(t, dir, args+" --enable server/secret-data").shows(t, 0,
			"left alone base/partial.yaml: it is incomplete",
			"left alone base/emptied.yaml: with its changes, a copy of prod does not build",
			"left alone base/copied.yaml: with its changes, prod would give other objects",
			"left alone offline/a.yaml: offline uses it and cannot be built",
			"fixed 1 file with 1 change")
		hasOnlyChanged(t, dir, files, testenv.Tree{"base/safe.yaml": named("safe") + "      action: replace\n"})
	}
}

func TestNoSourceGetsADerivedDefault(t *testing.T) {
	const limits = "apiVersion: v1\nkind: LimitRange\nmetadata:\n  name: bounds\nspec:\n  limits:\n  - {type: Container, max: {memory: 2Gi}}\n"
	files := testenv.Tree{"limits.yaml": limits, "Kptfile": "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: a}\n"}
	dir := repositoryOf(t, files)
	expectParts(t, runLine(t, dir, "render limits.yaml").stdout, "defaultRequest")
	runLine(t, dir, "fix .").shows(t, 0, "nothing to change")
	call{program: testenv.Program(t, "kpt"), args: []string{"fn", "eval", ".", "--exec", "preadmit"}, dir: dir}.succeed(t)
	expectParts(t, textOf(t, dir, "limits.yaml"), "max:", "!default")
}
