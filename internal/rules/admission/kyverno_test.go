package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

const (
	celPolicies = "policies.kyverno.io/v1"
	onPods      = "matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]}"
)

func on(resource string) string {
	return "matchConstraints: {resourceRules: " + matching(resource) + "}"
}

func celPolicy(kind, id string, fields ...string) string {
	return flow(celPolicies, kind, id, "spec: {"+strings.Join(fields, ", ")+"}")
}

func validatingConfigMaps(fields ...string) string {
	return celPolicy("ValidatingPolicy", "rule", append(fields, on("configmaps"))...)
}

func applying(expression string) string {
	return fmt.Sprintf("mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: %q}}]", expression)
}

func records(patterns string) []string {
	if patterns == "" {
		return nil
	}
	return strings.Split(patterns, " AND ")
}

func TestKyvernoValidatingPolicies(t *testing.T) {
	never := requiring("false")
	var cases []Case
	for _, c := range [][3]string{
		{"denied", `validations: [{expression: "int(object.data.size) < 3", messageExpression: "'not ' + object.data.size"}]`, "error ... data.size: ValidatingPolicy rule: not 5 [admission/kyverno]"},
		{"audited", never + ", validationActions: [Audit]", "warning ... is admitted, but breaks ValidatingPolicy rule ... [admission/kyverno-audit]"},
		{"each that is false", "validations: [{expression: 'false', message: one}, {expression: 'object.data.x == 1'}, {expression: 'false', message: two}]", "error ... one AND error ... two"},
		{"an error", requiring("object.data.other == ''"), "error ... no such key"},
		{"an error that may be ignored", requiring("object.data.other == ''") + ", failurePolicy: Ignore", "warning ... not every release"},
		{"a false condition", never + `, matchConditions: [{name: a, expression: "object.metadata.name != 'settings'"}]`, ""},
		{"not for admission", never + ", evaluation: {admission: {enabled: false}}", ""},
		{"for JSON", never + ", evaluation: {mode: JSON}", ""},
		{"Kyverno's libraries", requiring(`image('a.example/app:1').registry() != 'a.example' || json.unmarshal('{"a": 1}').a != 1.0 || sha1('') == ''`), "error ... failed expression"},
		{"orValue after a plain value", requiring("object.data.orValue({}).size() == 1"), ""},
		{"the requester", requiring("request.userInfo.username == 'a'"), "info ... needs the requester"},
		{"a requester that cannot matter", requiring("request.userInfo.username == 'a' && object.data.size == '6'"), "error"},
		{"a live call in a variable", requiring("variables.other.data.size == '5'") + `, variables: [{name: other, expression: "resource.Get('v1', 'configmaps', 'a', 'b')"}]`, "info ... needs a live call"},
		{"a call to a host", requiring("http.Client('').Get('http://127.0.0.1:1').ok == true"), "info ... needs a live call"},
		{"a registry", requiring("image.GetMetadata('a').digest != ''"), "info ... needs a registry"},
		{"the clock", requiring("time.now() < timestamp('2000-01-01T00:00:00Z')"), "info ... reads the clock"},
		{"an audit that is not evaluated", requiring("request.userInfo.username == 'a'") + ", validationActions: [Audit]", ""},
		{"the Namespace's name", requiring("namespaceObject.metadata.name != 'shop'"), "error"},
		{"its labels", requiring("namespaceObject.metadata.?labels.a.hasValue()"), "info ... Namespace that is not known"},
		{"no compile", requiring("sizeOf(object) == 1"), "info ... does not compile: undeclared reference to 'sizeOf'"},
		{"a variable that is not defined", requiring("variables.size == 1"), "info ... does not define"},
		{"a variable that reads itself", requiring("variables.a") + ", variables: [{name: a, expression: variables.a}]", "error ... reads itself"},
		{"one that costs too much", requiring("lists.range(2000).distinct().size() > 0"), "error ... cost limit"},
		{"the wrong type", "validations: yes", "info ... wrong type"},
	} {
		cases = append(cases, Case{Name: c[0], Settings: holding(t, validatingConfigMaps(c[1])), Input: settings, Want: records(c[2])})
	}
	growing := validatingConfigMaps(requiring("request.operation == 'CREATE' || object.data.size >= oldObject.data.size"))
	RunCases(t, only, append(cases,
		Case{Name: "a broken one stops no other", Settings: holding(t, validatingConfigMaps(requiring("1 +")), celPolicy("ValidatingPolicy", "second", never, on("configmaps"))), Input: settings, Want: want("error ... second", "info ... no valid CEL")},
		Case{Name: "a broken one that is applied", App: Planned(), Input: validatingConfigMaps(requiring("1 +")), Want: want("error ValidatingPolicy rule spec: Kyverno refuses")},
		Case{Name: "one with a function that may be new", App: Planned(), Input: validatingConfigMaps(requiring("sizeOf(1)")), Want: want("warning ... later release")},
		Case{Name: "a create", Settings: holding(t, growing), Input: settings},
		Case{Name: "an update", Settings: holding(t, growing, strings.Replace(settings, "5", "7", 1)), Input: settings, Want: want("error")},
		Case{Name: "in its namespace", Settings: holding(t, celPolicy("NamespacedValidatingPolicy", "shop/rule", never, on("configmaps"))), Input: settings + flow("v1", "ConfigMap", "other/a", ""), Want: want("error ConfigMap shop/settings")},
		Case{Name: "of images", Settings: holding(t, celPolicy("ImageValidatingPolicy", "signed", requiring("verifyImageSignatures(images.containers) > 0"), onPods)), Input: deployment("shop/a", 1, plain), Want: want("info ... needs a registry")},
	))
}

