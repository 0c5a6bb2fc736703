package e2e

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func objectsIn(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	stream, err := manifest.Load(t.Context(), manifest.Source{Data: []byte(text)})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return stream.Objects()
}

func textOf(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// exampleWith copies the examples, and appends text to one of their files.
func exampleWith(t *testing.T, file, text string) (examples string) {
	examples = filepath.Join(copyOfSamples(t), "examples")
	path := filepath.Join(examples, file)
	if err := os.WriteFile(path, []byte(textOf(t, path)+text), 0o600); err != nil {
		t.Fatal(err)
	}
	return examples
}

const (
	portlessService      = "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: hollow\nspec:\n  type: ClusterIP\n"
	sidecarAndItsService = `---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: tap}
spec: {mode: sidecar}
---
apiVersion: v1
kind: Service
metadata:
  name: tap-collector
  labels:
    app.kubernetes.io/managed-by: opentelemetry-operator
    operator.opentelemetry.io/collector-service-type: base
spec:
  ports: [{port: 4317}]
  selector:
    app.kubernetes.io/component: opentelemetry-collector
    app.kubernetes.io/instance: shop.tap
    app.kubernetes.io/managed-by: opentelemetry-operator
    app.kubernetes.io/part-of: opentelemetry
`
)

func TestKustomizeRunsTheFunction(t *testing.T) {
	build := func(added string) call {
		return call{
			program: testenv.Program(t, "kustomize"), dir: exampleWith(t, "kustomize/base/app.yaml", added),
			args: []string{"build", "--enable-alpha-plugins", "--enable-exec", "kustomize/exec"},
		}
	}
	got := build(sidecarAndItsService).succeed(t)
	expectParts(t, got.stdout, "- action: replace\n", "targetPort: 9100\n", "namespace: shop\n", "kind: OpenTelemetryCollector")
	expectParts(t, got.stderr, "[repair/unquote]", "[otel/sidecar-services]")
	if strings.Contains(got.stdout, "tap-collector") || strings.Contains(got.stdout, "config.kubernetes.io") {
		t.Errorf("the output holds the dropped Service or kustomize's own annotations:\n%s", got.stdout)
	}

	got = build(portlessService).run(t)
	if got.code == 0 || got.stdout != "" || !strings.Contains(got.stderr, "spec.ports: Required value") {
		t.Errorf("a refused object gives %+v", got)
	}
}

func TestKptRunsTheFunction(t *testing.T) {
	render := func(added string) (got outcome, before, after string) {
		dir := filepath.Join(exampleWith(t, "kpt/exec/app.yaml", added), "kpt", "exec")
		before = textOf(t, dir, "app.yaml")
		got = call{program: testenv.Program(t, "kpt"), dir: dir, args: []string{"fn", "render", "--allow-exec", "--truncate-output=false"}}.run(t)
		return got, before, textOf(t, dir, "app.yaml")
	}
	got, _, after := render(sidecarAndItsService)
	want := strings.NewReplacer(`"9100"`, "9100", "front\n", "front\n      action: replace\n").Replace(textOf(t, testenv.Root("examples/kpt/exec/app.yaml")))
	if got.code != 0 || !strings.HasPrefix(after, want) || strings.Contains(after, "tap-collector") {
		t.Errorf("%+v\n%s", got, after)
	}
	expectParts(t, got.stderr, "[warning] v1/Service/shop spec.ports[0].targetPort")

	got, before, after := render(portlessService)
	if got.code == 0 || after != before || !strings.Contains(got.stderr, "[error] v1/Service/hollow spec.ports: Required value") {
		t.Errorf("a refused object gives %+v\n%s", got, after)
	}
}

func TestContainerExamplesDifferOnlyInHowTheyRun(t *testing.T) {
	same := func(exec, container any) {
		t.Helper()
		if exec == nil || !reflect.DeepEqual(exec, container) {
			t.Errorf("the exec form has %v and the container form %v", exec, container)
		}
	}
	read := func(path string) *manifest.Object { return objectsIn(t, textOf(t, testenv.Root("examples", path)))[0] }
	mutator := manifest.Keys("pipeline", "mutators").Index(0).Key("configMap")
	same(read("kustomize/exec/preadmit.yaml").Get("spec").Value, read("kustomize/container/preadmit.yaml").Get("spec").Value)
	same(read("kustomize/exec/kustomization.yaml").Value(), read("kustomize/container/kustomization.yaml").Value())
	same(read("kpt/exec/Kptfile").At(mutator).Value, read("kpt/container/Kptfile").At(mutator).Value)
	same(textOf(t, testenv.Root("examples/kpt/exec/app.yaml")), textOf(t, testenv.Root("examples/kpt/container/app.yaml")))
}
