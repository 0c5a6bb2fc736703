package keda_test

import (
	"strings"
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("keda.sh/v1alpha1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func scaled(spec string) string { return object("ScaledObject", "shop/s", spec) }

func TestScaledObject(t *testing.T) {
	RunCases(t, "keda/scaled-object", Findings(scaled,
		"minReplicaCount: 0, idleReplicaCount: 0", "",
		"idleReplicaCount: 0", "error ... not below the minimum of 0",
		"minReplicaCount: 101", "error ... above its maximum of 100",
		"minReplicaCount: '${MIN}', idleReplicaCount: 0", "",
		"triggers: [{type: cpu}, {type: cron}]", "",
		"triggers: [{type: cpu}]", "warning ... cannot scale from zero",
		"triggers: [{type: memory}], minReplicaCount: 1, fallback: {}", "a fallback",
		"fallback: {failureThreshold: -1, replicas: 0}", "warning ... failureThreshold is negative",
		"advanced: {scalingModifiers: {}}", "",
		"advanced: {scalingModifiers: {target: '0'}}", "no formula AND no target",
	))
	long := strings.Repeat("a", 55)
	RunCases(t, "keda/scaled-object", []Case{
		{Name: "a long name", Input: object("ScaledObject", long, ""), Want: []string{"warning ... keda-hpa- ... 64 characters"}},
		{Name: "a short autoscaler", Input: object("ScaledObject", long, "advanced: {horizontalPodAutoscalerConfig: {name: a}}")},
	})
}

func TestTriggers(t *testing.T) {
	cron := func(metadata string) string {
		return "{type: cron, metadata: {desiredReplicas: '1', " + metadata + "}}"
	}
	RunCases(t, "keda/triggers", Findings(func(list string) string { return object("ScaledJob", "j", "triggers: ["+list+"]") },
		"", "no triggers",
		"{type: kafka}, {type: a-later-one}", "",
		"{type: promtheus}", `warning ... did you mean "prometheus"?`,
		"{type: kafka, name: a}, {type: redis, name: a}", "error ... two triggers",
		"{type: cpu, metricType: Utilization, metadata: {value: '60'}, useCachedMetrics: true}", "error ... useCachedMetrics",
		"{type: cpu, metadata: {type: Utilization, value: '60'}}", "removed metadata.type",
		"{type: cpu, metadata: {value: '60'}}", "neither Utilization nor AverageValue",
		"{type: cpu, metricType: Utilization, metadata: {value: 60%}}", "no value for Utilization",
		"{type: memory, metricType: AverageValue, metadata: {value: 1Gi}}", "",
		cron("timezone: UTC, start: 0 8 * * 1-5, end: '${END}'"), "",
		cron("timezone: Europe/Berlin, start: 0 8 * * *, end: 0 9 * * *"), "",
		cron("timezone: Europe/Berln, start: 0 8 * * *, end: 0 9 * * *"), "not a time zone",
		"{type: cron, metadata: {desiredReplicas: two, timezone: '${TZ}', start: 0 8 * * *, end: 0 9 * * *}}", "not a whole number",
		"{type: cron, metadata: {desiredReplicas: '0', timezone: UTC, start: 0 8 * * *, end: 0 9 * * *}}", "take 0 for a missing",
		cron("start: 0 8 * * *, end: 0 8 * * *"), "no timezone AND are the same",
		cron("timezone: UTC, start: '@daily', end: 0 0 8 * * *"), "metadata.start AND metadata.end",
	))
}

func TestScaleTarget(t *testing.T) {
	const target = "scaleTargetRef: {name: web}, "
	autoscaler := func(metadata ...string) string {
		return Document("autoscaling/v2", "HorizontalPodAutoscaler", "shop/h", append(metadata, "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")...)
	}
	transfer := "  annotations: {scaledobject.keda.sh/transfer-hpa-ownership: 'true'}"
	RunCases(t, "keda/scale-target", []Case{
		{Name: "two", Input: object("ScaledObject", "shop/first", target) + scaled(target), Want: []string{"warning ScaledObject shop/s ... shop/first scales"}},
		{Name: "an autoscaler", Input: scaled(target) + autoscaler(), Want: []string{"HorizontalPodAutoscaler shop/h scales"}},
		{Name: "an exempt one", Input: scaled(target) + autoscaler("  annotations: {validations.keda.sh/hpa-ownership: 'false'}")},
		{Name: "a transfer", Input: object("ScaledObject", "shop/s", target+"advanced: {horizontalPodAutoscalerConfig: {name: h}}", transfer) + autoscaler()},
		{
			Name: "no such container", Want: []string{`containerName ... has no container "app"`},
			Input: scaled(target+"triggers: [{type: cpu, metadata: {containerName: app}}, {type: cpu, metadata: {containerName: main}}]") +
				Document("apps/v1", "Deployment", "shop/web", "spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: 1}}}]}}}"),
		},
		{
			Name: "no request", Want: []string{"triggers[0].type ... no memory request for main"},
			Input: scaled(target+"triggers: [{type: memory}]") + Document("apps/v1", "Deployment", "shop/web", "spec: {template: {spec: {containers: [{name: main}]}}}"),
		},
	})
}

func TestAuthentication(t *testing.T) {
	credentials := object("TriggerAuthentication", "shop/broker", "secretTargetRef: [{name: broker, key: url}]")
	RunCases(t, "keda/authentication", Findings(func(others string) string { return credentials + others },
		scaled("triggers: [{authenticationRef: {name: broker}}]"), "",
		scaled("triggers: [{authenticationRef: {name: brokers}}]"), `warning ... but has "broker"`,
		SecretWith("shop/broker", "stringData: {url: a}"), "",
		SecretWith("shop/broker", "stringData: {host: a}"), `has no key "url"`,
	))
}

func TestFormula(t *testing.T) {
	RunTable(t, "keda/scaled-object", func(part string) string {
		return scaled("triggers: [{name: queue_a}, {name: load, type: cpu}], advanced: {scalingModifiers: {target: '1', formula: '" + part + "'}}")
	},
		"queue_a > 1e3 ? max(queue_a, 2) : count([queue_a], {# > 1})", "",
		"let half = queue_a / 2; half", "",
		"queue_a + load", `uses "load"`,
		"queue-a", `uses "queue"`,
	)
}
