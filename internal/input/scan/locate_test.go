package scan

import (
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/manifest/manifesttest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestARenderedFieldLeadsToItsResourceOrPatch(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n"
	t.Chdir(testenv.Tree{
		"base/kustomization.yaml": "resources: [pod.yaml]\nconfigMapGenerator: [{name: web, literals: [a=b]}]\n",
		"base/pod.yaml":           pod + "  - name: first\n    image: a\n  - name: second\n    image: b\n    tty: true\n",
		"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\npatches: [{path: patch.yaml}]\n",
		"prod/patch.yaml":         pod + "  - name: second\n    image: c\n",
	}.Write(t))
	found, err := Find(t.Context(), []string{"prod"}, Options{MaxSize: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	built, err := render.Render(t.Context(), "prod", render.Options{})
	if err != nil {
		t.Fatal(err)
	}
	stream, err := manifest.Load(t.Context(), built.Sources[0])
	if err != nil {
		t.Fatal(err)
	}
	generated, rendered := stream.Objects()[0], stream.Objects()[1]
	locator := found.Sources[0].Locator()
	// The patch has moved the second container to the front.
	for field, want := range map[string]string{
		"spec.containers.0.image": "prod/patch.yaml:8",
		"spec.containers.0.tty":   "base/pod.yaml:11",
		"spec.containers.1.image": "base/pod.yaml:8",
		"spec.containers.1.ports": "base/pod.yaml:7",
		"spec.containers":         "base/pod.yaml:6",
	} {
		rendered.Report(manifesttest.Path(field), finding.Record{})
		if got := locator.Record(t.Context(), rendered, len(rendered.Records)-1); got.String() != want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
	generated.Report(nil, finding.Record{})
	if got := locator.Record(t.Context(), generated, 0); got.String() != "prod/kustomization.yaml:1" {
		t.Errorf("a generated object is at %s", got)
	}
}