func TestKyvernoAutogen(t *testing.T) {
	pinned := func(fields ...string) config.Config {
		return holding(t, celPolicy("ValidatingPolicy", "rule", append(fields, onPods, requiring("object.metadata.namespace != 'shop' || object.spec.containers.all(c, c.image != 'app')"))...))
	}
	web := deployment("shop/web", 1, plain)
	nightly := flow("batch/v1", "CronJob", "shop/nightly", "spec: {schedule: '@daily', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, "+plain+"}}}}}")
	RunCases(t, only, []Case{
		{Name: "every workload", Settings: pinned(), Input: web + nightly, Want: want("error Deployment shop/web: ValidatingPolicy rule", "error CronJob shop/nightly: ValidatingPolicy rule")},
		{Name: "some", Settings: pinned("autogen: {podControllers: {controllers: [cronjobs]}}"), Input: web + nightly, Want: want("error Deployment ... its Pods are refused", "error CronJob shop/nightly: ValidatingPolicy rule")},
		{Name: "one that passes", Settings: pinned(), Input: deployment("other/web", 1, plain)},
	})
}

func TestKyvernoMutatingPolicies(t *testing.T) {
	unprivileged := celPolicy("MutatingPolicy", "harden", onPods, applying("Object{spec: Object.spec{hostPID: false}}"))
	labelled := validatingConfigMaps(requiring("has(object.metadata.labels)"))
	stamp := func(value string, fields ...string) string {
		return celPolicy("MutatingPolicy", "stamp", append(fields, on("configmaps"), applying("Object{metadata: Object.metadata{labels: {'team': "+value+"}}}"))...)
	}
	patch := `mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/labels/a', value: 'b'}]"}}]`
	RunCases(t, only, []Case{
		{Name: "it cures a policy's refusal", Settings: holding(t, labelled, stamp("'a'")), Input: settings},
		{Name: "it casts no doubt on an update", Settings: holding(t, validatingConfigMaps(requiring("false")), stamp("'a'"), settings), Input: settings, Want: want("error")},
		{Name: "and Pod Security's", Settings: holding(t, namespace("shop", baseline), unprivileged), Input: deployment("shop/web", 1, onHost)},
		{Name: "it spoils the object", Settings: holding(t, stamp("'a b'")), Input: settings, Want: want("error ... once MutatingPolicy stamp has changed it")},
		{Name: "it may cure it", Settings: holding(t, labelled, stamp("request.userInfo.username")), Input: settings, Want: want("warning ... stamp may change it first", "info")},
		{Name: "it changes other objects", Settings: holding(t, labelled, stamp("'a'", "targetMatchConstraints: {resourceRules: "+matching("secrets")+"}")), Input: settings, Want: want("error")},
		{Name: "it fails", Settings: holding(t, celPolicy("MutatingPolicy", "add", on("configmaps"), patch)), Input: settings, Want: want("warning ... not every release")},
		{Name: "it fails open", Settings: holding(t, celPolicy("MutatingPolicy", "add", on("configmaps"), patch, "failurePolicy: Ignore")), Input: settings},
	})
}

