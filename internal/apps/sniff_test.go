package apps

import (
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
)

func TestSniff(t *testing.T) {
	for text, want := range map[string]content{
		object: manifests,
		"apiVersion: skaffold/v3\nkind: Config\nmetadata: {}\n":                                other,
		"apiVersion: skaffold/v3\nkind: Config\n---\n" + object:                                manifests,
		"\ufeffapiVersion: v1\rkind: List\ritems: []\r":                                        manifests,
		"kind: Pod\nmetadata: {}\n":                                                            manifests,
		"apiVersion: v1\nkind: Pod\nmetadata:\n\tname: [broken":                                manifests,
		"  apiVersion: v1\n  kind: Pod\n  metadata: {}\n":                                      manifests,
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: a}}\n":                              manifests,
		`{"apiVersion": "v1", "kind": "Pod", "metadata": {`:                                    manifests,
		`{"apiVersion": "v1", "metadata": {}}`:                                                 manifests,
		"\xff\xfek\x00i\x00n\x00d\x00:\x00\n\x00m\x00e\x00t\x00a\x00d\x00a\x00t\x00a\x00:\x00": manifests,
		object + "sops: {}\n":                                                                  encrypted,
		"# +argocd:skip-file-rendering\n" + object:                                             markedToSkip,
		"":                               other,
		"apiVersion: v2\nname: chart\n":  other,
		"kind: pipeline\nsteps: []\n":    other,
		"- op: add\n  path: /metadata\n": other,
		"extra:\n- apiVersion: v1\n  kind: Pod\n  metadata: {}\n":   other,
		`{"panels": [{"apiVersion": 1, "kind": 2, "metadata": 3}]}`: other,
		"{\n// a comment\n\"kind\": 1, \"metadata\": 2}":            other,
	} {
		if got := sniff(manifest.Source{Data: []byte(text)}); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
