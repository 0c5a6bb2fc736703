package appset

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func readDocuments(t *testing.T, path string) (documents []map[string]any) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for document := range strings.SplitSeq(strings.TrimPrefix(string(text), "---\n"), "\n---\n") {
		documents = append(documents, decode(t, document))
	}
	return documents
}

// The case's want folder has what a real Argo CD rendered for each Application. Its chart echoes its values.
func TestAgreesWithArgoCD(t *testing.T) {
	root := testenv.Shared(t, "cases", "gitops")
	env := Environment{Tree: at(filepath.Join(root, "repo"))}
	for _, object := range readDocuments(t, filepath.Join(root, "want", "root.yaml")) {
		if cluster, isCluster := argoapi.ClusterOf(object); isCluster {
			env.Clusters = append(env.Clusters, cluster)
		}
	}
	var all Expansion
	for _, set := range readDocuments(t, filepath.Join(root, "want", "sets.yaml")) {
		expansion, err := Expand(t.Context(), set, env)
		if err != nil {
			t.Fatal(err)
		}
		all.Applications = append(all.Applications, expansion.Applications...)
	}
	if len(all.Applications) != 14 {
		t.Errorf("got %s, want 14 Applications", names(all))
	}
	for _, generated := range all.Applications {
		app := manifest.Field{Value: generated.Manifest}
		name := app.Get("metadata", "name").Text()
		want := manifest.Field{Value: readDocuments(t, filepath.Join(root, "want", name+".yaml"))[0]}
		got := app.Get("spec", "destination", "namespace").Text()
		if want := want.Get("metadata", "namespace").Text(); got != want {
			t.Errorf("%s has the namespace %q, want %q", name, got, want)
		}
		echoed := decode(t, want.Get("data", "values").Text())
		for key, value := range helmValues(t, app.Get("spec", "source", "helm")) {
			got, _ := json.Marshal(value)
			if want, _ := json.Marshal(echoed[key]); string(got) != string(want) {
				t.Errorf("%s has %s: %s, want %s", name, key, got, want)
			}
		}
	}
}

func helmValues(t *testing.T, helm manifest.Field) map[string]any {
	values := decode(t, helm.Get("values").Text())
	if values == nil {
		values = copyWithFloats(helm.Get("valuesObject").Map())
	}
	for _, parameter := range helm.Get("parameters").Items() {
		values[parameter.Get("name").Text()] = parameter.Get("value").Value
	}
	return values
}
