package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func matching(resource string) string {
	return "[{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE, UPDATE], resources: [" + resource + "]}]"
}

// policy returns a validating policy with its binding, which denies unless it says otherwise.
func policy(resource, spec, binding string) string {
	if !strings.Contains(binding, "validationActions") {
		binding = "validationActions: [Deny], " + binding
	}
	return flow(registered, "ValidatingAdmissionPolicy", "rule", "spec: {matchConstraints: {resourceRules: "+matching(resource)+"}, "+spec+"}") +
		flow(registered, "ValidatingAdmissionPolicyBinding", "rule", "spec: {policyName: rule, "+binding+"}")
}

func requiring(expression string) string {
	return fmt.Sprintf("validations: [{expression: %q}]", expression)
}

func mutation(resource, spec, patch string) string {
	return flow(registered, "MutatingAdmissionPolicy", "stamp", fmt.Sprintf("spec: {reinvocationPolicy: Never, matchConstraints: {resourceRules: %s}, mutations: [{patchType: JSONPatch, jsonPatch: {expression: %q}}], %s}", matching(resource), patch, spec)) +
		flow(registered, "MutatingAdmissionPolicyBinding", "stamp", "spec: {policyName: stamp, paramRef: {name: values}}")
}

func webhook(kind, resource, fields string) string {
	return flow(registered, kind+"WebhookConfiguration", "hook", "webhooks: [{name: hook.example, rules: "+matching(resource)+", "+fields+"}]")
}

var settings = flow("v1", "ConfigMap", "shop/settings", "data: {size: '5'}")

func TestValidatingPolicies(t *testing.T) {
	never := requiring("false")
	const byLabel, byName = "matchResources: {namespaceSelector: {matchLabels: {a: b}}}", "matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}"
	var cases []Case
	for _, c := range [][4]string{
		{"denied", never, "", "error ConfigMap shop/settings: ValidatingAdmissionPolicy rule: failed expression: false"},
		{"its field", requiring("int(object.data.size) < 3"), "", "error ... data.size:"},
		{"warned", never, "validationActions: [Warn]", "warning"},
		{"audited", never, "validationActions: [Audit]", ""},
		{"an error", requiring("object.data.other == ''"), "", "error ... no such key"},
		{"an error that is ignored", requiring("object.data.other == ''") + ", failurePolicy: Ignore", "", ""},
		{"no compile", requiring("1 +"), "", "warning ... would not take it"},
		{"the requester", requiring("request.userInfo.username == 'a'"), "", "info ... needs the requester [admission/not-evaluated]"},
		{"the authorizer in a variable", requiring("variables.may") + `, variables: [{name: may, expression: "authorizer.path('/').check('get').allowed()"}]`, "", "info ... needs the authorizer"},
		{"those words as text", requiring("object.data.size == 'request.userInfo' || has(object.data.authorizer)"), "", "error"},
		{"the rest of such a policy", "validations: [{expression: 'has(request.userInfo.uid)'}, {expression: 'false'}]", "", "error AND info"},
		{"a condition on the requester", never + ", matchConditions: [{name: a, expression: 'has(request.userInfo.uid)'}]", "", "info"},
		{"beside a false one", never + ", matchConditions: [{name: a, expression: 'has(request.userInfo.uid)'}, {name: b, expression: 'false'}]", "", ""},
		{"labels that are not known", never, byLabel, "info ... Namespace that is not known"},
		{"a Namespace that is not known", requiring("has(namespaceObject.metadata.labels.a)"), "", "info"},
		{"its name is known", never, fmt.Sprintf(byName, "shop"), "error"},
		{"another name", never, fmt.Sprintf(byName, "other"), ""},
		{"excluded", never, "matchResources: {excludeResourceRules: " + matching("configmaps") + "}", ""},
		{"a parameter that is not known", never + ", paramKind: {apiVersion: v1, kind: ConfigMap}", "paramRef: {name: limits, parameterNotFoundAction: Deny}", "info ... parameter"},
		{"a parameter in the input", requiring("params.data.size != '5'") + ", paramKind: {apiVersion: v1, kind: ConfigMap}", "paramRef: {selector: {}, parameterNotFoundAction: Deny}", "error"},
	} {
		one := Case{Name: c[0], Settings: holding(t, policy("configmaps", c[1], c[2])), Input: settings}
		if c[3] != "" {
			one.Want = strings.Split(c[3], " AND ")
		}
		cases = append(cases, one)
	}
	needsLimits := policy("configmaps", never+", paramKind: {apiVersion: v1, kind: ConfigMap}", "paramRef: {name: limits, parameterNotFoundAction: Deny}")
	growing := policy("configmaps", requiring("oldObject == null || object.data.size >= oldObject.data.size"), "")
	RunCases(t, only, append(cases,
		Case{Name: "a snapshot shows no parameter", Settings: snapshot(t, "parameters: [{kind: ConfigMap, name: limits}]", needsLimits), Input: settings, Want: want("error ... no params found")},
		Case{Name: "a placeholder", Settings: holding(t, policy("configmaps", requiring("int(object.data.size) < 3"), "")).Merge(config.Config{Placeholders: config.On}),
			Input: flow("v1", "ConfigMap", "a", "data: {size: '1', other: '${OTHER}'}") + flow("v1", "ConfigMap", "b", "data: {size: '5', other: '${OTHER}'}"), Want: want("warning ConfigMap b ... placeholder")},
		Case{Name: "a create", Settings: holding(t, growing), Input: settings},
		Case{Name: "an update", Settings: holding(t, growing, strings.Replace(settings, "5", "7", 1)), Input: settings, Want: want("error")},
		Case{Name: "a workload's Pod", Settings: holding(t, policy("pods", requiring("object.spec.containers.all(c, c.image != 'app')"), "")), Input: deployment("shop/a", 1, plain), Want: want("error ... spec.template.spec.containers: its Pods")},
		Case{Name: "it has an owner", Settings: holding(t, policy("pods", requiring("object.metadata.ownerReferences[0].kind == 'ReplicaSet'"), "")), Input: deployment("shop/a", 1, plain)},
		Case{Name: "said once", Settings: holding(t, policy("pods, deployments", never, "")), Input: deployment("shop/a", 1, plain), Want: want("error")},
		Case{Name: "the token's volume", Settings: holding(t, policy("pods", requiring("!has(object.spec.volumes)"), "")), Input: deployment("shop/a", 1, plain), Want: want("warning ... token")},
		Case{Name: "no CRD", Settings: holding(t, policy("cups", requiring("object.spec.size == 1"), "")), Input: flow("demo.example/v1", "Cup", "a", "spec: {}"), Want: want("warning ... defaults of its CRD")},
		Case{Name: "no CRD, but only metadata", Settings: holding(t, policy("cups", requiring("has(object.metadata.labels)"), "")), Input: flow("demo.example/v1", "Cup", "a", "spec: {}"), Want: want("error")},
	))
}

