package rules_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/rules"
	"github.com/preadmit/preadmit/internal/testenv"
)

// atomicDefaults collects the defaults inside atomic values, by the table's spelling of their paths.
func atomicDefaults(s *schema.Shape, path string, atomic bool, found map[string]any) {
	if atomic && s.Default != nil {
		found[path] = s.Default
	}
	for name, field := range s.Fields {
		atomicDefaults(field, strings.TrimPrefix(path+"."+name, "."), atomic || s.Atomic, found)
	}
	if s.Type == schema.List {
		atomicDefaults(s.Element, path+"[]", atomic || s.Atomic, found)
	}
}

func TestTableAgreesWithRealCRDs(t *testing.T) {
	cluster, err := new(state.Cache).Open(config.Config{Cluster: []string{testenv.Shared(t, "crds")}})
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, row := range rules.Assumptions().Defaults {
		crds, err := cluster.LiveCRDs(kschema.GroupKind{Group: row.Groups[0], Kind: row.Kind})
		if err != nil {
			t.Fatal(err)
		}
		for _, crd := range crds {
			for _, name := range slices.Concat(crd.Served, crd.Retired) {
				if slices.Contains(row.Versions, name) {
					compareRow(t, row, crd, name)
					compared++
				}
			}
		}
	}
	if compared < 19 {
		t.Errorf("only %d versions were compared", compared)
	}
}

func compareRow(t *testing.T, row schema.TableRow, crd *schema.CRD, name string) {
	version, err := crd.Read(name)
	if err != nil {
		t.Fatal(err)
	}
	actual := map[string]any{}
	atomicDefaults(version.Shape(&schema.Shape{}), "", false, actual)
	for _, d := range schema.Under("spec", row.Defaults) {
		if !reflect.DeepEqual(actual[d.Path], d.Value) {
			t.Errorf("%s %s %s: the table has %v and the CRD %v", row.Kind, name, d.Path, d.Value, actual[d.Path])
		}
		delete(actual, d.Path)
	}
	for path, value := range actual {
		if strings.HasPrefix(path, "spec.") && (value == "replace" || crd.Kind.Group == "gateway.networking.k8s.io") {
			t.Errorf("%s %s: the table lacks %s", row.Kind, name, path)
		}
	}
}
