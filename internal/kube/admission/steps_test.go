package admission

import (
	"context"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

type stepCase struct {
	cluster fixture
	object  string
	want    []string
}

func live(objects ...string) fixture { return fixture{live: objects} }

func want(findings ...string) []string { return findings }

func runCases(t *testing.T, cases map[string]stepCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chain := c.cluster.chain(t, plugins)
			expect(t, chain, create(t, chain, c.object), c.want...)
		})
	}
}

const twoCPUs = "resources: {limits: {cpu: 2}}"

func TestLimitRanger(t *testing.T) {
	atMostOne := limitRange("r", "type: Container, max: {cpu: 1}")
	runCases(t, map[string]stepCase{
		"its default fits":       {live(atMostOne), pod("", ""), nil},
		"over the maximum":       {live(atMostOne), pod(twoCPUs, ""), want("LimitRanger refuses it at [spec.containers[0].resources.limits.cpu]")},
		"a workload's Pods":      {live(atMostOne), workload("Deployment", twoCPUs, ""), want("refuses its Pods at [spec.template.spec.containers[0].resources.limits.cpu]")},
		"the applied one counts": {fixture{live: []string{atMostOne}, applied: []string{limitRange("r", "type: Container, max: {cpu: 4}")}}, pod(twoCPUs, ""), nil},
		"a default below the request": {
			live(limitRange("r", "type: Container, default: {cpu: 1}")), pod("resources: {requests: {cpu: 2}}", ""),
			want("LimitRanger refuses it ... with the defaults of LimitRange r, Invalid value"),
		},
		"two ranges in either order": {
			live(limitRange("a", "type: Container, default: {cpu: 1}"), limitRange("b", "type: Container, default: {cpu: 4}")), pod("resources: {requests: {cpu: 2}}", ""),
			want("LimitRanger refuses it ... doubt: the server takes limit ranges and mutating policies in no fixed order"),
		},
		"a StatefulSet's claims": {
			live(limitRange("r", "type: PersistentVolumeClaim, max: {storage: 1Gi}")), workload("StatefulSet", "", "volumeClaimTemplates: [{metadata: {name: data}, "+claimSpec+"}]"),
			want("refuses its claims at [spec.volumeClaimTemplates[0].spec.resources.requests.storage] ... doubt: the claims may exist already"),
		},
		"one that cannot be read": {live(limitRange("r", "type: Container, max: {cpu: lots}")), pod("", ""), want("skips it ... LimitRange r, which cannot be read")},
	})
}

func TestPodSecurity(t *testing.T) {
	const enforce = "pod-security.kubernetes.io/enforce: "
	onHost := pod("", "hostNetwork: true")
	runCases(t, map[string]stepCase{
		"within the level":       {live(namespaceWith(enforce + "baseline")), pod("", ""), nil},
		"the Namespace's level":  {live(namespaceWith(enforce + "baseline")), onHost, want("PodSecurity refuses it at [spec.hostNetwork]")},
		"the cluster's default":  {fixture{podSecurity: "baseline"}, onHost, want("PodSecurity refuses it")},
		"a level that warns":     {live(namespaceWith("pod-security.kubernetes.io/warn: baseline")), onHost, want("PodSecurity warns of it ... would violate")},
		"a label with a typo":    {live(namespaceWith("")), namespaceWith(enforce + "basline"), want("PodSecurity refuses it at [metadata.labels")},
		"a label that may leave": {fixture{live: []string{namespaceWith(enforce + "baseline")}, applied: []string{namespaceWith("")}}, onHost, want("refuses ... doubt: applying the Namespace")},
	})
}

func TestClassesOfPods(t *testing.T) {
	high := object("scheduling.k8s.io/v1", "PriorityClass", "name: high", "value: 9")
	sandbox := object("node.k8s.io/v1", "RuntimeClass", "name: sandbox", "handler: a, overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {pool: safe}}")
	all := fixture{live: []string{high, sandbox}, complete: []schema.GroupKind{priorityClassKind, runtimeClassKind}}
	runCases(t, map[string]stepCase{
		"both exist":                     {all, pod("", "priorityClassName: high, runtimeClassName: sandbox"), nil},
		"a system class always exists":   {all, pod("", "priorityClassName: system-node-critical"), nil},
		"files do not prove absence":     {live(high, sandbox), pod("", "priorityClassName: low, runtimeClassName: other"), nil},
		"a missing PriorityClass":        {all, pod("", "priorityClassName: hihg"), want(`Priority refuses it at [spec.priorityClassName] ... did you mean "high"`)},
		"a priority that is not its own": {all, pod("", "priorityClassName: high, priority: 1"), want("the priority 1 is not the 9 of PriorityClass high")},
		"a missing RuntimeClass":         {all, pod("", "runtimeClassName: other"), want("RuntimeClass refuses it at [spec.runtimeClassName]")},
		"a conflicting node selector":    {all, pod("", "runtimeClassName: sandbox, nodeSelector: {pool: any}"), want("RuntimeClass refuses it at [spec.nodeSelector.pool]")},
		"another overhead":               {all, pod("", "runtimeClassName: sandbox, overhead: {cpu: 2}"), want("RuntimeClass refuses it at [spec.overhead]")},
	})
}

