package rules

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
)

func TestAggregatedRules(t *testing.T) {
	role := func(rules string) string {
		return document("rbac.authorization.k8s.io/v1", "ClusterRole", "r", "aggregationRule: {clusterRoleSelectors: [{}]}", rules)
	}
	runCases(t, aggregatedRules.ID, []ruleCase{
		{name: "empty", input: role("rules: []"), want: []string{"warning remove"}, edits: []string{"rules: []\n", ""}},
		{name: "null", input: role("rules:"), want: []string{"warning remove"}, edits: []string{"rules:\n", ""}},
		{name: "stated", input: role("rules: [{verbs: [get]}]"), want: []string{"warning ClusterRole r rules"}},
	})
}

func TestInjectedCABundle(t *testing.T) {
	service := func(annotation, bundle string) string {
		return document("apiregistration.k8s.io/v1", "APIService", "s", "  annotations: {"+annotation+"}", "spec:", "  group: a", "  caBundle: "+bundle)
	}
	const injected = "cert-manager.io/inject-ca-from: a/b"
	removes := func(annotation, bundle string) ruleCase {
		return ruleCase{name: bundle, input: service(annotation, bundle), want: []string{"warning remove"}, edits: []string{"  caBundle: " + bundle + "\n", ""}}
	}
	runCases(t, injectedCABundle.ID, []ruleCase{
		removes(injected, `""`),
		removes(injected, "null"),
		removes(injected, "${CA_BUNDLE}"),
		removes(`service.beta.openshift.io/inject-cabundle: "true"`, "XG4="),
		{name: "a certificate", input: service(injected, "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCg==")},
		{name: "injection is off", input: service(`cert-manager.io/inject-apiserver-ca: "false"`, "Cg==")},
		{
			name: "a conversion webhook", want: []string{"warning remove"}, edits: []string{", caBundle: Cg==", ""},
			input: document("apiextensions.k8s.io/v1", "CustomResourceDefinition", "c", "  annotations: {"+injected+"}", "spec: {conversion: {webhook: {clientConfig: {url: a, caBundle: Cg==}}}}"),
		},
	})
}

func TestScaledReplicas(t *testing.T) {
	workload := func(replicas string) string {
		return document("apps/v1", "Deployment", "shop/web", "spec:", "  paused: false", "  replicas: "+replicas)
	}
	hpa := func(id, spec string) string {
		return document("autoscaling/v2", "HorizontalPodAutoscaler", id, "spec: {scaleTargetRef: {kind: Deployment, name: web}, "+spec+"}")
	}
	keda := func(target string) string {
		return document("keda.sh/v1alpha1", "ScaledObject", "shop/k", "spec: {scaleTargetRef: {name: web, "+target+"}}")
	}
	runCases(t, "argocd/*", []ruleCase{
		{name: "HPA", input: workload("2") + hpa("shop/h", ""), want: []string{"warning Deployment shop/web spec.replicas: HorizontalPodAutoscaler shop/h"}},
		{name: "KEDA scales from zero", input: workload("0") + keda(""), want: []string{"ScaledObject shop/k"}},
		{name: "another group", input: workload("2") + keda("apiVersion: example.com/v1")},
		{name: "another namespace", input: workload("2") + hpa("bar/h", "")},
		{name: "switched off", input: workload("0") + hpa("shop/h", "")},
		{name: "fixed", input: workload("2") + hpa("shop/h", "minReplicas: 2, maxReplicas: 2")},
		{name: "null", input: workload("null") + hpa("shop/h", "")},
		{
			name: "the fix", settings: config.Config{Enable: []string{removeScaledReplicas.ID}}, input: workload("2") + hpa("shop/h", ""),
			want: []string{"warning remove"}, edits: []string{"  replicas: 2\n", ""},
		},
	})
}

func TestLargeObjects(t *testing.T) {
	sized := func(text, annotations string) string {
		return document("v1", "ConfigMap", "c", "  annotations: {"+annotations+"}", "data: {a: "+text+"}")
	}
	large, options := strings.Repeat("a", 256<<10), syncOptionsAnnotation+": "
	adds := []string{"info ... ServerSideApply=true"}
	runCases(t, largeObjects.ID, []ruleCase{
		{name: "just fits", input: sized(large[1024:], "")},
		{name: "too large", input: sized(large, ""), want: adds, edits: []string{"{}", "{" + options + "ServerSideApply=true}"}},
		{name: "escapes count", input: sized(strings.Repeat("<", 44<<10), options+`"Prune=false"`), want: adds, edits: []string{"=false", "=false,ServerSideApply=true"}},
		{name: "annotations count twice", input: sized("a", options+`"", b: `+large[:130<<10]), want: adds, edits: []string{`""`, `"ServerSideApply=true"`}},
		{name: "already there", input: sized(large, options+`"Prune=false, ServerSideApply=true"`)},
		{name: "replaced", input: sized(large, options+"Replace=true")},
		{name: "turned off", input: sized(large, options+"ServerSideApply=false"), want: []string{"warning"}},
	})
	t.Run("a Secret that grows when it is encoded", func(t *testing.T) {
		got := normalize(t, config.Config{Enable: []string{secretData.ID}}, secretWith("s", "stringData: {a: "+large[:200<<10]+"}"))
		if got.objects[0].Annotation(syncOptionsAnnotation) != "ServerSideApply=true" {
			t.Errorf("no sync option after\n%s", got)
		}
	})
}

func TestJSONSize(t *testing.T) {
	value := map[string]any{"a<": []any{"\"\\\n\x01&é", int64(-3), 0.5, true, nil, []any{}, map[string]any{}}, "b": ""}
	if encoded, _ := json.Marshal(value); jsonSize(value) != len(encoded) {
		t.Errorf("got %d for the %d bytes of %s", jsonSize(value), len(encoded), encoded)
	}
}
