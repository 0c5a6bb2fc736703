package argocd_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestAggregatedRules(t *testing.T) {
	role := func(rules string) string {
		return Document("rbac.authorization.k8s.io/v1", "ClusterRole", "r", "aggregationRule: {clusterRoleSelectors: [{}]}", rules)
	}
	RunCases(t, "argocd/aggregated-rules", []Case{
		{Name: "empty", Input: role("rules: []"), Want: []string{"info remove"}, Edits: []string{"rules: []\n", ""}},
		{Name: "null", Input: role("rules:"), Want: []string{"info remove"}, Edits: []string{"rules:\n", ""}},
		{Name: "stated", Input: role("rules: [{verbs: [get]}]"), Want: []string{"warning ClusterRole r rules"}},
	})
}

func TestInjectedCABundle(t *testing.T) {
	service := func(annotation, bundle string) string {
		return Document("apiregistration.k8s.io/v1", "APIService", "s", "  annotations: {"+annotation+"}", "spec:", "  group: a", "  caBundle: "+bundle)
	}
	const injected = "cert-manager.io/inject-ca-from: a/b"
	removes := func(annotation, bundle string) Case {
		return Case{Name: bundle, Input: service(annotation, bundle), Want: []string{"info remove"}, Edits: []string{"  caBundle: " + bundle + "\n", ""}}
	}
	RunCases(t, "argocd/injected-ca-bundle", []Case{
		removes(injected, `""`),
		removes(injected, "null"),
		removes(injected, "${CA_BUNDLE}"),
		removes(`service.beta.openshift.io/inject-cabundle: "true"`, "XG4="),
		{Name: "a certificate", Input: service(injected, "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCg==")},
		{Name: "injection is off", Input: service(`cert-manager.io/inject-apiserver-ca: "false"`, "Cg==")},
		{
			Name: "a conversion webhook", Want: []string{"info remove"}, Edits: []string{", caBundle: Cg==", ""},
			Input: Document("apiextensions.k8s.io/v1", "CustomResourceDefinition", "c", "  annotations: {"+injected+"}", "spec: {conversion: {webhook: {clientConfig: {url: a, caBundle: Cg==}}}}"),
		},
	})
}

func TestScaledReplicas(t *testing.T) {
	workload := func(replicas string) string {
		return Document("apps/v1", "Deployment", "shop/web", "spec:", "  paused: false", "  replicas: "+replicas)
	}
	hpa := func(id, spec string) string {
		return Document("autoscaling/v2", "HorizontalPodAutoscaler", id, "spec: {scaleTargetRef: {kind: Deployment, name: web}, "+spec+"}")
	}
	keda := func(target string) string {
		return Document("keda.sh/v1alpha1", "ScaledObject", "shop/k", "spec: {scaleTargetRef: {name: web, "+target+"}}")
	}
	RunCases(t, "argocd/*", []Case{
		{Name: "HPA", Input: workload("2") + hpa("shop/h", ""), Want: []string{"warning Deployment shop/web spec.replicas: HorizontalPodAutoscaler shop/h"}},
		{Name: "KEDA scales from zero", Input: workload("0") + keda(""), Want: []string{"ScaledObject shop/k"}},
		{Name: "another group", Input: workload("2") + keda("apiVersion: example.com/v1")},
		{Name: "another namespace", Input: workload("2") + hpa("bar/h", "")},
		{Name: "switched off", Input: workload("0") + hpa("shop/h", "")},
		{Name: "fixed", Input: workload("2") + hpa("shop/h", "minReplicas: 2, maxReplicas: 2")},
		{Name: "null", Input: workload("null") + hpa("shop/h", "")},
		{
			Name: "the fix", Settings: config.Config{Enable: []string{"argocd/remove-scaled-replicas"}}, Input: workload("2") + hpa("shop/h", ""),
			Want: []string{"warning remove"}, Edits: []string{"  replicas: 2\n", ""},
		},
	})
}

func TestLargeObjects(t *testing.T) {
	sized := func(text, annotations string) string {
		return Document("v1", "ConfigMap", "c", "  annotations: {"+annotations+"}", "data: {a: "+text+"}")
	}
	large, options := strings.Repeat("a", 256<<10), argosync.OptionsAnnotation+": "
	adds := []string{"info ... ServerSideApply=true"}
	RunCases(t, "argocd/large-objects", []Case{
		{Name: "just fits", Input: sized(large[1024:], "")},
		{Name: "too large", Input: sized(large, ""), Want: adds, Edits: []string{"{}", "{" + options + "ServerSideApply=true}"}},
		{Name: "escapes count", Input: sized(strings.Repeat("<", 44<<10), options+`"Prune=false"`), Want: adds, Edits: []string{"=false", "=false,ServerSideApply=true"}},
		{Name: "annotations count twice", Input: sized("a", options+`"", b: `+large[:130<<10]), Want: adds, Edits: []string{`""`, `"ServerSideApply=true"`}},
		{Name: "already there", Input: sized(large, options+`"Prune=false, ServerSideApply=true"`)},
		{Name: "replaced", Input: sized(large, options+"Replace=true")},
		{Name: "turned off", Input: sized(large, options+"ServerSideApply=false"), Want: []string{"error ... sets ServerSideApply=false"}},
	})
	t.Run("a Secret that grows when it is encoded", func(t *testing.T) {
		got := Normalize(t, config.Config{Enable: []string{"server/secret-data"}}, SecretWith("s", "stringData: {a: "+large[:200<<10]+"}"))
		if got.Objects[0].Annotation(argosync.OptionsAnnotation) != "ServerSideApply=true" {
			t.Errorf("no sync option after\n%s", got)
		}
	})
}
