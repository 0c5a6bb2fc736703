package references_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func podReading(source string) string {
	return Document("v1", "Pod", "shop/web", "spec: {containers: [{env: [{valueFrom: {"+source+"}}]}]}")
}

func TestRemoved(t *testing.T) {
	const only = "references/*"
	pod := podReading("secretKeyRef: {name: login, key: a}")
	secret := SecretWith("shop/login", "data: {a: eA==}")
	external := Document("external-secrets.io/v1", "ExternalSecret", "shop/db", "spec: {target: {name: login}}")
	Change(t, only, pod+secret, pod, `takes away the Secret "login" ... cannot start [references/removed]`)
	Change(t, only, pod+secret, pod+SecretWith("shop/logins"), "[references/removed]")
	Change(t, only, pod+secret, pod+SecretWith("blog/login"), "[references/removed]")
	Change(t, only, pod+external, pod, `which the ExternalSecret "db" made`)
	Change(t, only, pod+secret, pod+SecretWith("shop/login"), `has no key "a"`)
	Change(t, only, pod+secret, pod+external)
	Change(t, only, pod+secret, pod+SecretWith("shop/login", "  annotations: {replicator.v1.mittwald.de/replicate-from: a/b}"))
	Change(t, only, pod+secret, podReading("secretKeyRef: {name: login, key: a, optional: true}"))
	Change(t, only, pod, pod)
}

func TestUnmade(t *testing.T) {
	pod, reader := podReading("configMapKeyRef: {name: web-settings, key: a}"), podReading("secretKeyRef: {name: login, key: a}")
	role := Document("rbac.authorization.k8s.io/v1", "Role", "shop/r", "rules: [{verbs: [create], resources: [configmaps]}]")
	cases := Findings(func(all string) string { return all },
		pod, `no app has or makes the ConfigMap "web-settings"`,
		pod+Document("v1", "ConfigMap", "blog/web-settings"), `there is one in "blog"`,
		pod+role, "",
		pod+Document("demo.example/v1", "Pot", "shop/jug"), "",
		pod+Document("trust.cert-manager.io/v1alpha1", "Bundle", "web-settings"), "",
		podReading("configMapKeyRef: {name: kube-root-ca.crt, key: a}"), "",
		Document("apps/v1", "StatefulSet", "shop/db", "spec: {volumeClaimTemplates: [{metadata: {name: data}}],",
			"  template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}"), "",
		reader, "",
		reader+SecretWith("blog/a")+Document("v1", "Pod", "blog/p", "spec: {containers: [{envFrom: [{secretRef: {name: a}}]}]}"), `the Secret "login"`,
	)
	for i := range cases {
		cases[i].App = Planned()
	}
	RunCases(t, "references/unmade", append(cases, Case{Name: "outside plan", Input: pod}))
	Change(t, "references/unmade", pod, pod)
	Change(t, "references/unmade", "", pod, "no app has or makes")
}
