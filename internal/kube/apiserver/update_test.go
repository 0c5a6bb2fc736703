package apiserver

import (
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

func TestAnUpdateGivesBothStoredObjects(t *testing.T) {
	kind := builtinKind(t, "1.34", kschema.GroupVersionKind{Version: "v1", Kind: "Secret"})
	secret := func(field, key, value string) map[string]any {
		return map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "s"}, field: map[string]any{key: value}}
	}
	// An apply owns stringData, which is not stored, and so leaves the key in data.
	for strategy, want := range map[deploy.Strategy]string{deploy.ClientSide: `{"a": "eA==", "b": "eQ=="}`, deploy.ServerSide: `{"a": "eA==", "b": "eQ=="}`, deploy.Replace: `{"b": "eQ=="}`} {
		v := kind.Judge(Request{Object: secret("data", "b", "eQ=="), Old: secret("stringData", "a", "x"), Strategy: strategy, FieldManager: "deployer"})
		if got := manifest.Inline(v.Stored["data"]); got != want || v.Stored["type"] != "Opaque" {
			t.Errorf("%s stores %s of type %v, want %s of type Opaque", strategy, got, v.Stored["type"], want)
		}
		if got := manifest.Inline(v.Old["data"]); got != `{"a": "eA=="}` {
			t.Errorf("%s: the old data is %s", strategy, got)
		}
	}
}

func TestAServerSideApplyRemovesOnlyWhatItsManagerOwned(t *testing.T) {
	kind := builtinKind(t, "1.34", kschema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"})
	owner := func(manager, key string) any {
		return map[string]any{
			"manager": manager, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1",
			"fieldsV1": map[string]any{"f:data": map[string]any{"f:" + key: map[string]any{}}},
		}
	}
	live := map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"a": "1", "b": "2"},
		"metadata": map[string]any{"name": "c", "managedFields": []any{owner("first", "a"), owner("second", "b")}},
	}
	sent := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "c"}, "data": map[string]any{"c": "3"}}
	for manager, want := range map[string]string{"second": `{"a": "1", "c": "3"}`, "stranger": `{"b": "2", "c": "3"}`} {
		v := kind.Judge(Request{Object: sent, Old: live, Strategy: deploy.ServerSide, FieldManager: manager})
		if got := manifest.Inline(v.Stored["data"]); got != want {
			t.Errorf("%s leaves %s, want %s", manager, got, want)
		}
	}
}
