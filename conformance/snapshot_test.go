package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

func filesBelow(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, dir)] = textOf(t, path)
		}
		return err
	})
	check(t, err)
	return files
}

func TestSnapshot(t *testing.T) {
	cluster := testcluster.Start(t)
	crds := object.Parse(t, textOf(t, "testdata/crds/bowls.yaml"))
	// One more than a page in all.
	for i := range 20 {
		crd := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: cups.g%d.example},
			spec: {group: g%[1]d.example, scope: Cluster, names: {kind: Cup, plural: cups},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, i)
		crds = append(crds, object.One(t, crd))
	}
	cluster.InstallCRDs(t, crds...)
	dir := testenv.Tree{"README.md": "ours"}.Write(t)
	take := call{args: []string{"snapshot", dir, "--kubeconfig", cluster.Kubeconfig}}
	expectParts(t, take.succeed(t).stdout, cluster.Version, "21 CRDs")
	saved := filesBelow(t, dir)
	if bowls := saved["/crds/bowls.demo.example.yaml"]; len(saved) != 25 || strings.Contains(bowls, "How wide") || !strings.Contains(bowls, "description:") {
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
