package appset

import (
	"context"
	"errors"
	"strings"
	"testing"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

var clusters = []argoapi.Cluster{
	{Name: "South_Bay", Server: "https://south", Labels: map[string]string{"stage": "trial"}, HasSecret: true},
	{Name: "north", Server: "https://north", Project: "cold", Labels: map[string]string{"stage": "prod"}, Annotations: map[string]string{"owner": "otters"}, HasSecret: true},
	{Name: "undeclared", Server: "https://undeclared"},
}

func decode(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(encoded, &object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

// named makes an ApplicationSet whose Applications show their parameters in their names.
// A name that starts with "go:" is a Go template.
func named(t *testing.T, generators, name string) map[string]any {
	t.Helper()
	set := decode(t, "spec: {generators: ["+generators+"]}")
	spec := set["spec"].(map[string]any)
	name, isGo := strings.CutPrefix(name, "go:")
	spec["goTemplate"] = isGo
	spec["template"] = map[string]any{"metadata": map[string]any{"name": name}, "spec": map[string]any{"project": "default"}}
	return set
}

func at(dir string) func(context.Context, string, string) (string, error) {
	return func(context.Context, string, string) (string, error) { return dir, nil }
}

func names(expansion Expansion) string {
	var all []string
	for _, app := range expansion.Applications {
		all = append(all, manifest.Field{Value: app.Manifest}.Get("metadata", "name").Text())
	}
	return strings.Join(all, "; ")
}

func wantError(t *testing.T, err error, path, words string) {
	t.Helper()
	failure, hasPath := errors.AsType[*Error](err)
	if !hasPath || failure.Path.String() != path || !strings.Contains(failure.Err.Error(), words) {
		t.Errorf("got the error %v, want %q at %s", err, words, path)
	}
}
