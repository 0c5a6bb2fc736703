package pipeline

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
)

// cluster judges revisions of some apps, as plan does. Each revision is the text of each app.
type cluster struct {
	t        *testing.T
	pipeline *Pipeline
	settings config.Config
	route    manifest.Route
}

func newCluster(t *testing.T, settings config.Config) *cluster {
	p := New()
	p.Results = &cache.Results{Disk: cache.New(t.TempDir(), cache.DefaultSize)}
	return &cluster{t: t, pipeline: p, settings: settings, route: manifest.Route{IsSentAsIs: true}}
}

func (c *cluster) withoutCache() *cluster {
	cold, p := *c, *c.pipeline
	cold.pipeline, p.Results = &p, nil
	return &cold
}

// judge takes nil for no base.
func (c *cluster) judge(base, texts []string) *Group {
	c.t.Helper()
	g := &Group{}
	var applied *state.Revision
	if base != nil {
		g.Base, applied = c.judge(nil, base), &state.Revision{}
		for _, m := range g.Base.Members {
			for _, o := range m.Result.Objects {
				applied.AddFrom(m.Result.App, o, m.Result.NamespaceOf(o))
			}
		}
	}
	for i, text := range texts {
		name := fmt.Sprint("app-", i)
		g.Members = append(g.Members, &Member{Base: applied, App: deploy.App{
			Name: name, Role: deploy.Managed, Settings: c.settings, Deployer: &argosync.Deployer{Installation: &argoapi.Installation{}},
			Sources: []manifest.Source{{Name: name, Data: []byte(text), Route: c.route}},
		}})
	}
	if err := c.pipeline.Together(c.t.Context(), g); err != nil {
		c.t.Fatal(err)
	}
	return g
}

func recordsOf(g *Group) (records []finding.Record) {
	for _, m := range g.Members {
		records = append(records, m.Result.Records()...)
	}
	return records
}

func judgedAgain(g *Group) (names []string) {
	for _, m := range those(g.Members, func(m *Member) bool { return !m.isRecalled() }) {
		names = append(names, m.App.Name)
	}
	return names
}

// versionsOf returns, for each place in a rule's examples, the objects that may stand there.
func versionsOf(t *testing.T, r *rule.Rule) (versions [][]string, settings config.Config) {
	example, _ := r.Example()
	nearMiss, _ := r.NearMiss()
	for _, text := range [][]byte{example.Text, nearMiss.Text, example.Old} {
		stream, err := manifest.Load(t.Context(), manifest.Source{Data: text})
		if err != nil {
			continue // It is a chart's template, or the like.
		}
		for i, o := range stream.Objects() {
			if i == len(versions) {
				versions = append(versions, []string{""})
			}
			versions[i] = append(versions[i], "---\n"+string(manifest.YAML(o.Value())))
		}
	}
	return versions, example.Settings
}

// TestAKeptVerdictIsWhatAColdRunFinds spreads the objects of each rule's examples over several apps, and changes one at a time.
// It fails for a rule that learns of another app without the inventory noting it.
func TestAKeptVerdictIsWhatAColdRunFinds(t *testing.T) {
	for seed, r := range rules.All {
		if !r.Serves(deploy.Managed) || (testing.Short() && seed%16 != 0) {
			continue
		}
		t.Run(r.ID, func(t *testing.T) {
			t.Parallel()
			versions, settings := versionsOf(t, r)
			warm, random := newCluster(t, settings), rand.New(rand.NewPCG(uint64(seed), 0))
			warm.route.IsSentAsIs = r.Phase == rule.Judge
			texts := make([]string, len(versions))
			for i := range texts {
				texts[i] = versions[i][1]
			}
			var base []string
			const steps = 24
			for step := range steps {
				got, want := recordsOf(warm.judge(base, texts)), recordsOf(warm.withoutCache().judge(base, texts))
				if !reflect.DeepEqual(got, want) {
					t.Fatalf("base: %q\napps: %q\nwarm: %v\ncold: %v", base, texts, got, want)
				}
				if step >= steps/2 && step%3 == 0 {
					base = slices.Clone(texts)
				}
				i := random.IntN(len(texts))
				texts[i] = versions[i][random.IntN(len(versions[i]))]
			}
		})
	}
}

func TestOnlyTheAppsThatAChangeReachesAreJudgedAgain(t *testing.T) {
	const workload = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME, namespace: NAME}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a, envFrom: [{configMapRef: {name: NAME}}]}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: NAME, namespace: NAME}, spec: {selector: {a: b}, ports: [{port: 80}]}}`
	const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: NAME}, data: {a: b}}`
	named := func(text, name string) string { return strings.ReplaceAll(text, "NAME", name) }
	first := []string{named(workload, "shop"), named(settings, "shop"), named(workload+"\n---\n"+settings, "blog")}
	with := func(app int, old, changed string) []string {
		texts := slices.Clone(first)
		texts[app] = strings.Replace(texts[app], old, changed, 1)
		return texts
	}
	for name, c := range map[string]struct {
		base, texts []string
		want        []string
	}{
		"no change":              {first, first, nil},
		"a new image":            {first, with(2, "image: a", "image: b"), []string{"app-2"}},
		"what another app reads": {first, with(1, "{a: b}", "{c: d}"), []string{"app-0", "app-1"}},
		"a new base":             {with(2, "image: a", "image: b"), first, []string{"app-2"}},
	} {
		for _, isSentAsIs := range []bool{true, false} {
			warm := newCluster(t, config.Config{})
			warm.route.IsSentAsIs = isSentAsIs
			warm.judge(first, first)
			if got := judgedAgain(warm.judge(c.base, c.texts)); !slices.Equal(got, c.want) {
				t.Errorf("%s: %q were judged again, want %q", name, got, c.want)
			}
		}
	}
}