// Each expression is true only after its step, which the second half of each case proves by leaving out the built-in steps.
func TestPoliciesSeeWhatTheBuiltinStepsAdd(t *testing.T) {
	storageClass := object("storage.k8s.io/v1", "StorageClass", "name: usual, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}", "provisioner: a.example/b")
	ingressClass := object("networking.k8s.io/v1", "IngressClass", "name: usual, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}", "")
	ingress := object("networking.k8s.io/v1", "Ingress", "name: a", "spec: {rules: [{host: a.example}]}")
	for expression, text := range map[string]string{
		"object.spec.volumes.exists(v, has(v.projected))":              pod("", ""),
		"size(object.spec.tolerations) == 2":                           pod("", ""),
		"object.spec.priority == 0":                                    pod("", ""),
		"object.spec.storageClassName == 'usual'":                      claim,
		"'kubernetes.io/pvc-protection' in object.metadata.finalizers": claim,
		"object.spec.ingressClassName == 'usual'":                      ingress,
	} {
		cluster := live(storageClass, ingressClass, requiring("'*'", expression))
		chain := cluster.chain(t, plugins)
		expect(t, chain, create(t, chain, text))
		bare := cluster.chain(t, []plugin{validatingPolicyPlugin})
		if len(bare.Admit(t.Context(), create(t, bare, text))) == 0 {
			t.Errorf("%s is true with no built-in step", expression)
		}
	}
}

func TestValidatingPolicies(t *testing.T) {
	const withParameter = "paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: 'object.data.key == params.data.key'}]"
	parameterized := boundPolicyOf(ValidatingPolicy, "rule", "configmaps", withParameter, "validationActions: [Deny], paramRef: {name: p, parameterNotFoundAction: Deny}")
	failing := requiring("configmaps", "object.data.key == 'other'")
	quoting := boundPolicyOf(ValidatingPolicy, "rule", "secrets", "validations: [{expression: 'false', messageExpression: 'string(object.data.key)'}]", "validationActions: [Deny]")
	runCases(t, map[string]stepCase{
		"it denies":              {live(failing), configMap, want("ValidatingAdmissionPolicy refuses it at [data.key]")},
		"it warns":               {live(strings.Replace(failing, "[Deny]", "[Warn]", 1)), configMap, want("warns of it")},
		"another resource":       {live(failing), claim, nil},
		"a typo in the binding":  {live(strings.Replace(failing, "policyName: rule", "policyName: rules", 1)), configMap, want(`warns of it ... the policyName "rules"`)},
		"it does not compile":    {live(requiring("configmaps", "object.")), configMap, want("warns of it ... the server would not take it")},
		"it needs the requester": {live(requiring("configmaps", "request.userInfo.username == 'a'")), configMap, want("skips it ... needs the requester")},
		"a parameter":            {live(parameterized, object("v1", "ConfigMap", "namespace: shop, name: p", "data: {key: other}")), configMap, want("refuses it")},
		"an unknown parameter":   {live(parameterized), configMap, want("skips it ... takes a ConfigMap as its parameter")},
		"a missing parameter":    {fixture{live: []string{parameterized}, complete: []schema.GroupKind{{Kind: "ConfigMap"}}}, configMap, want("refuses it ... no params found")},
		"no Secret is quoted":    {live(quoting), object("v1", "Secret", "name: a", "data: {key: eA==}"), want("rule: failed expression: false")},
		"a Pod is not blamed for what its workload was": {live(requiring("'*'", "false")), workload("Deployment", "", ""), want("refuses it at")},
	})
}

