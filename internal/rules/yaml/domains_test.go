package yaml_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestMisspelledDomain(t *testing.T) {
	RunCases(t, "yaml/misspelled-domain", Findings(func(spec string) string { return Document("example.com/v1", "Pool", "a", "spec: "+spec) },
		"{selectors: [{matchLabels: {node-role.kubernetse.io/worker: a}}]}", "kubernetse.io; did you mean kubernetes.io?",
		"{terms: [{key: kubenetes.io/arch}], topologyKey: topology.kubernets.io/zone}", "spec.topologyKey AND spec.terms[0].key",
		"{annotations: {argocd.agroproj.io/hook: a, certmanager.io/issuer: a}}", "argoproj.io AND cert-manager.io",
		"{app.kubernetes.io/name: a, kubevirt.io/vm: a, k8s.io/a: a, /: a, ./: a, key: [a]}", "",
	))
}
