package conformance

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// A client-side patch names list items by the very key that is repeated, so removing one entry can remove both.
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
		// Leaving the object as it is means that no life can differ.
		for _, tool := range []tool{s.passingOn(), s.passingOn().applying(testcluster.ClientSide)} {
			if got := tool.filter(source.YAML()).succeed(t).stdout; got != source.YAML() {
				t.Errorf("%s was edited for a client-side apply:\n%s", env, got)
			}
		}
		forServerSide := object.One(t, s.tool.applying(testcluster.ServerSide).filter(source.YAML()).succeed(t).stdout)
		native, got := pair.applyInTurn(t, testcluster.ClientSide, source), pair.applyInTurn(t, testcluster.ServerSide, forServerSide)
		check(t, errors.Join(native.refusal, got.refusal))
		if want := environment(native.live); !maps.Equal(environment(got.live), want) {
			t.Errorf("%s: the container gets %v, not %v", env, environment(got.live), want)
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
