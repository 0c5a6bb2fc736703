package state

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	potSpec = `"metadata": {"name": "pots.demo.example"}, "spec": {"group": "demo.example", "names": {"kind": "Pot"}, "versions": [{"name": "v1", "served": true}]}`
	potCRD  = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", ` + potSpec + `}`
)

var potKind = kschema.GroupKind{Group: "demo.example", Kind: "Pot"}

func findPots(t *testing.T, tree testenv.Tree) ([]*schema.CRD, error) {
	t.Helper()
	files, err := openSchemaFiles([]string{tree.Write(t)}, 1<<20)
	if err != nil {
		return nil, err
	}
	return files.crds(potKind)
}

func asUTF16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestCRDsAreFoundInEveryForm(t *testing.T) {
	for name, tree := range map[string]testenv.Tree{
		"JSON":                           {"a/b.json": potCRD},
		"among other objects":            {"a.yml": "apiVersion: demo.example/v1\nkind: Pot\n---\n" + potCRD},
		"a List":                         {"a.yaml": "apiVersion: v1\nkind: List\nitems:\n- " + potCRD + "\n"},
		"a typed List":                   {"a.json": `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinitionList", "items": [{` + potSpec + `}]}`},
		"UTF-16":                         {"a.yaml": asUTF16(potCRD)},
		"behind an alias":                {"a.yaml": strings.Replace(potCRD, `"kind": "Pot"`, `"x": &k Pot, "kind": *k`, 1)},
		"after a comment":                {"a.yaml": strings.Replace(potCRD, `"kind": "Pot"`, "\"kind\": # singular\n  # and capitalised\n  Pot", 1)},
		"after a comment across a block": {"a.yaml": strings.Replace(potCRD, `"kind": "Pot"`, "\"kind\": # "+strings.Repeat("x", 40<<10)+"\n  Pot", 1)},
		"named as a JSON Schema":         {"crds.d/all_v1.json": potCRD},
		"across a block":                 {"a.yaml": strings.Repeat("\n", 32<<10-strings.Index(potCRD, "Pot")-1) + potCRD},
		"beside unrelated files":         {"a.yaml": potCRD, "values.yaml": "a: [", "notes.txt": "kind: Pot"},
		"a mounted ConfigMap":            {"..data/a.yaml": potCRD, "a.yaml": "-> ..data/a.yaml"},
	} {
		if crds, err := findPots(t, tree); err != nil || len(crds) != 1 {
			t.Errorf("%s: %d CRDs, %v", name, len(crds), err)
		}
	}
}

func TestFaultsInSchemasAreTheCallers(t *testing.T) {
	for want, tree := range map[string]testenv.Tree{
		"holds no .yaml":        {"notes.txt": ""},
		"a.yaml:2: invalid":     {"a.yaml": "kind: Pot\na: b: c\n"},
		"larger than the limit": {"a.yaml": strings.Repeat("\n", 1<<20) + potCRD},
		"binary data":           {"a.yaml": asUTF16(potCRD)[2:]},
		"a newer preadmit":      {config.SnapshotFile: "apiVersion: preadmit.dev/v9\nkind: Snapshot\n"},
	} {
		_, err := findPots(t, tree)
		var input *manifest.InputError
		if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, &input) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The folder is a snapshot as the first release wrote it. It must keep opening, so never refresh it.
func TestStoredSnapshotsOpen(t *testing.T) {
	files, err := openSchemaFiles([]string{filepath.Join("testdata", "snapshot-v1")}, 1<<20)
	if err != nil || files.header().KubeVersion != "v1.34.3" {
		t.Fatalf("%+v, %v", files, err)
	}
	crds, err := files.crds(potKind)
	if err != nil || len(crds) != 1 {
		t.Fatalf("%d CRDs, %v", len(crds), err)
	}
	if version, err := crds[0].Read("v1"); err != nil || version.Shape(&schema.Shape{}).Fields["size"].Type != schema.Integer {
		t.Errorf("%+v, %v", version, err)
	}
}

func TestPathsThatYieldNoSchemaAreNamed(t *testing.T) {
	root := testenv.Tree{
		"crds/a.yaml": "kind: Other\n", "crds/b.json": potCRD, "catalog/demo.example/pot_v1.json": "{}", "flat/pot_v1.json": "{}", "objects/a.yaml": "kind: Pot\n",
	}.Write(t)
	var paths []string
	for _, name := range []string{"crds", "catalog", "flat", "objects"} {
		paths = append(paths, filepath.Join(root, name))
	}
	got := open(t, config.Config{Schemas: append(paths, filepath.Join("testdata", "snapshot-v1"))}).Caveats()
	if len(got) != 2 || !strings.Contains(got[0], paths[2]) || !strings.Contains(got[1], paths[3]) {
		t.Errorf("got %q, want caveats about %q", got, paths[2:])
	}
}

func TestAFileWithNoObjectIsNamed(t *testing.T) {
	const emptyList = `{"apiVersion": "v1", "kind": "List", "items": []}`
	for text, want := range map[string]int{"": 1, "error: no route to host\n": 1, asUTF16("error\n"): 1, emptyList: 0, asUTF16(emptyList): 0} {
		path := filepath.Join(testenv.Tree{"live.yaml": text}.Write(t), "live.yaml")
		if got := open(t, config.Config{Cluster: []string{path}}).Caveats(); len(got) != want {
			t.Errorf("%q gives the caveats %q", text, got)
		}
	}
}