func TestWhatKyvernoLeavesAlone(t *testing.T) {
	refusing := validatingConfigMaps(requiring("object.data.size in exceptions.allowedValues"))
	exception := func(fields string) string {
		return celPolicy("PolicyException", "shop/old", "policyRefs: [{kind: ValidatingPolicy, name: rule}]", fields)
	}
	when := func(condition string) string {
		return fmt.Sprintf("matchConditions: [{name: a, expression: %q}]", condition)
	}
	configured := func(data string) string { return flow("v1", "ConfigMap", "kyverno/kyverno", "data: {"+data+"}") }
	controller := func(flag string) string {
		return deployment("kyverno/kyverno-admission-controller", 1, "containers: [{name: a, image: a, args: ['"+flag+"']}]")
	}
	inSystem := strings.Replace(settings, "shop", "kube-system", 1)
	RunCases(t, only, []Case{
		{Name: "an exception", Settings: holding(t, refusing, exception(when("object.metadata.name == 'settings'"))), Input: settings},
		{Name: "one for others", Settings: holding(t, refusing, exception(when("object.metadata.name == 'a'"))), Input: settings, Want: want("error")},
		{Name: "one that allows a value", Settings: holding(t, refusing, exception("allowedValues: ['5']")), Input: settings},
		{Name: "or another", Settings: holding(t, refusing, exception("allowedValues: ['6']")), Input: settings, Want: want("error")},
		{Name: "one by the requester", Settings: holding(t, refusing, exception(when("request.userInfo.username == 'a'"))), Input: settings, Want: want("info ... old may lift")},
		{Name: "one that ends", Settings: holding(t, refusing, exception("expiresAt: '2020-01-01T00:00:00Z'")), Input: settings, Want: want("info ... until 2020")},
		{Name: "exceptions are off", Settings: holding(t, refusing, exception(when("true")), controller("--enablePolicyException=false")), Input: settings, Want: want("error")},
		{Name: "or belong elsewhere", Settings: holding(t, refusing, exception(when("true")), controller("--exceptionNamespace=kyverno")), Input: settings, Want: want("error")},
		{Name: "kube-system", Settings: holding(t, refusing), Input: inSystem},
		{Name: "unless its filters say otherwise", Settings: holding(t, refusing, configured("resourceFilters: '[*/*,sh*,*] [Pod/?*,*,*]'")), Input: settings + inSystem, Want: want("error ConfigMap kube-system")},
		{Name: "its selector", Input: settings, Settings: holding(t, refusing, configured(`resourceFilters: '', webhooks: '[{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "a"}}}]'`))},
		{Name: "some users", Settings: holding(t, refusing, configured("resourceFilters: '', excludeUsernames: 'system:serviceaccount:argocd:*'")), Input: settings, Want: want("warning ... may exempt the sender")},
	})
}

func TestKyvernosWebhooksYieldToItsPolicies(t *testing.T) {
	own := strings.Replace(webhook("Mutating", "pods", ""), "name: hook,", "name: kyverno-resource-mutating-webhook-cfg,", 1)
	guard, app := namespace("shop", baseline), deployment("shop/web", 1, onHost)
	const served = "apis: {apps/v1: {Deployment: deployments}, kyverno.io/v1: {ClusterPolicy: clusterpolicies}}"
	RunCases(t, only, []Case{
		{Name: "a snapshot with its policies", Settings: snapshot(t, served+", wholeKinds: [ClusterPolicy.kyverno.io]", guard, own), Input: app, Want: want("error ... hostPID")},
		{Name: "an earlier one", Settings: snapshot(t, served+", wholeKinds: [Namespace]", guard, own), Input: app, Want: want("warning ... may change it first", "info ... webhook")},
		{Name: "an earlier one with no such webhook", Settings: snapshot(t, served+", wholeKinds: [Namespace]", guard), Input: app, Want: want("error ... hostPID")},
		{Name: "a policy that is at hand", Settings: holding(t, guard, own, celPolicy("MutatingPolicy", "name", onPods, applying("Object{spec: Object.spec{hostname: 'a'}}"))), Input: app, Want: want("error ... hostPID")},
	})
}

func TestKyvernoQuotesNoSecret(t *testing.T) {
	secret := flow("v1", "Secret", "shop/values", "stringData: {a: hunter2 x}")
	for name, fields := range map[string]string{
		"a message": "validations: [{expression: 'false', messageExpression: 'object.data.a.substring(1)'}]",
		"an error":  requiring("object.data[object.data.a.substring(1)] == ''"),
	} {
		got := Normalize(t, config.Config{Only: config.SplitList(only)}.Merge(holding(t, celPolicy("ValidatingPolicy", "rule", on("secrets"), fields))), secret)
		if len(got.Records) != 1 || strings.Contains(got.String(), "HVudGVy") {
			t.Errorf("%s gives:\n%s", name, got)
		}
	}
}

func TestGatekeeperIsNamed(t *testing.T) {
	constraint := func(spec string) string {
		return flow("constraints.gatekeeper.sh/v1beta1", "NeedOwner", "owner", "spec: {"+spec+"}")
	}
	const ofPods = "kinds: [{apiGroups: [''], kinds: [Pod]}]"
	web := deployment("shop/web", 1, plain)
	assign := flow("mutations.gatekeeper.sh/v1", "Assign", "harden", "spec: {applyTo: [{groups: [''], kinds: [Pod]}]}")
	RunCases(t, only, []Case{
		{Name: "a workload's Pods", Input: constraint("match: {"+ofPods+"}") + web + settings, Want: want("info Deployment ... the Gatekeeper NeedOwner owner")},
		{Name: "a dry run", Input: constraint("enforcementAction: dryrun, match: {"+ofPods+"}") + web},
		{Name: "other namespaces", Input: constraint("match: {"+ofPods+", excludedNamespaces: ['sh*']}") + web},
		{Name: "other labels", Input: constraint("match: {"+ofPods+", labelSelector: {matchLabels: {a: c}}}") + web},
		{Name: "a mutator", Settings: holding(t, namespace("shop", baseline)), Input: assign + deployment("shop/web", 1, onHost), Want: want("warning ... Assign harden may change it first", "info")},
	})
}