func TestMutatingPolicies(t *testing.T) {
	sidecar := adding("sidecar", "pods", "/spec/containers/-", "{'name': 'side', 'image': 'side'}")
	runCases(t, map[string]stepCase{
		"it satisfies a validating policy": {live(adding("add", "configmaps", "/data/owner", "'a'"), requiring("configmaps", "has(object.data.owner)")), configMap, nil},
		"its expression fails":             {live(adding("add", "configmaps", "/data/owner", "object.data.missing")), configMap, want("MutatingAdmissionPolicy refuses it ... no such key")},
		"it makes the object invalid":      {live(adding("add", "configmaps", "/data/a b", "'a'")), configMap, want("once MutatingAdmissionPolicy add has changed it, Invalid value")},
		"it copies from a Secret": {
			live(adding("add", "secrets", "/metadata/labels", "{'a': object.data.key}")), object("v1", "Secret", "name: a", "data: {key: eA==}"),
			want("refuses it at []: the server objects to it once a policy that sees a Secret has changed it"),
		},
		"its container gets the defaults": {
			live(sidecar, limitRange("r", "type: Container, default: {cpu: 1}"), requiring("pods", "has(object.spec.containers[1].resources.limits)")), pod("", ""), nil,
		},
	})
}

func TestWebhooks(t *testing.T) {
	refusing := requiring("configmaps", "false")
	runCases(t, map[string]stepCase{
		"a mutating one may mend the object": {
			live(refusing, webhookFor(mutatingWebhooksKind, "configmaps", "")), configMap,
			want("Webhook skips it ... the mutating webhook a.example", "refuses it ... doubt: the mutating webhook a.example may change it first"),
		},
		"a validating one cannot": {live(refusing, webhookFor(validatingWebhooksKind, "configmaps", "")), configMap, want("refuses it", "Webhook skips it")},
		"another resource":        {live(webhookFor(mutatingWebhooksKind, "pods", "")), configMap, nil},
		"a false match condition": {live(webhookFor(mutatingWebhooksKind, "configmaps", "matchConditions: [{name: a, expression: 'false'}]")), configMap, nil},
	})
}

func TestQuotas(t *testing.T) {
	runCases(t, map[string]stepCase{
		"it fits":           {live(quotaOf("limits.cpu: 2")), pod(twoCPUs, ""), nil},
		"it is too large":   {live(quotaOf("limits.cpu: 1")), pod(twoCPUs, ""), want("ResourceQuota refuses it ... requested: limits.cpu=2, limited: limits.cpu=1")},
		"it states nothing": {live(quotaOf("limits.cpu: 1")), pod("", ""), want("ResourceQuota refuses it at [spec.containers[0].resources]: failed quota")},
		"a default fits":    {live(quotaOf("limits.cpu: 1"), limitRange("r", "type: Container, default: {cpu: 1}")), pod("", ""), nil},
	})
}

func TestATallyNamesTheObjectThatExceedsAQuota(t *testing.T) {
	chain := live(quotaOf("limits.cpu: 5")).chain(t, plugins)
	tally := chain.NewTally()
	request := create(t, chain, workload("Deployment", twoCPUs, ""))
	if exceeded := tally.Charge(t.Context(), request, 2); exceeded != nil {
		t.Errorf("4 CPUs exceed %q", exceeded)
	}
	if got := tally.Charge(t.Context(), request, 1); !slices.Equal(got, want("ResourceQuota q: limits.cpu=6 of 5, with the 4 of other objects")) {
		t.Errorf("6 CPUs exceed %q", got)
	}
}

func TestValidatingStepsRunInTheServersOrder(t *testing.T) {
	chain := live(
		quotaOf("limits.cpu: 1"), webhookFor(validatingWebhooksKind, "pods", ""), requiring("pods", "false"),
		namespaceWith("pod-security.kubernetes.io/enforce: baseline"), limitRange("r", "type: Container, max: {cpu: 1}"),
	).chain(t, plugins)
	expect(t, chain, create(t, chain, pod(twoCPUs, "hostNetwork: true, overhead: {cpu: 1}")),
		"LimitRanger refuses", "PodSecurity refuses", "RuntimeClass refuses", "ValidatingAdmissionPolicy refuses", "Webhook skips", "ResourceQuota refuses")
}

// engine is a dynamic step that reports what it sees in each phase.
type engine struct{}

func (engine) mayApply(*review) bool { return true }

func (engine) mutate(_ context.Context, r *review) {
	r.add(Finding{Plugin: "Engine", Effect: Warned, Message: "mutates, with the UID [" + string(metadataOf(r.object).GetUID()) + "]"})
	metadataOf(r.object).SetLabels(map[string]string{"engine": "was-here"})
}

func (engine) validate(ctx context.Context, r *review) {
	if ctx.Done() != nil && metadataOf(r.object).GetUID() != "" {
		r.add(Finding{Plugin: "Engine", Effect: Warned, Message: "validates, with the caller's context, after the server"})
	}
}