func TestMutationFeedsTheVerdictOnly(t *testing.T) {
	labelled := policy("configmaps", requiring("has(object.metadata.labels)"), "")
	stamp := func(value string) string {
		return mutation("configmaps", "", "[JSONPatch{op: 'add', path: '/metadata/labels', value: {'team': "+value+"}}]")
	}
	RunCases(t, only, []Case{
		{Name: "a policy cures it", Settings: holding(t, labelled, stamp("'a'")), Input: settings},
		{Name: "a policy spoils it", Settings: holding(t, stamp("'a b'")), Input: settings, Want: want("error ... once MutatingAdmissionPolicy stamp has changed it, Invalid value")},
		{Name: "a policy may cure it", Settings: holding(t, labelled, stamp("request.userInfo.username")), Input: settings, Want: want("warning ... stamp may change it first", "info")},
		{Name: "it was cured at its creation", Settings: holding(t, labelled, strings.Replace(stamp("'a'"), ", UPDATE", "", 1), settings), Input: settings, Want: want("warning ... when it was created")},
		{Name: "a webhook may cure it", Settings: holding(t, labelled, webhook("Mutating", "configmaps", "")), Input: settings, Want: want("warning ... hook.example may change it", "info ... mutating webhook hook.example")},
		{Name: "not one for other objects", Settings: holding(t, labelled, webhook("Mutating", "configmaps", "objectSelector: {matchLabels: {a: b}}")), Input: settings, Want: want("error")},
		{Name: "nor one whose condition is false", Settings: holding(t, labelled, webhook("Mutating", "configmaps", "matchConditions: [{name: a, expression: 'false'}]")), Input: settings, Want: want("error")},
		{Name: "nor one that only validates", Settings: holding(t, labelled, webhook("Validating", "configmaps", "")), Input: settings, Want: want("error", "info ... validating webhook")},
		{Name: "webhooks that were not read", Input: settings, Want: want("warning ... could not read"), Settings: snapshot(t,
			"wholeKinds: [Namespace], apis: {v1: {ConfigMap: configmaps}, "+registered+": {MutatingWebhookConfiguration: mutatingwebhookconfigurations}}", labelled)},
	})
}

