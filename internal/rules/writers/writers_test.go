package writers_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func external(policy, key string) string {
	return Document("external-secrets.io/v1", "ExternalSecret", "shop/web", "spec: {target: {creationPolicy: "+policy+"}, data: [{secretKey: "+key+"}]}")
}

var (
	certificate = Document("cert-manager.io/v1", "Certificate", "shop/site", "spec: {secretName: web}")
	sealed      = Document("bitnami.com/v1alpha1", "SealedSecret", "shop/web", "spec: {encryptedData: {a: b}}")
	ingress     = Document("networking.k8s.io/v1", "Ingress", "shop/site", "  annotations: {cert-manager.io/issuer: a}", "spec: {tls: [{secretName: web}]}")
)

func TestAppliedSecret(t *testing.T) {
	secret := func(key string) string { return SecretWith("shop/web", "stringData: {"+key+": made-up}") }
	undo := []string{"Secret shop/web ... undo each other"}
	RunCases(t, "writers/*", []Case{
		{Name: "owner", Input: external("Owner", "a") + secret("b"), Want: undo},
		{Name: "orphan", Input: external("Orphan", "a") + secret("a"), Want: undo},
		{Name: "merges another key", Input: external("Merge", "a") + secret("b")},
		{Name: "merges the same key", Input: external("Merge", "a") + secret("a"), Want: undo},
		{Name: "makes none", Input: external("None", "a") + secret("a")},
		{Name: "no data", Input: external("Owner", "a") + SecretWith("shop/web")},
		{Name: "other namespace", Input: external("Owner", "a") + SecretWith("store/web", "stringData: {a: made-up}")},
		{Name: "certificate", Input: certificate + secret("tls.crt"), Want: undo},
		{Name: "beside a certificate", Input: certificate + secret("dhparam")},
		{Name: "ingress", Input: ingress + secret("tls.key"), Want: undo},
		{Name: "sealed", Input: sealed + secret("b"), Want: []string{"gives up"}},
		{Name: "sealed patch", Input: sealed + SecretWith("shop/web", "  annotations: {sealedsecrets.bitnami.com/patch: 'true'}", "stringData: {b: made-up}")},
	})
}

func TestSharedSecret(t *testing.T) {
	want := []string{`writes the Secret "web" too`}
	second := func(policy, key string) string {
		return Document("external-secrets.io/v1", "ExternalSecret", "shop/more",
			"spec: {target: {name: web, creationPolicy: "+policy+"}, data: [{secretKey: "+key+"}]}")
	}
	RunCases(t, "writers/*", []Case{
		{Name: "merged into an owned one", Input: external("Owner", "a") + second("Merge", "b"), Want: want},
		{Name: "two merge one key", Input: external("Merge", "a") + second("Merge", "a"), Want: want},
		{Name: "two merge their own keys", Input: external("Merge", "a") + second("Merge", "b")},
		{Name: "two owners have a rule of their own", Input: external("Owner", "a") + second("Owner", "b")},
		{Name: "external and certificate", Input: certificate + external("Owner", "a"), Want: want},
		{Name: "external and ingress", Input: ingress + external("Owner", "a"), Want: want},
		{Name: "external and sealed", Input: sealed + external("Owner", "b"), Want: want},
		{Name: "merged into a certificate", Input: certificate + external("Merge", "a")},
		{Name: "merged into a sealed one", Input: sealed + external("Merge", "b")},
		{Name: "ingress and certificate", Input: ingress + certificate},
	})
}

func TestAutoscalers(t *testing.T) {
	horizontal := func(name, metrics string) string {
		return Document("autoscaling/v2", "HorizontalPodAutoscaler", "shop/"+name, "spec: {scaleTargetRef: {kind: Deployment, name: web}, metrics: ["+metrics+"]}")
	}
	vertical := func(spec string) string {
		return Document("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "shop/web", "spec: {targetRef: {kind: Deployment, name: web}, "+spec+"}")
	}
	RunCases(t, "writers/*", []Case{
		{Name: "two", Input: horizontal("a", "") + horizontal("b", ""), Want: []string{"shop/b ... shop/a scales this workload too"}},
		{Name: "vertical", Input: horizontal("a", "") + vertical(""), Want: []string{"changes the cpu request"}},
		{Name: "off", Input: horizontal("a", "") + vertical("updatePolicy: {updateMode: 'Off'}")},
		{Name: "memory only", Input: horizontal("a", "") + vertical("resourcePolicy: {containerPolicies: [{controlledResources: [memory]}]}")},
		{Name: "absolute", Input: horizontal("a", "{resource: {name: cpu, target: {type: AverageValue}}}") + vertical("")},
	})
}
