package render

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestMain(m *testing.M) {
	if code, ran := RunWorker(os.Args); ran {
		os.Exit(code)
	}
	os.Exit(m.Run())
}

type tree = testenv.Tree

const chartYAML = "apiVersion: v2\nname: app\nversion: 1.0.0\n"

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

// rendered returns the text of a source that must render.
func rendered(t *testing.T, path string, options Options) string {
	t.Helper()
	options.HelmSetup.Program = helmProgram
	result, err := Render(t.Context(), path, options)
	sources := result.Sources
	if err != nil {
		t.Fatal(err)
	}
	if len(sources) != 1 || sources[0].Name != path {
		t.Fatalf("want one source named %s, got %v", path, sources)
	}
	return string(sources[0].Data)
}

// refused returns the error of a source that must not render.
func refused(t *testing.T, path string, options Options, want string) error {
	t.Helper()
	options.HelmSetup.Program = helmProgram
	result, err := Render(t.Context(), path, options)
	sources := result.Sources
	if err == nil || sources != nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("want only an error with %q, got %d sources and: %v", want, len(sources), err)
	}
	return err
}

func isInputError(err error) bool {
	_, ok := errors.AsType[*manifest.InputError](err)
	return ok
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func putFirstOnPath(t *testing.T, programs tree) {
	t.Helper()
	t.Setenv("PATH", programs.Write(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestDetect(t *testing.T) {
	dir := tree{
		"chart/Chart.yaml": "", "short/kustomization.yml": "", "bare/Kustomization": "",
		"both/Chart.yaml": "", "both/kustomization.yaml": "", "plain/below/Chart.yaml": "", "file.yaml": "",
	}.Write(t)
	for path, want := range map[string]Kind{
		"chart": Chart, "short": Kustomization, "bare": Kustomization, "both": Kustomization, "plain": Directory, "file.yaml": File,
	} {
		if got, err := Detect(filepath.Join(dir, path)); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
		}
	}
	if _, err := Detect(filepath.Join(dir, "missing")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing path: %v", err)
	}
}

func TestOptionsImplyAKind(t *testing.T) {
	options := Options{Namespace: "apps"}
	if kind, err := options.ImpliedKind(); kind != "" || err != nil {
		t.Errorf("common options: %q, %v", kind, err)
	}
	options.Helm.SkipCRDs = true
	if kind, err := options.ImpliedKind(); kind != Chart || err != nil {
		t.Errorf("a Helm option: %q, %v", kind, err)
	}
	options.Directory.Recurse = true
	if _, err := options.ImpliedKind(); err == nil {
		t.Error("options for two kinds were accepted")
	}
	_ = refused(t, t.TempDir(), Options{Kind: Chart}, "is a directory")
}

func TestAPanicBecomesAnError(t *testing.T) {
	_, err := interruptible(t.Context(), "app", func() (Result, error) { return []Result{}[len(t.Name())], nil })
	if !isInputError(err) || !strings.HasPrefix(err.Error(), "app: rendering crashed on this input: runtime error: index out of range") {
		t.Errorf("got %v", err)
	}
}

func TestPipesAndLoopsAreNamed(t *testing.T) {
	t.Chdir(tree{
		"pipe/kustomization.yaml": "resources: [a.yaml]", "loop/kustomization.yaml": "resources: [a.yaml]", "loop/a.yaml": "-> a.yaml",
		"plain/a.yaml": "-> a.yaml", "chart/Chart.yaml": chartYAML, "looped/Chart.yaml": chartYAML, "looped/a.yaml": "-> a.yaml",
	}.Write(t))
	runIn(t, ".", testenv.Program(t, "mkfifo"), "pipe/a.yaml", "chart/a.yaml")
	for path, want := range map[string]string{
		"pipe": "pipe/a.yaml: this is not a regular file", "loop": "loop/a.yaml: the symlinks in this path form a loop",
		"plain": "plain/a.yaml: the symlinks in this path form a loop", "chart": "chart/a.yaml: this is not a regular file", "looped": "looped/a.yaml: ",
	} {
		if err := refused(t, path, Options{}, want); !isInputError(err) {
			t.Error(err)
		}
	}
}
