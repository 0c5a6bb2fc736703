package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestABaselineAcceptsOnlyWhatItLists(t *testing.T) {
	for _, command := range []string{"check", "plan"} {
		t.Run(command, func(t *testing.T) {
			old, mended := object("ConfigMap", "old", "date: {}"), object("ConfigMap", "mended", "date: {}")
			c := newCheckout(t, testenv.Tree{".preadmit.yaml": "failOn: warning", "root.yaml": application("web", "web"), "web/a.yaml": old + mended})
			c.run(command).shows(t, 1, "2 errors")
			c.run(command+" --write-baseline").shows(t, 0, ".preadmit-baseline.yaml now accepts 2 findings")

			c.change(testenv.Tree{"web/a.yaml": "", "web/moved.yaml": object("ConfigMap", "mended", "") + old})
			c.run(command).shows(t, 0, ".preadmit-baseline.yaml:7: stale", "mended date", "0 errors, 0 warnings, and 1 known before")
			c.report(command)

			c.change(testenv.Tree{"web/moved.yaml": old + "dota: {}"})
			c.run(command).shows(t, 1, "dota: unknown field", "1 error")
			c.run(command+" --write-baseline").shows(t, 0, "2 findings")
			c.run(command).lacks(t, "stale")
			c.run(command+" --baseline typo.yaml").shows(t, 2, "there is no baseline typo.yaml")
		})
	}
}

func TestABaselineOutlastsAHashAndAPartialRun(t *testing.T) {
	generator := func(value string) string {
		return "configMapGenerator: [{name: settings, literals: [a=" + value + "], options: {labels: {'bad key': x}}}]"
	}
	c := newCheckout(t, testenv.Tree{"web/kustomization.yaml": generator("1"), "other/a.yaml": object("ConfigMap", "a", "")})
	c.run("check . --write-baseline").shows(t, 0, "accepts 1 finding")
	c.change(testenv.Tree{"web/kustomization.yaml": generator("2")})
	c.run("check .").shows(t, 0, "1 known before", "!stale")
	c.run("check . --exclude ./web --write-baseline").shows(t, 0, "accepts 1 finding", "1 object in 1 app")
	c.run("check . --exclude /web").shows(t, 0, "1 object in 1 app", "!stale")
	c.run("check -").shows(t, 2, "--allow-empty accepts that")
	c.run("check - --allow-empty").shows(t, 0)
}

func pod(containers string) string {
	return object("Pod", "web", "spec: {containers: ["+containers+"]}")
}

func TestABaselineHidesNoOtherOccurrence(t *testing.T) {
	const good, bad = "{name: good, image: a}", "{name: bad, image: a, imagePullPolicy: Often}"
	for _, command := range []string{"check", "plan"} {
		t.Run(command, func(t *testing.T) {
			c := newCheckout(t, testenv.Tree{
				".preadmit.yaml":         "environments: {staging: {roots: [roots/staging/web.yaml]}, prod: {roots: [roots/prod/web.yaml]}}",
				"roots/staging/web.yaml": application("web", "staging"), "staging/a.yaml": pod(bad),
				"roots/prod/web.yaml": application("web", "prod"), "prod/a.yaml": pod(good),
			})
			c.run(command+" --write-baseline").shows(t, 0, "accepts 1 finding")
			staging, prod := " staging/a.yaml", " prod/a.yaml"
			if command == "plan" {
				staging, prod = " roots/staging/web.yaml", " roots/prod/web.yaml"
			}
			c.change(testenv.Tree{"staging/a.yaml": pod(good + "," + bad), "prod/a.yaml": pod(bad)})
			c.run(command).shows(t, 1, "prod/a.yaml", "1 error", "1 known before", "!stale")
			c.run(command+staging).shows(t, 0, "1 known before")
			c.run(command+prod).shows(t, 1, "1 error", "!stale")

			c.change(testenv.Tree{"prod/a.yaml": pod(good)})
			for _, containers := range []string{strings.Replace(bad, "bad", "other", 1), strings.Replace(bad, "Often", "Seldom", 1)} {
				c.change(testenv.Tree{"staging/a.yaml": pod(containers)})
				c.run(command).shows(t, 1, "1 error", "stale")
			}
		})
	}
}

func TestABaselineServesEveryFolder(t *testing.T) {
	c := newCheckout(t, testenv.Tree{
		"plain/a.yaml": object("ConfigMap", "a", "date: {}"), "chart/Chart.yaml": chartFile("chart"), "chart/templates/a.yaml": object("ConfigMap", "a", "date: {} # {{ .Values.a }}"),
		"chart/staging.yaml": "a: 1", "chart/prod.yaml": "a: 2",
	})
	c.run("check plain chart -f chart/staging.yaml --write-baseline").shows(t, 0, "accepts 2 findings")
	inChart := &checkout{t: t, dir: filepath.Join(c.dir, "chart"), env: c.env}
	const check = "check . --baseline ../.preadmit-baseline.yaml"
	inChart.run(check+" -f staging.yaml").shows(t, 0, "1 known before", "!stale")
	inChart.run(check+" -f prod.yaml").shows(t, 1, "1 error")
	inChart.run(check+" -f staging.yaml --write-baseline").shows(t, 0, "accepts 2 findings")
}