func TestMutationComesBeforeValidation(t *testing.T) {
	portless := flow("v1", "Service", "shop/web", "spec: {selector: {a: b}}")
	addPort := func(port string) string {
		return mutation("services", "", "[JSONPatch{op: 'add', path: '/spec/ports', value: [{'port': "+port+"}]}]")
	}
	RunCases(t, only, []Case{
		{Name: "nothing fills it in", Input: portless, Want: want("error ... spec.ports: Required value")},
		{Name: "a policy fills it in", Settings: holding(t, addPort("80")), Input: portless},
		{Name: "and the later steps run", Settings: holding(t, addPort("80"), policy("services", requiring("false"), "")), Input: portless, Want: want("error ... failed expression")},
		{Name: "with a wrong value", Settings: holding(t, addPort("0")), Input: portless, Want: want("error ... once MutatingAdmissionPolicy stamp has changed it", "error ... stamp has changed it")},
		{Name: "it fills in something else", Settings: holding(t, mutation("services", "", "[JSONPatch{op: 'add', path: '/metadata/labels', value: {'a': 'b'}}]")), Input: portless, Want: want("error ... Required value")},
		{Name: "a webhook for the kind may", Settings: holding(t, webhook("Mutating", "services", "")), Input: portless, Want: want("warning ... hook.example may fill it in", "info")},
		{Name: "not one for every kind", Settings: holding(t, webhook("Mutating", "'*'", "")), Input: portless, Want: want("error ... Required value")},
		{Name: "nor does it mend a stated value", Settings: holding(t, webhook("Mutating", "services", "")), Input: flow("v1", "Service", "shop/web", "spec: {type: Other, ports: [{port: 80}]}"), Want: want("error ... spec.type")},
	})
}

func TestPoliciesQuoteNoSecret(t *testing.T) {
	secret := flow("v1", "Secret", "shop/values", "stringData: {a: hunter2 x}")
	const asParameter = "paramKind: {apiVersion: v1, kind: Secret}"
	for name, guards := range map[string]string{
		"a message":             policy("secrets", "validations: [{expression: 'false', messageExpression: 'string(object.data.a)'}]", ""),
		"an error":              policy("secrets", requiring("object.data[object.data.a] == ''"), ""),
		"a condition":           policy("secrets", requiring("true")+`, matchConditions: [{name: a, expression: "object.data[object.data.a] == ''"}]`, ""),
		"a parameter":           policy("configmaps", asParameter+", validations: [{expression: 'false', messageExpression: 'string(params.data.a)'}]", "paramRef: {name: values}"),
		"a value that is moved": mutation("configmaps", asParameter, "[JSONPatch{op: 'add', path: '/metadata/labels', value: {'a': '-' + string(params.data.a)}}]"),
	} {
		got := Normalize(t, config.Config{Only: config.SplitList(only)}.Merge(holding(t, guards)), secret+settings)
		if len(got.Records) != 1 || strings.Contains(got.String(), "hunter2") || strings.Contains(got.String(), "aHVudGVy") {
			t.Errorf("%s gives:\n%s", name, got)
		}
	}
}

// The versions take turns in one process, as the clusters of a plan do.
func TestCELFollowsTheVersion(t *testing.T) {
	const sorts = "[2, 1].sort() == [1, 2]"
	crd := flow("apiextensions.k8s.io/v1", "CustomResourceDefinition", "cups.demo.example", `spec: {group: demo.example, scope: Cluster, names: {kind: Cup, plural: cups},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-validations: [{rule: "`+sorts+`"}]}}}]}`)
	var cases []Case
	for name, input := range map[string]string{
		"a CRD":       crd,
		"a policy":    policy("pods", requiring(sorts), ""),
		"a variable":  policy("pods", requiring("true")+`, variables: [{name: a, expression: "`+sorts+`"}]`, ""),
		"a condition": policy("pods", requiring("true")+`, matchConditions: [{name: a, expression: "`+sorts+`"}]`, ""),
	} {
		cases = append(cases,
			Case{Name: name + " on 1.34", Settings: config.Config{KubeVersion: "1.34"}, Input: input, Want: want("error ... undeclared reference to 'sort'")},
			Case{Name: name + " on 1.35", Settings: config.Config{KubeVersion: "1.35"}, Input: input},
			Case{Name: name + " on any", Input: input})
	}
	stored := holding(t, policy("configmaps", requiring("!("+sorts+")"), ""))
	stored.KubeVersion = "1.34"
	RunCases(t, only, append(cases, Case{Name: "one that is stored runs", Settings: stored, Input: settings, Want: want("error ... failed expression")}))
}
