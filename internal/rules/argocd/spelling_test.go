package argocd_test

import (
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestArgoCDsKindsNeedNoCRD(t *testing.T) {
	const rules, needed = "server/*,argocd/unknown-fields", "project: default, destination: {name: in-cluster}"
	object := func(kind, spec string) string { return Document("argoproj.io/v1alpha1", kind, "a", "spec: {"+spec+"}") }
	application := func(spec string) string { return object("Application", needed+", "+spec) }
	set := func(spec string) string {
		return object("ApplicationSet", "template: {metadata: {}, spec: {"+needed+"}}, "+spec)
	}
	RunCases(t, rules, Findings(application,
		"source: {repoURL: a, helm: {valuesObject: {any: [1]}}, kustomize: {replicas: [{name: a, count: '2'}]}}, syncPolicy: null", "",
		"syncPolicy: {automated: {selfHeal: 'yes'}}", "error Application a spec.syncPolicy.automated.selfHeal ... must be true or false",
		"sources: [{path: a}]", "error Application a spec.sources[0].repoURL: Required value",
		"source: {repoURL: a, targetRevision: 1.2}", "error Application a spec.source.targetRevision",
		"sources: [{repoURL: a, helm: {valuesFiles: []}}]", `warning ... renders the source without it; did you mean "valueFiles"?`,
	))
	RunCases(t, rules, Findings(set,
		"generators: [{matrix: {generators: [{list: {elements: [{a: 1}]}}, {merge: {anything: 1}}]}}]", "",
		"generators: [{git: {repoURL: a, revision: b, directory: []}}]", "warning ApplicationSet a spec.generators[0].git.directory",
		"generators: [], syncPolicy: {applicationsSync: create}", "error ApplicationSet a spec.syncPolicy.applicationsSync ... must be one of",
	))
	release := func(minor uint) config.Config {
		return config.Config{Repository: config.Repository{ArgoCDVersion: config.ArgoCDVersion{Major: 3, Minor: minor}}}
	}
	enabled, slip := application("syncPolicy: {automated: {enabled: false}}"), object("AppProject", "sourceRepo: [a]")
	RunCases(t, rules, []Case{
		{Name: "a field of a later release", Settings: release(0), Input: enabled, Want: []string{"warning ... came with Argo CD 3.1, so 3.0 ignores it"}},
		{Name: "in that release", Settings: release(1), Input: enabled},
		{Name: "in any release", Input: enabled},
		{Name: "a release after the table", Settings: release(9), Input: application("rollout: 1, projct: a"), Want: []string{"warning Application a spec.projct"}},
		{Name: "a slip", App: Planned(), Input: slip, Want: []string{"warning AppProject a spec.sourceRepo"}},
		{Name: "applied server-side", App: Planned("ServerSideApply=true"), Input: slip, Want: []string{"error AppProject a spec.sourceRepo"}},
		{Name: "inside Argo CD", App: deploy.App{GatesSync: true}, Settings: config.Config{Apply: config.ServerSide}, Input: slip + application("info: 1"), Want: []string{"warning", "warning"}},
		{Name: "plan says it of the definition", App: Planned(), Input: application("projct: a")},
	})
}
