package directory

import (
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
)

func TestClassify(t *testing.T) {
	object := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	for text, want := range map[string]Content{
		object: Manifests,
		"apiVersion: skaffold/v3\nkind: Config\nmetadata: {}\n":                                OtherContent,
		"apiVersion: skaffold/v3\nkind: Config\n---\n" + object:                                Manifests,
		"\ufeffapiVersion: v1\rkind: List\ritems: []\r":                                        Manifests,
		"kind: Pod\nmetadata: {}\n":                                                            Manifests,
		"apiVersion: v1\nkind: Pod\nmetadata:\n\tname: [broken":                                Manifests,
		"  apiVersion: v1\n  kind: Pod\n  metadata: {}\n":                                      Manifests,
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: a}}\n":                              Manifests,
		`{"apiVersion": "v1", "kind": "Pod", "metadata": {`:                                    Manifests,
		`{"apiVersion": "v1", "metadata": {}}`:                                                 Manifests,
		"\xff\xfek\x00i\x00n\x00d\x00:\x00\n\x00m\x00e\x00t\x00a\x00d\x00a\x00t\x00a\x00:\x00": Manifests,
		object + "sops: {}\n":                                                                  Manifests,
		"# +argocd:skip-file-rendering\n" + object:                                             MarkedToSkip,
		"":                               OtherContent,
		"apiVersion: v2\nname: chart\n":  OtherContent,
		"kind: pipeline\nsteps: []\n":    OtherContent,
		"- op: add\n  path: /metadata\n": OtherContent,
		"extra:\n- apiVersion: v1\n  kind: Pod\n  metadata: {}\n":   OtherContent,
		`{"panels": [{"apiVersion": 1, "kind": 2, "metadata": 3}]}`: OtherContent,
		"{\n// a comment\n\"kind\": 1, \"metadata\": 2}":            OtherContent,
	} {
		if got := Classify(manifest.Source{Data: []byte(text)}); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