func TestABaselineTellsNothingOfASecret(t *testing.T) {
	secret := func(value string) testenv.Tree {
		return testenv.Tree{"a.yaml": object("Secret", "a", "data: {a: "+value+"}\nstringDate: "+value)}
	}
	c := newCheckout(t, secret("hunter2!"))
	c.run("check . --write-baseline").shows(t, 0, "now accepts")
	c.git("add", ".preadmit-baseline.yaml")
	c.change(secret("a!much-longer-one"))
	c.run("check . --write-baseline").shows(t, 0, "now accepts", "known before")
	if diff := c.git("diff", ".preadmit-baseline.yaml"); diff != "" {
		t.Errorf("the baseline depends on the value:\n%s", diff)
	}
}

func TestTheConfigDescribesTheRepository(t *testing.T) {
	testenv.Program(t, "helm")
	broken := object("ConfigMap", "broken", "date: {}")
	c := newCheckout(t, testenv.Tree{
		".preadmit.yaml": "{exclude: ['{a,b}/*'], enableHelm: true, loadRestrictor: LoadRestrictionsNone, hideInfo: true}",
		"a/x.yaml":       broken, "b/x.yaml": broken, "c/x.yaml": broken, "d/x.yaml": broken,
		"chart/.preadmit.yaml": "{values: [prod.yaml], releaseName: shop}", "chart/prod.yaml": "suffix: prod", "chart/Chart.yaml": chartFile("chart"),
		"chart/templates/a.yaml":      object("ConfigMap", `"{{ .Release.Name }}-{{ required "no suffix" .Values.suffix }}"`, "data: {a: }"),
		"inflated/kustomization.yaml": "helmCharts: [{name: db}]\nresources: [../role.yaml]", "inflated/charts/db/Chart.yaml": chartFile("db"), "inflated/charts/db/values.yaml": "{}",
		"role.yaml": "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: a, namespace: b}",
	})
	got := c.run("check --exclude c/* --exclude d/*")
	got.shows(t, 0, "ConfigMap shop-prod: data.a: the key has no value", "2 objects in 2 apps: 0 invalid, 1 changed")
	got.lacks(t, "info:")
}

func TestCheckOnARealRepository(t *testing.T) {
	broken, base := object("ConfigMap", "a", "date: {}"), "resources: [../base]\nnamePrefix: x-"
	for name, c := range map[string]struct {
		files testenv.Tree
		code  int
		shows []string
	}{
		"a broken sibling": {testenv.Tree{"kustomization.yaml": "resources: [good, bad]", "good/kustomization.yaml": "resources: [a.yaml]", "good/a.yaml": broken, "bad/kustomization.yaml": "resources: [gone.yaml]"},
			1, []string{"good/a.yaml:5: error", "bad/kustomization.yaml:1: error"}},
		"an overlay that fails by itself": {testenv.Tree{"prod/kustomization.yaml": base + "\npatches: [{path: gone.yaml}]", "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": broken},
			1, []string{"0 objects in 1 app"}},
		"a base's finding": {testenv.Tree{"a/kustomization.yaml": base, "b/kustomization.yaml": base + "b", "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": broken},
			1, []string{"(in a) [server/unknown-fields]\n    also in b\n    way out"}},
		"a deprecation": {testenv.Tree{"a/kustomization.yaml": "bases: [../base]", "b/kustomization.yaml": "bases: [../base]", "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": object("ConfigMap", "a", "")},
			0, []string{"note: a/kustomization.yaml and 1 more: "}},
		"only Jsonnet":      {testenv.Tree{"main.jsonnet": "{}"}, 2, []string{"skipped main.jsonnet", "nothing was checked"}},
		"only Applications": {testenv.Tree{"a.yaml": application("web", "web")}, 0, []string{"not followed: Application (1); preadmit plan"}},
		"stray values":      {testenv.Tree{"a.yaml": object("ConfigMap", "a", ""), "values.yaml": "extra:\n- apiVersion: v1\n  kind: ConfigMap\n  metadata: {}"}, 0, []string{"skipped values.yaml", "Argo CD would fail"}},
	} {
		t.Run(name, func(t *testing.T) { runLine(t, c.files.Write(t), "check .").shows(t, c.code, c.shows...) })
	}
}

func TestCheckHeedsAFunctionConfig(t *testing.T) {
	list := `{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "functionConfig": {"apiVersion": "v1", "kind": "ConfigMap", "data": {"unknownFields": "keep"}},
		"items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "date": {}}]}`
	call{args: strings.Fields("check -"), stdin: list}.run(t).shows(t, 0, "warning: ConfigMap a: date: unknown field")
}

func TestFixSeesAnArgoCDSourceFile(t *testing.T) {
	dir := testenv.Tree{"kustomization.yaml": "resources: [a.yaml]", ".argocd-source.yaml": "kustomize: {namePrefix: x-}", "a.yaml": object("ConfigMap", "a", "data: {a: 1}")}.Write(t)
	runLine(t, dir, "fix .").shows(t, 0, "fixed 1 file")
}
