package apiserver

import (
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

func TestAnUpdateGivesBothStoredObjects(t *testing.T) {
	server, err := New("1.34", Assumptions{})
	if err != nil {
		t.Fatal(err)
	}
	kind, err := server.Kind(kschema.GroupVersionKind{Version: "v1", Kind: "Secret"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	secret := func(field, key, value string) map[string]any {
		return map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "s"}, field: map[string]any{key: value}}
	}
	// An apply owns stringData, which is not stored, and so leaves the key in data.
	for way, want := range map[deploy.Strategy]string{deploy.ClientSide: `{"a": "eA==", "b": "eQ=="}`, deploy.ServerSide: `{"a": "eA==", "b": "eQ=="}`, deploy.Replace: `{"b": "eQ=="}`} {
		v := kind.Judge(Request{Object: secret("data", "b", "eQ=="), Old: secret("stringData", "a", "x"), Strategy: way})
		if got := manifest.Inline(v.Stored["data"]); got != want || v.Stored["type"] != "Opaque" {
			t.Errorf("%s stores %s of type %v, want %s of type Opaque", way, got, v.Stored["type"], want)
		}
		if got := manifest.Inline(v.Old["data"]); got != `{"a": "eA=="}` {
			t.Errorf("%s: the old data is %s", way, got)
		}
	}
}
