package render

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/testenv"
)

// withEachHelm runs a test with the linked Helm, and with the programs of Helm 4 and 3, away from the user's settings.
// The programs are also on PATH as "helm".
func withEachHelm(t *testing.T, test func(t *testing.T)) {
	for _, name := range []string{"linked", "helm", "helm3"} {
		t.Run(name, func(t *testing.T) {
			if name != "linked" {
				skipIfShort(t)
				putFirstOnPath(t, tree{"helm": "-> " + testenv.Program(t, name)})
				useHelmProgram(t)
			}
			t.Setenv("HELM_CONFIG_HOME", t.TempDir())
			test(t)
		})
	}
}

// helmProgram is what [rendered] and [refused] render with, if it is set.
var helmProgram string

func useHelmProgram(t *testing.T) {
	helmProgram = "helm"
	t.Cleanup(func() { helmProgram = "" })
}

func needsHelm(t *testing.T) {
	t.Helper()
	skipIfShort(t)
	testenv.Program(t, "helm")
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test runs Helm or kustomize many times")
	}
}

var valuesTemplate = configMap("values") + "data: {{ toJson .Values }}\n"

func TestChartGetsArgoCDsFlags(t *testing.T) {
	withEachHelm(t, func(t *testing.T) {
		dir := tree{
			"Chart.yaml":    chartYAML + "kubeVersion: '>=1.20.0'\n",
			"crds/crd.yaml": configMap("from-crds"),
			"templates/facts.yaml": configMap("{{ .Release.Name }}.{{ .Release.Namespace }}") +
				`data: {version: {{ .Capabilities.KubeVersion }}, api: {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }} }`,
			"templates/hook.yaml": configMap("a-hook") + "  annotations: {helm.sh/hook: pre-install}\n",
			"templates/test.yaml": configMap("a-test") + "  annotations: {helm.sh/hook: test}\n",
		}.Write(t)
		got := rendered(t, dir, Options{
			Namespace: "shop", KubeVersion: "v1.33.2-eks-1a2b", APIVersions: []string{"example.com/v1/Widget"}, Helm: helm.Options{ReleaseName: "web"},
		})
		wantAll(t, got, "# Source: app/templates/facts.yaml", "name: web.shop", "version: v1.33.2,", "api: true", "from-crds", "a-hook", "a-test")

		t.Setenv("HELM_NAMESPACE", "the-users-own")
		got = rendered(t, dir, Options{Helm: helm.Options{SkipCRDs: true, SkipTests: true}})
		wantAll(t, got, "name: release-name.default", "api: false", "a-hook")
		if strings.Contains(got, "from-crds") || strings.Contains(got, "a-test") {
			t.Errorf("not skipped:\n%s", got)
		}
	})
}

func TestValuesOverrideInArgoCDsOrder(t *testing.T) {
	withEachHelm(t, func(t *testing.T) {
		t.Chdir(tree{
			"app/Chart.yaml": chartYAML, "app/templates/values.yaml": valuesTemplate,
			"app/values.yaml": "{a: chart, b: chart, c: chart, d: chart, e: chart}",
			"app/env/1.yaml":  "{b: named, c: named}", "app/env/2.yaml": "{b: globbed, f: globbed}",
			`x,"y".yaml`: "{g: odd-name}",
		}.Write(t))
		got := rendered(t, "app", Options{Helm: helm.Options{
			ValueFiles: []string{"env/1.yaml", "env/*.yaml", "missing.yaml", `x,"y".yaml`}, IgnoreMissingValueFiles: true,
			Values: "{c: inline, d: inline}", Set: []string{"d=1"}, SetString: []string{"e=2"},
		}})
		wantAll(t, got, `{"a":"chart","b":"globbed","c":"inline","d":1,"e":"2","f":"globbed","g":"odd-name"}`)
		wantAll(t, rendered(t, "app", Options{Helm: helm.Options{ValueFiles: []string{"env/*.yaml", "env/1.yaml"}}}), `"b":"named"`)
	})
}

