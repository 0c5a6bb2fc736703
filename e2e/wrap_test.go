package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// standIns installs the wrapper as deploy/wrapper does, in front of the real programs.
func standIns(t *testing.T, helm string) (dir string, env []string) {
	t.Helper()
	script, err := os.ReadFile(testenv.Root("deploy", "wrapper", "stand-in.sh"))
	if err != nil {
		t.Fatal(err)
	}
	dir = testenv.Tree{"helm": string(script), "kustomize": string(script), "preadmit": "-> " + binary}.Write(t)
	programs := testenv.Tree{"helm": "-> " + testenv.Program(t, helm), "kustomize": "-> " + testenv.Program(t, "kustomize")}.Write(t)
	return dir, []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH"), "PREADMIT_PROGRAMS=" + programs}
}

func TestWrapperServesArgoCDsOwnCalls(t *testing.T) {
	for _, name := range []string{"helm", "helm3"} {
		t.Run(name, func(t *testing.T) {
			dir, env := standIns(t, name)
			repository := writePluginRepository(t, testenv.Tree{
				"apps/chart/templates/bad.yaml": refusedPort,
				"apps/needy/Chart.yaml":         smallChart + "dependencies: [{name: web, version: 1.0.0, repository: 'file://../chart'}]",
			})
			helm := func(app, args string) call {
				return call{program: filepath.Join(dir, "helm"), args: strings.Fields(args), dir: filepath.Join(repository, "apps", app), env: env}
			}
			template := "template . --name-template shop --namespace prod --kube-version 1.34.3 --api-versions example.com/v1/Widget --include-crds"
			got := helm("chart", template).succeed(t)
			expectParts(t, got.stdout, addedAction, "prod v1.34.3 true", "99999")
			expectParts(t, got.stderr, "99999")

			// Argo CD builds the dependencies when it sees these words.
			got = helm("needy", template).run(t)
			if got.code != 1 || got.stdout != "" {
				t.Errorf("got %+v", got)
			}
			expectParts(t, got.stderr, "found in Chart.yaml, but missing in charts/ directory")

			for _, args := range []string{"version --short", "show values .", "template --help", "show chart missing"} {
				wrapped := helm("chart", args)
				direct := wrapped
				direct.program = testenv.Program(t, name)
				if got, want := wrapped.run(t), direct.run(t); got != want {
					t.Errorf("%s: got %+v, want %+v", args, got, want)
				}
			}
		})
	}
}

func TestWrapperNormalizesOnlyTheFinalOutput(t *testing.T) {
	dir, env := standIns(t, "helm")
	// The patch fails if the chart's output already has an action.
	repository := writePluginRepository(t, testenv.Tree{"apps/kustomization.yaml": `helmGlobals: {chartHome: .}
helmCharts: [{name: chart, releaseName: shop}]
patches:
  - target: {kind: ServiceMonitor}
    patch: '[{"op": "test", "path": "/spec/endpoints/0/relabelings/0", "value": {"targetLabel": "node"}}]'
`})
	got := call{program: filepath.Join(dir, "kustomize"), args: []string{"build", filepath.Join(repository, "apps"), "--enable-helm"}, dir: repository, env: env}.succeed(t)
	expectParts(t, got.stdout, addedAction)
}

func TestWrap(t *testing.T) {
	// This helm prints its standard input, and exits with $CODE.
	path := pathWith(t, testenv.Tree{
		"helm":      "#!/bin/sh\ncat\necho said >&2\nexit ${CODE:-0}\n",
		"helm-loop": "#!/bin/sh\nexec preadmit wrap -- helm-loop \"$@\"\n",
	})
	repository := writePluginRepository(t, testenv.Tree{
		".git/HEAD": "", "apps/chart/.preadmit.yaml": "onError: fail", "apps/overlay/.preadmit.yaml": "schemas: [../../../outside]",
		"typo/.preadmit.yaml": "disabel: [a]", "rule/.preadmit.yaml": "disable: [server/defalts]",
	})
	for name, test := range map[string]struct {
		args, stdin, exit string
		code              int
		stdout, stderr    string
	}{
		"another call passes through":     {"-- helm registry login", actionless, "7", 7, actionless, "said"},
		"so does one that writes files":   {"helm template --output-dir out .", actionless, "0", 0, actionless, "said"},
		"a failed render prints nothing":  {"-- helm template .", actionless, "3", 3, "", "said"},
		"an error only warns":             {"-- helm template .", refusedPort, "0", 0, refusedPort, "99999"},
		"unreadable output is passed on":  {"-- helm template .", "Pulled: web\n", "0", 0, "Pulled: web\n", "passed on as it is"},
		"unless errors are to fail":       {"--on-error fail -- helm template .", "Pulled: web\n", "0", 1, "", "line 1"},
		"an app can choose to fail":       {"-- helm template apps/chart", refusedPort, "0", 1, "", "99999"},
		"an app's config is confined":     {"-- helm template apps/overlay", actionless, "0", 0, actionless, "outside the repository"},
		"a typo in it blocks nothing":     {"-- helm template typo", actionless, "0", 0, actionless, "typo/.preadmit.yaml:1"},
		"nor does an unknown rule":        {"-- helm template rule", actionless, "0", 0, actionless, "rule/.preadmit.yaml: no rule"},
		"unless the admin says so":        {"--on-error fail -- helm template typo", actionless, "0", 2, "", "typo/.preadmit.yaml:1"},
		"the output's size is limited":    {"--max-size 10 -- helm template .", actionless, "0", 1, "", "larger than"},
		"a missing program":               {"-- helm-missing version", "", "0", 2, "", "helm-missing"},
		"a wrapper that would run itself": {"-- helm-loop version", "", "0", 2, "", "leads back to the wrapper"},
	} {
		t.Run(name, func(t *testing.T) {
			got := call{args: strings.Fields("wrap " + test.args), stdin: test.stdin, dir: repository, env: []string{path, "CODE=" + test.exit}}.run(t)
			if got.code != test.code || got.stdout != test.stdout || !strings.Contains(got.stderr, test.stderr) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestHelmPostRenderer(t *testing.T) {
	for _, name := range []string{"helm", "helm3"} {
		t.Run(name, func(t *testing.T) {
			helm := call{program: testenv.Program(t, name), env: []string{"HELM_DATA_HOME=" + t.TempDir()}}
			if name == "helm" {
				helm.args = []string{"plugin", "install", testenv.Root("deploy", "helm-post-renderer")}
				helm.succeed(t)
			}
			helm.dir = writePluginRepository(t, testenv.Tree{"apps/bad/Chart.yaml": smallChart, "apps/bad/templates/a.yaml": refusedPort})
			helm.args = strings.Fields("template shop apps/chart --post-renderer preadmit --post-renderer-args=--namespace=prod")
			expectParts(t, helm.succeed(t).stdout, addedAction, "name: shop", "!postrender-filename")

			helm.args = strings.Fields("template shop apps/bad --post-renderer preadmit")
			got := helm.run(t)
			if got.code == 0 || got.stdout != "" {
				t.Errorf("a refused object: %+v", got)
			}
			expectParts(t, got.stderr, "preadmit")
		})
	}
}
