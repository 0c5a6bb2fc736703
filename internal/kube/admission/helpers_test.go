package admission

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// fixture is the admission objects of a cluster.
type fixture struct {
	live, applied []string
	// complete makes a snapshot of the live objects.
	complete    []schema.GroupKind
	podSecurity string
}

func parse(t *testing.T, documents ...string) []*manifest.Object {
	t.Helper()
	stream, err := manifest.Load(t.Context(), manifest.Source{Name: "test", Data: []byte(strings.Join(documents, "\n---\n"))})
	if err != nil {
		t.Fatal(err)
	}
	return stream.Objects()
}

func (f fixture) chain(t *testing.T, plugins []plugin) *Chain {
	t.Helper()
	header := state.SnapshotHeader{KubeVersion: "v1.36.1", CompleteKinds: f.complete}
	dir := testenv.Tree{config.SnapshotFile: string(header.Encode()), "live.yaml": strings.Join(f.live, "\n---\n")}.Write(t)
	cluster, err := new(state.Cache).Open(config.Config{Cluster: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	applied := parse(t, f.applied...)
	ofKind := func(kind schema.GroupKind) []*manifest.Object {
		return slices.DeleteFunc(slices.Clone(applied), func(o *manifest.Object) bool { return o.Kind().GroupKind() != kind })
	}
	kindsOf := inventory.New(applied).KindsOf
	chain, err := newChain(Config{Cluster: cluster, Applied: ofKind, AppliedKinds: kindsOf, PodSecurity: f.podSecurity}, plugins)
	if err != nil {
		t.Fatal(err)
	}
	return chain
}

// create returns a server-side apply of a new object in the namespace shop.
func create(t *testing.T, c *Chain, text string) Request {
	t.Helper()
	o := parse(t, text)[0]
	kind, err := c.config.Cluster.Kind(o.Kind())
	if err != nil {
		t.Fatal(err)
	}
	request := Request{Kind: o.Kind(), Type: kind, Object: o.Value(), Namespace: "shop", Strategy: deploy.ServerSide}
	if template := o.Get("spec", "template"); template.Exists {
		request.Template = template.Path
	}
	return request
}

func describe(f Finding) string {
	effect := [...]string{Refused: "refuses", Warned: "warns of", NotEvaluated: "skips"}[f.Effect]
	target := [...]string{Itself: "it", Pods: "its Pods", Claims: "its claims"}[f.Target]
	text := fmt.Sprintf("%s %s %s at [%s]: %s", f.Plugin, effect, target, f.Path, f.Message)
	if f.Doubtful {
		text += " (doubt: " + f.Doubt + ")"
	}
	return text
}

// expect admits a request. Each of want is the parts of one finding, between " ... ". A doubt must be asked for.
func expect(t *testing.T, c *Chain, request Request, want ...string) {
	t.Helper()
	var got []string
	for _, f := range c.Admit(t.Context(), request) {
		got = append(got, describe(f))
	}
	matches := func(got, want string) bool {
		isMissing := func(part string) bool { return !strings.Contains(got, part) }
		return !slices.ContainsFunc(strings.Split(want, " ... "), isMissing) && strings.Contains(got, "doubt:") == strings.Contains(want, "doubt:")
	}
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if len(got) > 0 && !c.MayApply(request) {
		t.Error("MayApply rules out a request that has findings")
	}
}

func object(apiVersion, kind, metadata, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, %s}", apiVersion, kind, metadata, fields)
}

// podSpec has one container, app. Both arguments are further fields.
func podSpec(ofContainer, ofPod string) string {
	return fmt.Sprintf("spec: {containers: [{name: app, image: app, %s}], %s}", ofContainer, ofPod)
}

func pod(ofContainer, ofPod string) string {
	return object("v1", "Pod", "name: a", podSpec(ofContainer, ofPod))
}

func workload(kind, ofContainer, ofSpec string) string {
	const format = "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, %s}, %s}"
	return object("apps/v1", kind, "name: a", fmt.Sprintf(format, podSpec(ofContainer, ""), ofSpec))
}

const claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}"

var (
	configMap = object("v1", "ConfigMap", "name: a", "data: {key: value}")
	claim     = object("v1", "PersistentVolumeClaim", "name: a", claimSpec)
)

func namespaceWith(labels string) string {
	return object("v1", "Namespace", "name: shop, labels: {"+labels+"}", "")
}

func limitRange(name, item string) string {
	return object("v1", "LimitRange", "namespace: shop, name: "+name, "spec: {limits: [{"+item+"}]}")
}

func quotaOf(hard string) string {
	return object("v1", "ResourceQuota", "namespace: shop, name: q", "spec: {hard: {"+hard+"}}")
}

const registration = "admissionregistration.k8s.io/v1"

func ruleFor(resource string) string {
	return "{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE, UPDATE], resources: [" + resource + "]}"
}

func boundPolicyOf(plugin Plugin, name, resource, ofPolicy, ofBinding string) string {
	spec := fmt.Sprintf("spec: {matchConstraints: {resourceRules: [%s]}, %s}", ruleFor(resource), ofPolicy)
	return object(registration, string(plugin), "name: "+name, spec) + "\n---\n" +
		object(registration, string(plugin)+"Binding", "name: "+name, fmt.Sprintf("spec: {policyName: %s, %s}", name, ofBinding))
}

func requiring(resource, expression string) string {
	return boundPolicyOf(ValidatingPolicy, "rule", resource, fmt.Sprintf("validations: [{expression: %q}]", expression), "validationActions: [Deny]")
}

func adding(name, resource, path, value string) string {
	patch := fmt.Sprintf("[JSONPatch{op: 'add', path: '%s', value: %s}]", path, value)
	return boundPolicyOf(MutatingPolicy, name, resource, fmt.Sprintf("mutations: [{patchType: JSONPatch, jsonPatch: {expression: %q}}]", patch), "")
}

func webhookFor(kind schema.GroupKind, resource, fields string) string {
	return object(registration, kind.Kind, "name: hook", fmt.Sprintf("webhooks: [{name: a.example, rules: [%s], %s}]", ruleFor(resource), fields))
}
