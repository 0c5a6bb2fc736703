package admission_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// classic returns an enforcing ClusterPolicy with one rule. match has the fields of its resources.
func classic(name, match, rule string) string {
	return flow("kyverno.io/v1", "ClusterPolicy", name, "spec: {validationFailureAction: Enforce, rules: [{name: only, match: {any: [{resources: {"+match+"}}]}, "+rule+"}]}")
}

const (
	ofPods       = "kinds: [Pod]"
	ofConfigMaps = "kinds: [ConfigMap]"
	denying      = "validate: {message: 'no', deny: {}}"
	pinning      = "validate: {message: Pin it., pattern: {spec: {containers: [{image: '*:*'}]}}}"
)

// spyOnKyverno puts a kyverno first on PATH that runs the shell's lines, and returns what counts its runs.
func spyOnKyverno(t *testing.T, lines string) (runs func() int) {
	log := filepath.Join(t.TempDir(), "runs")
	t.Setenv("PATH", testenv.Tree{"kyverno": "#!/bin/sh\necho >>" + log + "\n" + lines + "\n"}.Write(t))
	return func() int {
		text, _ := os.ReadFile(log)
		return len(text)
	}
}

// realKyverno is slow to start, so each test has many objects and one pass.
func realKyverno(t *testing.T) (runs func() int) {
	testenv.Slow(t)
	return spyOnKyverno(t, "exec "+testenv.Program(t, "kyverno")+` "$@"`)
}

func expectRecords(t *testing.T, app deploy.App, settings config.Config, input string, want ...string) Outcome {
	t.Helper()
	got := OnePass(t, app, config.Config{Only: config.SplitList(only)}.Merge(settings), input)
	if !slices.EqualFunc(got.Records, want, RecordMatches) {
		t.Errorf("records:\n%swant:\n  %s", got, strings.Join(want, "\n  "))
	}
	return got
}

func TestClassicPoliciesTakeOneRun(t *testing.T) {
	runs := realKyverno(t)
	held := holding(t,
		classic("pinned", ofPods, pinning),
		namespace("prod", "tier: prod"), namespace("dev", "tier: dev"),
		classic("in-prod", ofConfigMaps+", namespaceSelector: {matchLabels: {tier: prod}}", denying),
		classic("audited", "kinds: [ServiceAccount]", "validate: {message: 'no', deny: {}, failureActionOverrides: [{action: Audit, namespaces: [dev]}]}"),
		classic("quoting", "kinds: [Secret]", "validate: {message: 'not {{ request.object.data.a | truncate(@, `7`) }}', deny: {}}"),
		classic("misspelled", "kinds: [Role]", "validate: {denny: {}}"),
		strings.Replace(classic("dev/own", "kinds: [Role]", denying), "ClusterPolicy", "Policy", 1),
		flow("kyverno.io/v2", "PolicyException", "dev/old", "spec: {exceptions: [{policyName: pinned, ruleNames: ['*']}], match: {any: [{resources: {kinds: [Pod, Deployment], names: ['old*']}}]}}"),
	)
	role := func(id string) string { return flow("rbac.authorization.k8s.io/v1", "Role", id, "") }
	input := deployment("dev/web", 1, plain) + deployment("dev/good", 1, "containers: [{name: main, image: 'app:1'}]") + deployment("dev/old", 1, plain) +
		deployment("kube-system/web", 1, plain) +
		flow("v1", "ConfigMap", "prod/a", "") + flow("v1", "ConfigMap", "dev/a", "") + flow("v1", "ConfigMap", "other/a", "") +
		flow("v1", "ServiceAccount", "prod/a", "") + flow("v1", "ServiceAccount", "dev/a", "") +
		flow("v1", "Secret", "dev/a", "stringData: {a: hunter2 x}") + role("dev/a") + role("prod/a")
	got := expectRecords(t, deploy.App{}, held, input,
		"error Deployment dev/web spec.template.spec.containers[0].image: ClusterPolicy pinned: Pin it. [admission/kyverno]",
		"error ConfigMap prod/a", "info ConfigMap other/a ... Namespace that is not known",
		"error ServiceAccount prod/a", "warning ServiceAccount dev/a ... [admission/kyverno-audit]",
		"error Secret dev/a",
		"error Role dev/a: Policy dev/own", "info Role dev/a ... misspelled, which the kyverno program does not take", "info Role prod/a ... misspelled",
	)
	if runs() != 1 || strings.Contains(got.String(), "aHVudGV") {
		t.Errorf("%d runs gave:\n%s", runs(), got)
	}
}

