package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// A client-side patch names list items by the very key that is repeated, so removing one entry can remove both.
// A warning about the list is not enough here: either the container gets the same values, or the warning names this risk.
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
		pair, tool := twins{cluster: s.cluster, source: source}, s.tool.with("--on-error", "warn")
		output := object.One(t, tool.filter(source.YAML()).succeed(t).stdout)
		report := t.Errorf
		if slices.ContainsFunc(tool.edits(t, source.YAML()).warnings(), namesClientSideRisk) {
			report = t.Logf
		}
		native := pair.live(t, testcluster.ClientSide, timelines[0], source, nil)
		for _, timeline := range timelines {
			for i, got := range pair.live(t, testcluster.ClientSide, timeline, output, nil) {
				check(t, native[i].refusal)
				if want := environment(native[i].live); got.refusal != nil {
					report("%s, %s: %v", env, timeline[i].name, got.refusal)
				} else if !maps.Equal(environment(got.live), want) {
					report("%s, %s: the container gets %v, not %v", env, timeline[i].name, environment(got.live), want)
				}
			}
		}
	}
}

func namesClientSideRisk(r record) bool { return strings.Contains(r.Message+r.WayOut, "client-side") }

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
