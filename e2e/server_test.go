package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestAgainstARealAPIServer(t *testing.T) {
	cluster := testcluster.Start(t)
	builtins := textOf(t, "testdata", "builtin-kinds.yaml")
	customs := textOf(t, "testdata", "custom-kinds.yaml")
	cluster.InstallCRD(t, objectsIn(t, customs)[0].Value())
	flags := []string{"--kube-version", cluster.Version, "--only", "server/*,repair/*"}
	input := builtins + "---\n" + customs

	t.Run("the output is stored as the input is, and as it is written", func(t *testing.T) {
		inputs, outputs := objectsIn(t, input), objectsIn(t, call{args: flags, stdin: input}.succeed(t).stdout)
		if len(inputs) != len(outputs) {
			t.Fatalf("%d objects became %d", len(inputs), len(outputs))
		}
		for i, output := range outputs {
			checkSettled(t, cluster, inputs[i], output)
		}
	})
	t.Run("the verdict on a mistake is the server's", func(t *testing.T) {
		checkVerdicts(t, cluster, objectsIn(t, input), slices.Concat(flags, []string{"--schemas", "e2e/testdata/custom-kinds.yaml"}))
	})
	t.Run("snapshot", func(t *testing.T) { checkSnapshot(t, cluster) })
}

func checkSettled(t *testing.T, cluster *testcluster.Cluster, input, output *manifest.Object) {
	var stored [3]map[string]any
	for i, o := range []*manifest.Object{input, input, output} {
		var err error
		if stored[i], err = cluster.Apply(t.Context(), o.Value()); err != nil {
			t.Errorf("%s: %v", o.Ref(), err)
			return
		}
	}
	before, again, after := leaves(stored[0]), leaves(stored[1]), leaves(stored[2])
	paths := maps.Clone(before)
	maps.Copy(paths, after)
	for path := range paths {
		// What differs between two applies of the input is made up by the server.
		isGenerated := before[path] != again[path] || strings.HasPrefix(path, "metadata.managedFields") || strings.HasSuffix(path, "creationTimestamp")
		if !isGenerated && before[path] != after[path] {
			t.Errorf("%s: %s was stored as %s and now as %s", input.Ref(), path, before[path], after[path])
		}
	}
	for path, value := range leaves(output.Value()) {
		isStoredMap := value == "{}" && slices.ContainsFunc(slices.Collect(maps.Keys(after)), func(p string) bool { return strings.HasPrefix(p, path) })
		if value != "null" && value != after[path] && !isStoredMap {
			t.Errorf("%s: %s is written as %s and stored as %s", input.Ref(), path, value, after[path])
		}
	}
}

func fieldsOf(parent manifest.Field) []manifest.Field {
	var fields []manifest.Field
	for _, child := range append(parent.Entries(), parent.Items()...) {
		fields = append(append(fields, child), fieldsOf(child)...)
	}
	return fields
}

func leaves(object map[string]any) map[string]string {
	found := map[string]string{}
	for _, field := range fieldsOf(manifest.Field{Value: object}) {
		if field.Len() == 0 {
			found[field.Path.String()] = manifest.Inline(field.Value)
		}
	}
	return found
}

// withMistake returns a copy of an object in which one key is misspelled, missing or has another value.
func withMistake(random *rand.Rand, original *manifest.Object) (object map[string]any, mistake string) {
	object = runtime.DeepCopyJSON(original.Value())
	fields := slices.DeleteFunc(fieldsOf(manifest.Field{Value: object}), func(f manifest.Field) bool {
		return f.Path.Last().IsIndex || slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}, f.Path.String())
	})
	field := fields[random.IntN(len(fields))]
	holder, _ := field.Path[:len(field.Path)-1].In(object)
	parent := holder.(map[string]any)
	values := []any{nil, "", "Not valid!", "7", int64(-1), int64(0), 1.5, true, []any{}, map[string]any{}}
	delete(parent, field.Key())
	switch choice := random.IntN(len(values) + 2); choice {
	case len(values):
		return object, field.Path.String() + " left out"
	case len(values) + 1:
		parent[field.Key()+"x"] = field.Value
		return object, field.Path.String() + " misspelled"
	default:
		parent[field.Key()] = values[choice]
		return object, field.Path.String() + " = " + manifest.Inline(values[choice])
	}
}

func checkVerdicts(t *testing.T, cluster *testcluster.Cluster, objects []*manifest.Object, flags []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		original := objects[random.IntN(len(objects))]
		object, mistake := withMistake(random, original)
		_, refusal := cluster.Apply(t.Context(), object)
		switch got := (call{args: flags, stdin: string(manifest.YAML(object))}).run(t); {
		case got.code == 0:
			if _, err := cluster.Apply(t.Context(), objectsIn(t, got.stdout)[0].Value()); err != nil {
				t.Errorf("%s, %s: passed, but the server says %v", original.Ref(), mistake, err)
			}
		case got.code != 1 || refusal == nil:
			t.Errorf("%s, %s: exit %d, but the server says %v: %s", original.Ref(), mistake, got.code, refusal, got.stderr)
		}
	}
}

func filesBelow(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, dir)] = textOf(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func checkSnapshot(t *testing.T, cluster *testcluster.Cluster) {
	// With the CRD that is already there, one more than a page.
	for i := range 20 {
		crd := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: cups.g%d.example},
			spec: {group: g%[1]d.example, scope: Cluster, names: {kind: Cup, plural: cups},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, i)
		cluster.InstallCRD(t, objectsIn(t, crd)[0].Value())
	}
	dir := testenv.Tree{"README.md": "ours"}.Write(t)
	take := call{args: []string{"snapshot", dir, "--kubeconfig", cluster.Kubeconfig}}
	expectParts(t, take.succeed(t).stdout, cluster.Version, "21 CRDs")
	saved := filesBelow(t, dir)
	if bowls := saved["/crds/bowls.demo.example.yaml"]; len(saved) != 23 || strings.Contains(bowls, "How wide") || !strings.Contains(bowls, "description:") {
		t.Errorf("%d files; the description must go and the property of that name stay:\n%s", len(saved), bowls)
	}

	const gated = "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingAdmissionPolicy\nmetadata: {name: a}\n---\n"
	got := call{args: []string{"--schemas", dir}, stdin: gated + "apiVersion: demo.example/v1\nkind: Bowl\nmetadata: {name: a}\nspec: {width: 0}\n"}.run(t)
	expectParts(t, got.stderr, "is not served before Kubernetes 1.36", "spec.width")

	call{args: []string{"snapshot", dir}, env: []string{"KUBECONFIG=" + cluster.Kubeconfig}}.succeed(t)
	take.args = append(take.args, "--token", "wrong")
	if got := take.run(t); got.code != 2 {
		t.Errorf("a wrong token gives %+v", got)
	}
	if !reflect.DeepEqual(filesBelow(t, dir), saved) {
		t.Error("a second run or a failed one changed the snapshot")
	}
}