func TestAnEngineNeedsOnlyAnEntryInTheList(t *testing.T) {
	entry := plugin{load: func(*Chain) step { return engine{} }, kinds: []schema.GroupKind{{Group: "engine.example", Kind: "Policy"}}}
	// It comes last, and still mutates before anything validates. The server's own validation gives the object its UID.
	chain := live(requiring("configmaps", "object.metadata.labels.engine == 'was-here'")).chain(t, append(slices.Clone(plugins), entry))
	expect(t, chain, create(t, chain, configMap), "Engine warns ... mutates, with the UID []", "Engine warns ... validates")
}

func TestAChainWithNothingToEnforceIsEmpty(t *testing.T) {
	if unbound, _, _ := strings.Cut(requiring("pods", "false"), "---"); !live(unbound).chain(t, plugins).IsEmpty() {
		t.Error("a policy with no binding counts")
	}
	chain := live(requiring("pods", "false")).chain(t, plugins)
	if chain.IsEmpty() || chain.MayApply(create(t, chain, configMap)) {
		t.Error("a policy for Pods must count, and only for Pods")
	}
}

func TestPoliciesSeeTheDeployersMarks(t *testing.T) {
	const hasAnnotation, hasLabel = "'owner' in object.metadata.?annotations.orValue({})", "'app' in object.metadata.?labels.orValue({})"
	annotation := deploy.Mark{Key: "owner", Value: "a"}
	label := deploy.Mark{Key: "app", Value: "a", IsLabel: true, Doubt: "it may label", Replaces: "owner"}
	guessed := deploy.Mark{Key: "owner", Value: "a", ValueDoubt: "the owner is a guess"}
	for name, c := range map[string]struct {
		expression string
		marks      []deploy.Mark
		want       []string
	}{
		"no mark":                 {hasAnnotation, nil, want("refuses")},
		"an expected mark":        {hasAnnotation, []deploy.Mark{annotation, label}, nil},
		"a possible mark":         {hasLabel + " && " + hasAnnotation, []deploy.Mark{annotation, label}, want("doubt: it may label")},
		"a mark that is replaced": {"!(" + hasAnnotation + ")", []deploy.Mark{annotation, label}, want("doubt: it may label")},
		"a guessed value":         {"object.metadata.annotations.owner == 'b'", []deploy.Mark{guessed}, want("doubt: the owner is a guess")},
	} {
		t.Run(name, func(t *testing.T) {
			chain := live(requiring("configmaps", c.expression)).chain(t, plugins)
			request := create(t, chain, configMap)
			request.Marks = c.marks
			expect(t, chain, request, c.want...)
		})
	}
}

func TestAnUpdateKeepsTheLiveValueOfAPlaceholder(t *testing.T) {
	chain := live(requiring("configmaps", "object.metadata.annotations == oldObject.metadata.annotations")).chain(t, plugins)
	request := create(t, chain, configMap)
	request.Old = parse(t, object("v1", "ConfigMap", "name: a, annotations: {owner: live}", ""))[0].Value()
	request.Marks = []deploy.Mark{{Key: "owner", Value: "placeholder"}}
	expect(t, chain, request, "refuses")
	request.Marks[0].KeepsLiveValue = true
	expect(t, chain, request)
}

func TestTheMutatorOfAnUpdateAlsoCreatesAWrittenOldObject(t *testing.T) {
	if chain := live(requiring("pods", "true")).chain(t, plugins); chain.Mutator(t.Context(), create(t, chain, pod("", ""))) != nil {
		t.Error("a validating policy gives a mutator")
	}
	chain := live(adding("add", "pods", "/spec/hostname", "'h'"), webhookFor(mutatingWebhooksKind, "pods", "")).chain(t, plugins)
	request := create(t, chain, pod("", ""))
	var m apiserver.Mutation
	apiserver.Emulate(36, func() {
		m = chain.Mutator(t.Context(), request)(deploy.ServerSide, request.Object, request.Object, true)
	})
	for name, value := range map[string]map[string]any{"new": m.Object, "old": m.Old} {
		spec := manifest.Field{Value: value}.Get("spec")
		if spec.Get("hostname").Text() != "h" || spec.Get("volumes").Exists {
			t.Errorf("the %s object must have the policy's change, and none of a built-in step: %v", name, spec.Value)
		}
	}
	if m.By != "MutatingAdmissionPolicy add" || !strings.Contains(m.Doubt, "webhook a.example") {
		t.Errorf("it is changed by %q, with the doubt %q", m.By, m.Doubt)
	}
}
