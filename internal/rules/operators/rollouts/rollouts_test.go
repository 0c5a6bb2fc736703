package rollouts_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("argoproj.io/v1alpha1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestCanary(t *testing.T) {
	RunTable(t, "rollouts/spec", func(part string) string {
		return object("Rollout", "r", "workloadRef: {name: r}, strategy: {canary: {"+part+"}}")
	},
		"steps: [{setWeight: 0}, {pause: {}}, {pause: {duration: '30'}}]", "",
		"steps: [{pause: null}, {pause: {duration: 1d}}, {setWeight: 120}]", "no action AND not a duration AND from 0 to 100",
		"maxSurge: 0, maxUnavailable: 0%", "both 0",
		"steps: [{setCanaryScale: {weight: 5}}]", "setCanaryScale is set while trafficRouting is not set",
		"trafficRouting: {nginx: {}}, stableService: a", "no canaryService",
		"trafficRouting: {istio: {destinationRule: {name: a}}}", "",
		"stableService: a, canaryService: a", "both roles",
	)
}

func TestSelector(t *testing.T) {
	RunTable(t, "rollouts/spec", func(part string) string {
		return object("Rollout", "r", "strategy: {canary: {}}, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {"+part+"}}}")
	},
		"app: a, tier: b", "",
		"app: b", "does not match",
	)
}

func TestMetric(t *testing.T) {
	RunTable(t, "rollouts/spec", func(part string) string {
		return object("AnalysisTemplate", "t", "metrics: [{name: a, "+part+"}]")
	},
		"provider: {job: {}}, failureLimit: 3", "",
		"provider: {job: {}, web: {}}, count: 2, failureLimit: 3", "is above count AND no interval AND 2 providers",
	)
}

func TestAnalysis(t *testing.T) {
	RunTable(t, "rollouts/analysis", func(part string) string {
		return object("AnalysisTemplate", "a", "metrics: [{name: m}], args: [{name: url}]") + object("AnalysisTemplate", "b", "metrics: [{name: m}]") +
			object("Rollout", "r", "strategy: {canary: {analysis: {"+part+"}}}")
	},
		"templates: [{templateName: b}, {templateName: b}]", "",
		"templates: [{templateName: a}, {templateName: b}], args: [{name: url}]", `both have a metric "m"`,
		"templates: [{templateName: a}]", `"url" gets no value`,
		"templates: [{templateName: a}, {templateName: elsewhere}]", "",
	)
}

func TestTraffic(t *testing.T) {
	others := Document("networking.k8s.io/v1", "Ingress", "web", "spec: {rules: [{http: {paths: [{backend: {service: {name: web}}}]}}]}") +
		Document("networking.istio.io/v1", "VirtualService", "web", "spec: {http: [{name: primary}]}")
	RunTable(t, "rollouts/traffic", func(part string) string { return others + object("Rollout", "r", "strategy: {canary: {"+part+"}}") },
		"stableService: web, trafficRouting: {nginx: {stableIngress: web}}", "",
		"stableService: stable, trafficRouting: {nginx: {stableIngress: web}}", `has no rule for "stable"`,
		"trafficRouting: {istio: {virtualService: {name: web, routes: [primary, main]}}}", `has no route "main"`,
	)
}
