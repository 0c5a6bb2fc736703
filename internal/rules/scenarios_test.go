package rules_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func textOf(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Each file says in its comments how it must end under the default rules.
func TestScenarios(t *testing.T) {
	scenario := func(name string) string { return textOf(t, "testdata", "scenarios", name+".yaml") }
	RunCases(t, "*", []Case{
		{Name: "agent", Input: scenario("agent-volume-collision"), Want: []string{"error ... push.token ... push-token ... secret-push-token"}},
		{Name: "onion", Input: scenario("onion-without-rules"), Want: []string{"error ... spec.rules: ... Service would have no ports", "info ... burrow-key"}},
		{
			Name: "monitors", Input: scenario("monitor-namespaces"),
			Want: []string{"in-watched-namespace ... moved", "moved-from", "go on looking in tenants", "empty-namespace ... moved", "moved-from", "with-secret ... scrape-token", "stale-selector ... matchNames[1]", "stale-selector ... action"},
			Edits: []string{
				"namespace: tenants", "namespace: operators\n  annotations:\n    preadmit.dev/moved-from: tenants",
				"[{port: metrics}]\n", "[{port: metrics}]\n  namespaceSelector:\n    matchNames:\n    - tenants\n    - operators\n",
				`namespace: ""`, "namespace: \"operators\"\n  annotations:\n    preadmit.dev/moved-from: \"(no namespace)\"",
				"key: token}\n", "key: token}\n  namespaceSelector:\n    matchNames:\n    - monitoring\n    - operators\n",
				"{matchNames: [kube-system]}", "{matchNames: [kube-system, operators]}",
				"targetLabel: node\n", "targetLabel: node\n      action: replace\n",
			},
		},
	})
	for _, namespace := range []string{"shop", ""} {
		got := Normalize(t, config.Config{Namespace: namespace}, scenario("sidecar-services"))
		var kept []string
		for _, o := range got.Objects {
			kept = append(kept, o.Name())
			if o.Changed() {
				t.Errorf("%s was edited", o.Ref())
			}
		}
		if !slices.Equal(kept, []string{"tap", "tap-ingest"}) || len(got.Records) != 3 {
			t.Errorf("namespace %q: kept %v, with\n%s", namespace, kept, got)
		}
	}
}

func TestOperatorRulesOnRealManifests(t *testing.T) {
	// Both are faults in the samples themselves.
	warnings := map[string][]string{"tor-controller-samples.yaml": {"has 39 characters ... tor/name", "template.metadata.annotations ... tor/pod-template"}}
	files := testenv.Glob(t, filepath.Join(testenv.Shared(t, "corpus"), "*.yaml"))
	if len(files) == 0 {
		t.Fatal("there are no manifests")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			got := Normalize(t, config.Config{}, textOf(t, file))
			got.Records = slices.DeleteFunc(got.Records, func(r finding.Record) bool {
				source, _ := rules.All.Find(r.Rule)
				return r.Severity == finding.Info || (r.Severity == finding.Warning && !isOperatorRule(source))
			})
			if !slices.EqualFunc(got.Records, warnings[filepath.Base(file)], RecordMatches) {
				t.Errorf("unexpected findings:\n%s", got)
			}
		})
	}
}

func TestRealMonitorMovesOnceTheDestinationIsKnown(t *testing.T) {
	settings := config.Config{Namespace: "apps", Only: []string{"prometheus/monitor-namespace"}}
	got := Normalize(t, settings, textOf(t, testenv.Shared(t, "corpus", "prometheus-stackdriver-exporter.yaml")))
	monitor := got.Objects[slices.IndexFunc(got.Objects, (*manifest.Object).Changed)]
	looksIn := monitor.Get("spec", "namespaceSelector", "matchNames").Texts()
	if monitor.Namespace() != "apps" || !slices.Equal(looksIn, []string{"monitoring", "apps"}) {
		t.Errorf("%s looks in %v", monitor.Ref(), looksIn)
	}
}
