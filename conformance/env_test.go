package conformance

import (
	"fmt"
	"maps"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// The warning of repair/duplicate-env allows any difference in the list, and a client-side patch
// names list items by the very key that is repeated. So this compares what the container would get.
func (s *suite) compareEnvironments(t *testing.T) {
	for _, env := range []string{
		"[{name: A, value: first}, {name: A, value: last}]",
		"[{name: A, value: same}, {name: A, value: same}]",
		"[{name: A, value: first}, {name: B, value: between}, {name: A, value: last}]",
		"[{name: B, value: before}, {name: A, value: first}, {name: A, value: last}, {name: C, value: after}]",
		"[{name: A, value: first}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
		"[{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: A, value: last}]",
		"[{name: A, value: first}, {name: A}]",
	} {
		source := object.One(t, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: repeated-env}
spec:
  selector: {matchLabels: {app: repeated-env}}
  template:
    metadata: {labels: {app: repeated-env}}
    spec: {containers: [{name: main, image: registry.example/main:1, env: %s}]}
`, env))
		pair := twins{cluster: s.cluster, source: source}
		output := object.One(t, s.tool.filter(source.YAML()).succeed(t).stdout)
		native := pair.live(t, testcluster.ClientSide, timelines[0], source, nil)
		for _, timeline := range timelines {
			for i, got := range pair.live(t, testcluster.ClientSide, timeline, output, nil) {
				t.Logf("DEBUG %s | %s | native %v %v | got %v %v", env, timeline[i].name, native[i].live.At("spec.template.spec.containers").Value, native[i].refusal, got.live.At("spec.template.spec.containers").Value, got.refusal)
				if native[i].refusal == nil && (got.refusal != nil || !maps.Equal(environment(got.live), environment(native[i].live))) {
					t.Errorf("%s, %s: the container gets %v (%v), and natively %v", env, timeline[i].name, environment(got.live), got.refusal, environment(native[i].live))
				}
			}
		}
	}
}

// environment takes the last entry of each name, as the kubelet does.
func environment(deployment object.Object) map[string]string {
	variables := map[string]string{}
	for _, container := range deployment.At("spec.template.spec.containers").Items() {
		for _, entry := range container.Get("env").Items() {
			variables[entry.Get("name").Text()] = entry.Get("value").Text() + entry.Get("valueFrom", "fieldRef", "fieldPath").Text()
		}
	}
	return variables
}
