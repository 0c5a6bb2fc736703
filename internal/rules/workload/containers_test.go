package workload_test

import (
	"strings"
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func deployment(spec, pod string) string {
	return Document("apps/v1", "Deployment", "shop/web", "spec: {"+spec+"template: {spec: {"+pod+"}}}")
}

func TestImageName(t *testing.T) {
	running := func(image string) string { return deployment("", "containers: [{name: web, image: '"+image+"'}]") }
	RunCases(t, "workload/image-name", Findings(running,
		"web", "",
		"localhost:5000/a_b/c--d:V1.2_rc", "",
		"Registry.Example.com/web:1@sha256:"+strings.Repeat("a", 64), "",
		"web:${TAG}", "",
		"web:7.302915e+06", "warning ... image: ... read as a number",
		"web:1.2+build", "invalid reference format",
		"web:", "the tag is empty",
		":1", "invalid reference format",
		"web:1:2", "two tags",
		"ghcr.io/Shop/web:1", "a capital",
		"https://ghcr.io/shop/web", "a scheme",
		"/web:1", "no image name",
		"shop//web", "no image name",
		"web:1 ", "no image name",
		"web:%s", "no image name",
		"web@sha256:abc", "no image name",
		"web:sha256:"+strings.Repeat("a", 64), "two tags",
	))
	const bad = "containers: [{name: web, image: 'web:'}]"
	RunCases(t, "workload/image-name", []Case{
		{Name: "planned", App: Planned(), Input: deployment("", bad), Want: []string{"error"}},
		{Name: "no replicas", App: Planned(), Input: deployment("replicas: 0, ", bad), Want: []string{"warning"}},
	})
}

func TestRootUser(t *testing.T) {
	RunCases(t, "workload/root-user", Findings(func(pod string) string { return deployment("", pod) },
		"securityContext: {runAsNonRoot: true}, initContainers: [{name: a, securityContext: {runAsUser: 0}}], containers: [{name: b}]", `initContainers[0] ... "a"`,
		"securityContext: {runAsUser: 0}, containers: [{name: a, securityContext: {runAsNonRoot: true}}]", "spec.securityContext.runAsUser",
		"securityContext: {runAsNonRoot: true, runAsUser: 0}, containers: [{name: a, securityContext: {runAsUser: 1}}]", "",
		"securityContext: {runAsNonRoot: true}, containers: [{name: a, securityContext: {runAsUser: 0, runAsNonRoot: false}}]", "",
		"securityContext: {runAsNonRoot: true, runAsGroup: 0}, containers: [{name: a}]", "",
	))
}

func TestEnvReference(t *testing.T) {
	RunCases(t, "workload/env-reference", Findings(func(fields string) string { return PodWith(", " + fields) },
		"env: [{name: HOST, value: a}, {name: URL, value: '$(HOST)/$(OTHER)'}]", "",
		"env: [{name: URL, value: $(HOST)}, {name: HOST, value: a}]", "env[0].value: $(HOST) stays ... only later",
		"env: [{name: URL, value: $$(HOST)}, {name: HOST, value: a}]", "",
		"envFrom: [{}], env: [{name: URL, value: $(HOST)}, {name: HOST, value: a}]", "",
		"env: [{name: PATH, value: '$(PATH):/a'}]", "",
		"env: [{name: POD_NAME}], args: ['--name=$(PODNAME)', 'echo $(hostname)']", "args[0] ... did you mean POD_NAME?",
		"env: [{name: HOST_1}], args: [$(HOST_2)]", "",
	))
}
