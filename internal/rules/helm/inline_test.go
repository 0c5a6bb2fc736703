package helm_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestDroppedValues(t *testing.T) {
	application := func(helm string) string {
		return Document("argoproj.io/v1alpha1", "Application", "argocd/web", "spec: {sources: [{helm: {"+helm+"}}]}")
	}
	const twice = `values: "env: [a]\nenv: [b]"`
	RunCases(t, "helm/dropped-values", Findings(application,
		`values: "a: 1", valuesObject: {b: 2}`, "helm.values: valuesObject is set too",
		`values: "# none", valuesObject: {b: 2}`, "",
		twice, "states env twice",
		"parameters: [{name: a, value: b}, {name: a, value: c}]", `parameters[1].name: the parameter "a" is listed twice`,
		"parameters: [{name: a, value: b}, {name: a, value: b}]", "",
	))
	RunCases(t, "helm/dropped-values", []Case{{Name: "layered by a chart", Input: "---\n# Source: apps/templates/web.yaml\n" + application(twice)[4:]}})
}