func TestAnAppWithEditsAndListsIsKept(t *testing.T) {
	const list = `apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: LimitRange
  metadata: {name: a, namespace: shop}
  spec: {limits: [{type: Pod, max: {cpu: 1000m}}]}
`
	warm := newCluster(t, config.Config{})
	warm.route.IsSentAsIs = false
	warm.judge(nil, []string{list})
	kept := warm.judge(nil, []string{list}).Members[0]
	text, err := kept.Result.Output()
	limit := kept.Result.Objects[0].Get("spec").Select("limits[].max.cpu")[0].Text()
	if !kept.isRecalled() || err != nil || string(text.Bytes()) != strings.Replace(list, "1000m", `"1"`, 1) || limit != "1" {
		t.Errorf("kept: %v, limit %q, error %v:\n%s", kept.isRecalled(), limit, err, text.Bytes())
	}
}

// The random test seldom takes these ways from one app to another. The last app stays as it is, and its verdict must not.
func TestAChangeReachesAnotherApp(t *testing.T) {
	object := func(apiVersion, kind, name, more string) string {
		return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, name, more)
	}
	policy := func(resource, more string) string {
		const group = "admissionregistration.k8s.io/v1"
		return object(group, "ValidatingAdmissionPolicy", "p", `spec: {paramKind: {apiVersion: v1, kind: Secret}, `+more+`,
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [`+resource+`]}]}}`) +
			object(group, "ValidatingAdmissionPolicyBinding", "p",
				"spec: {policyName: p, validationActions: [Deny], paramRef: {name: gate, namespace: shop, parameterNotFoundAction: Deny}}")
	}
	gate := func(isOpen string) string { return object("v1", "Secret", "gate, labels: {isOpen: '"+isOpen+"'}", "") }
	const ifOpen = `validations: [{expression: "params.metadata.labels.isOpen == 'yes'"}]`
	crd := func(size string) string {
		return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "pots.demo.example", `spec: {group: demo.example, scope: Namespaced,
  names: {kind: Pot, plural: pots}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {size: {type: `+size+`}}}}}]}`)
	}
	nodePort := func(name, port string) string {
		return object("v1", "Service", name, "spec: {type: NodePort, ports: [{port: 80, nodePort: "+port+"}]}")
	}
	fixed := func(value string) string {
		return object("v1", "Secret", "s", "immutable: true, stringData: {a: "+value+"}")
	}
	const pod = "spec: {restartPolicy: Never, containers: [{name: a, image: a, envFrom: [{configMapRef: {name: settings}}]}]}"
	reader, pot := object("v1", "Pod", "reader", pod), object("demo.example/v1", "Pot", "pot", "size: 1")
	first, second := object("v1", "ServiceAccount", "a", ""), object("v1", "ServiceAccount", "b", "")
	job := object("batch/v1", "Job", "j, annotations: {argocd.argoproj.io/sync-options: Replace=true}",
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}")
	ingress := object("networking.k8s.io/v1", "Ingress", "web", "spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}")

	type revisions struct{ base, texts []string }
	now := func(texts ...string) revisions { return revisions{nil, texts} }
	for name, c := range map[string][2]revisions{
		"a policy's parameter": {
			now(policy("serviceaccounts", ifOpen), gate("yes"), first, second), now(policy("serviceaccounts", ifOpen), gate("no"), first, second),
		},
		"a CRD":                       {now(crd("integer"), pot), now(crd("string"), pot)},
		"an app that cannot be read":  {now("", reader), now("kind: [", reader)},
		"any object of the namespace": {now("", ingress), now(pot, ingress)},
		"a mention in any object":     {now("", reader), now(object("demo.example/v1", "Pot", "pot, namespace: far", "uses: settings"), reader)},
		"a new kind of constraint":    {now("", first), now(object("constraints.gatekeeper.sh/v1beta1", "Labels", "c", "spec: {}"), first)},
		"an object that its base had": {{[]string{job}, []string{job}}, {[]string{job + first}, []string{job}}},
		"all of a kind in the base":   {{[]string{}, []string{nodePort("a", "80")}}, {[]string{nodePort("b", "81")}, []string{nodePort("a", "80")}}},
		"a refusal of its former self": {
			{[]string{"", fixed("old")}, []string{"", fixed("new")}},
			{[]string{policy("secrets", ifOpen) + gate("no"), fixed("old")}, []string{"", fixed("new")}},
		},
	} {
		warm := newCluster(t, config.Config{Namespace: "shop"})
		lastOf := func(by *cluster, r revisions) []finding.Record {
			return by.judge(r.base, r.texts).Members[len(r.texts)-1].Result.Records()
		}
		before := lastOf(warm, c[0])
		if got, want := lastOf(warm, c[1]), lastOf(warm.withoutCache(), c[1]); !reflect.DeepEqual(got, want) || reflect.DeepEqual(before, want) {
			t.Errorf("%s\nbefore: %v\nwarm: %v\ncold: %v", name, before, got, want)
		}
	}
}
