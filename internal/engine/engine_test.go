package engine

import (
	"slices"
	"strings"
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	configMap = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: shop}}\n"
	namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"
)

// messages edits each input as an app, judges all together, and returns the messages of the first object.
func messages(t *testing.T, rules rule.Set, inputs ...string) string {
	t.Helper()
	destination, err := new(state.Cache).Open(config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	var runs []*Run
	var objects []*manifest.Object
	for _, input := range inputs {
		run, _ := New(rule.Scope{App: &deploy.App{Deployer: kubectl.Deployer{}}, Cluster: destination, AllRules: rules})
		stream, _ := manifest.Open(manifest.Source{Data: []byte(input)})
		if err := manifest.Parse(t.Context(), []*manifest.Stream{stream}, run.Receive); err != nil {
			t.Fatal(err)
		}
		if err := run.Edit(t.Context(), stream.Objects()); err != nil {
			t.Fatal(err)
		}
		runs, objects = append(runs, run), append(objects, stream.Objects()...)
	}
	if err := Judge(t.Context(), runs...); err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, record := range objects[0].Records {
		texts = append(texts, record.Message)
	}
	return strings.Join(texts, "; ")
}

func countingNamespaces(phase rule.Phase) *rule.Rule {
	return &rule.Rule{
		ID: "test/count", Phase: phase, Kinds: []kschema.GroupKind{inventory.ConfigMap}, Reads: []kschema.GroupKind{inventory.Namespace},
		Run: func(pass *rule.Pass) {
			pass.Report(pass.Get(), rule.Info("%d", len(pass.Objects.OfKind(inventory.Namespace))))
		},
	}
}

func TestEditingSeesOneAppAndJudgingAll(t *testing.T) {
	if got := messages(t, rule.Set{countingNamespaces(rule.Relate), countingNamespaces(rule.Judge)}, configMap+namespace, namespace); got != "1; 2" {
		t.Errorf("the rules saw %s Namespaces", got)
	}
}

func TestWhatARuleRelatesIsInItsOwnPhaseWhateverElseIsOn(t *testing.T) {
	stores := &rule.Rule{ID: "test/store", Phase: rule.Store, Kinds: []kschema.GroupKind{inventory.Namespace}, Run: func(pass *rule.Pass) {
		pass.Set(pass.Get("spec"), map[string]any{}, rule.Edit{Finding: rule.Info("stored")})
	}}
	for phase, want := range map[rule.Phase]string{rule.Relate: "false", rule.Judge: "true"} {
		looks := countingNamespaces(phase)
		looks.Run = func(pass *rule.Pass) {
			pass.Report(pass.Get(), rule.Info("%t", pass.Objects.OfKind(inventory.Namespace)[0].Get("spec").Exists))
		}
		if got := messages(t, rule.Set{stores, looks}, configMap+namespace); got != want {
			t.Errorf("in phase %d, the stored form is seen: %s", phase, got)
		}
	}
}

func TestABrokenRuleBecomesAnError(t *testing.T) {
	for want, run := range map[string]func(*rule.Pass){
		"out of range":                 func(*rule.Pass) { panic("out of range") },
		"may not edit":                 func(pass *rule.Pass) { pass.Drop(rule.Edit{Finding: rule.Info("gone")}) },
		"declare that it reads Secret": func(pass *rule.Pass) { _ = slices.Clone(pass.Objects.OfKind(inventory.Secret)) },
	} {
		if got := messages(t, rule.Set{{ID: "test/broken", Phase: rule.Judge, Run: run}}, configMap); !strings.Contains(got, want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