func TestClassicMutationsReachLaterSteps(t *testing.T) {
	realKyverno(t)
	held := holding(t,
		namespace("shop", baseline),
		classic("harden", "kinds: [Deployment], names: [cured]", "mutate: {patchStrategicMerge: {spec: {template: {spec: {hostPID: false, containers: [{name: main, image: 'app:1'}]}}}}}"),
		classic("pinned", ofPods, pinning),
		classic("spoil", ofConfigMaps, "mutate: {patchStrategicMerge: {metadata: {labels: {a: 'b c'}}}}"),
	)
	expectRecords(t, deploy.App{}, held, deployment("shop/cured", 1, onHost)+deployment("shop/other", 1, onHost)+settings,
		"error Deployment shop/other ... hostPID", "error Deployment shop/other ... Pin it", "error ConfigMap ... once ClusterPolicy spoil has changed it")
}

func TestClassicPoliciesTellAnUpdate(t *testing.T) {
	realKyverno(t)
	sized := func(name, size string) string {
		return flow("v1", "ConfigMap", "shop/"+name, "data: {size: '"+size+"'}")
	}
	account := func(name, fields string) string { return flow("v1", "ServiceAccount", "shop/"+name, fields) }
	held := holding(t,
		classic("small", ofConfigMaps, "validate: {message: big, pattern: {data: {size: '<5'}}}"),
		sized("grows", "1"), sized("was-big", "8"), sized("same", "9"),
		classic("no-new", "kinds: [ServiceAccount], operations: [CREATE]", denying), account("old", ""),
		classic("fixed", "kinds: [ServiceAccount]", "validate: {deny: {conditions: {any: [{key: \"{{ request.oldObject.kind || '' }}\", operator: Equals, value: x}]}}}"),
	)
	expectRecords(t, deploy.App{}, held, sized("grows", "9")+sized("was-big", "9")+sized("same", "9")+sized("new", "9")+account("new", "")+account("old", "automountServiceAccountToken: false"),
		"error ConfigMap shop/grows", "error ConfigMap shop/new", "error ServiceAccount shop/new", "info ServiceAccount shop/old ... with the old one")
}

func TestRulesThatCallOutNeverReachTheProgram(t *testing.T) {
	copied := filepath.Join(t.TempDir(), "given")
	spyOnKyverno(t, "/bin/cat * >"+copied)
	const call = "[{name: a, apiCall: {service: {url: 'http://127.0.0.1:1/marker'}}}]"
	for rule, why := range map[string]string{
		"context: " + call + ", " + denying: "a live call",
		"validate: {foreach: [{list: a, foreach: [{list: b, CONTEXT: [{name: marker, Other: {a: b}}]}]}]}": "a live call",
		"context: [{name: marker, configMap: {name: a}}], " + denying:                                      "a live call",
		`validate: {message: "{{ is_external_url('http://marker.invalid') }}", deny: {}}`:                  "a live call",
		"verifyImages: [{imageReferences: [marker]}]":                                                      "a registry",
		"exclude: {any: [{clusterRoles: [marker]}]}, " + denying:                                           "the requester",
		"validate: {message: '{{ serviceAccountName }} marker', deny: {}}":                                 "the requester",
	} {
		expectRecords(t, deploy.App{}, holding(t, classic("rule", ofConfigMaps, rule)), settings, "info ... ClusterPolicy rule, which needs "+why)
		if given, _ := os.ReadFile(copied); len(given) == 0 || strings.Contains(string(given), "marker") {
			t.Errorf("for %s the program got:\n%s", rule, given)
		}
	}
}

func TestClassicPoliciesWithNoAnswer(t *testing.T) {
	held := holding(t, classic("pinned", ofPods, pinning), classic("elsewhere", ofPods+", namespaces: [other]", pinning),
		strings.Replace(classic("audited", ofPods, pinning), "Enforce", "Audit", 1))
	input := deployment("shop/web", 1, plain) + settings
	const needsProgram = "info Deployment ... ClusterPolicy pinned, which needs the kyverno program"

	runs := spyOnKyverno(t, "echo 'Error: hunter2' >&2; exit 1")
	got := expectRecords(t, deploy.App{}, held, input, "info Deployment ... pinned, which the kyverno program gave no answer for: exit status 1 [")
	if len(got.Records) != 1 || !got.Records[0].Has(finding.IsPassing) {
		t.Errorf("a failed run may be kept:\n%s", got)
	}
	expectRecords(t, deploy.App{GatesSync: true}, held, input, needsProgram)
	t.Setenv("ARGOCD_APP_NAME", "shop")
	expectRecords(t, deploy.App{}, held, input, needsProgram)
	if runs() != 1 {
		t.Errorf("the program ran %d times, and so inside Argo CD", runs())
	}

	t.Setenv("ARGOCD_APP_NAME", "")
	t.Setenv("PATH", t.TempDir())
	expectRecords(t, deploy.App{}, held, input, needsProgram)
	mutating := holding(t, namespace("shop", baseline), classic("harden", ofPods, "mutate: {patchStrategicMerge: {spec: {hostPID: false}}}"))
	expectRecords(t, deploy.App{}, mutating, deployment("shop/web", 1, onHost), "warning ... harden may change it first", "info")
}