func TestMissingDependenciesAreBuiltInACopy(t *testing.T) {
	withEachHelm(t, func(t *testing.T) {
		needsHelm(t)
		served := tree{"remote/Chart.yaml": "apiVersion: v2\nname: remote\nversion: 1.0.0\n", "remote/templates/a.yaml": configMap("from-remote")}.Write(t)
		files := http.FileServer(http.Dir(served))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			if strings.HasPrefix(r.URL.Path, "/private") && password != "hunter2" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			r.URL.Path = strings.TrimPrefix(r.URL.Path, "/private")
			files.ServeHTTP(w, r)
		}))
		defer server.Close()
		runIn(t, served, "helm", "package", "remote")
		runIn(t, served, "helm", "repo", "index", ".")
		chart := func(repository string) string {
			return chartYAML + "dependencies:\n- {name: local, version: 1.0.0, repository: 'file://../local'}\n- {name: remote, version: 1.0.0, repository: '" + repository + "'}\n"
		}
		t.Chdir(tree{
			"app/Chart.yaml": chart(server.URL), "private/Chart.yaml": chart(server.URL + "/private"),
			"local/Chart.yaml": "apiVersion: v2\nname: local\nversion: 1.0.0\n", "local/templates/a.yaml": configMap("from-local"),
		}.Write(t))

		wantAll(t, rendered(t, "app", Options{Root: "."}), "from-local", "from-remote")
		if entries, _ := os.ReadDir("app"); len(entries) != 1 {
			t.Errorf("the chart was changed: %v", entries)
		}
		_ = refused(t, "app", Options{Root: "app"}, "local: this path leads outside")

		if err := refused(t, "private", Options{}, "the chart repository "+server.URL+"/private cannot be reached: 401 Unauthorized"); isInputError(err) {
			t.Errorf("a failed download is not the input's fault: %v", err)
		}
		t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(tree{"r.yaml": "repositories: [{name: own, username: u, password: hunter2, url: '" + server.URL + "/private'}]"}.Write(t), "r.yaml"))
		wantAll(t, rendered(t, "private", Options{}), "from-remote")

		t.Setenv("HELM_CACHE_HOME", t.TempDir())
		runIn(t, "app", "helm", "dependency", "update")
		if err := os.Rename("app/charts", "vendored"); err != nil {
			t.Fatal(err)
		}
		t.Log("with a Chart.lock")
		wantAll(t, rendered(t, "app", Options{}), "from-remote")

		if err := os.Rename("vendored", "app/charts"); err != nil {
			t.Fatal(err)
		}
		server.Close()
		t.Log("with nothing missing")
		wantAll(t, rendered(t, "app", Options{}), "from-remote")
	})
}

func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return string(output)
}

func TestChartStaysInsideTheRoot(t *testing.T) {
	dir := tree{
		"secret.yaml": "a: b", "repo/app/Chart.yaml": chartYAML, "repo/common/link.yaml": "-> ../../secret.yaml",
		"repo/linked/Chart.yaml": chartYAML, "repo/linked/files": "-> ../common",
	}.Write(t)
	t.Chdir(filepath.Join(dir, "repo", "app"))
	for file, want := range map[string]string{
		"../../secret.yaml": "outside", filepath.Join(dir, "secret.yaml"): "outside", "../common/link.yaml": "outside",
		"../common/*.yaml": "outside", "../../*.yaml": "outside", "http://localhost/values.yaml": "is a URL", "../common": "not a regular file",
	} {
		_ = refused(t, ".", Options{Root: "..", Helm: helm.Options{ValueFiles: []string{file}, IgnoreMissingValueFiles: true}}, want)
	}
	_ = refused(t, ".", Options{Helm: helm.Options{ValueFiles: []string{"--post-renderer=x"}}}, "there is no value file")
	_ = refused(t, ".", Options{Helm: helm.Options{ReleaseName: `{{ env "HOME" }}`}}, "is not a release name")
	_ = refused(t, "../linked", Options{Root: ".."}, "link.yaml: this path leads outside")
}

func TestAMissingHelmIsNotTheInputsFault(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	useHelmProgram(t)
	if err := refused(t, tree{"Chart.yaml": chartYAML}.Write(t), Options{}, "needs the helm program"); isInputError(err) {
		t.Error(err)
	}
}

func TestEndlessHelmOutputIsCutOff(t *testing.T) {
	putFirstOnPath(t, tree{"helm": "#!/bin/sh\nyes\n"})
	useHelmProgram(t)
	if err := refused(t, tree{"Chart.yaml": chartYAML}.Write(t), Options{MaxSize: 1 << 20}, "larger than the limit of 1Mi"); !isInputError(err) {
		t.Error(err)
	}
}

func TestHelmIsStoppedWithItsChildren(t *testing.T) {
	chart, pipe := tree{"Chart.yaml": chartYAML}.Write(t), filepath.Join(t.TempDir(), "alive")
	runIn(t, chart, testenv.Program(t, "mkfifo"), pipe)
	putFirstOnPath(t, tree{"helm": "#!/bin/sh\n(sleep 30; echo survived) > " + pipe + " &\nwait\n"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() {
		_, err := Render(ctx, chart, Options{HelmSetup: renderer.Helm{Program: "helm"}})
		done <- err
	}()
	// The pipe opens when the child has started, and ends when it is gone.
	alive, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if said, _ := io.ReadAll(alive); len(said) > 0 {
		t.Errorf("the child %s", said)
	}
}
