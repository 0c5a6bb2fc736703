package pipeline_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestWhatTheClusterDoesNotShowIsSaid(t *testing.T) {
	const header = "{apiVersion: preadmit.dev/v1, kind: Snapshot, spec: {kubeVersion: v1.34.3, "
	const apis = "apis: {v1: {ConfigMap: configmaps, Namespace: namespaces, LimitRange: limitranges}}, "
	dir := testenv.Tree{
		"empty.yaml":                     "",
		"failed.yaml":                    "error: the server could not be reached\n",
		"list.json":                      `{"apiVersion": "v1", "kind": "List", "items": []}`,
		"old/preadmit-snapshot.yaml":     header + "}}",
		"partial/preadmit-snapshot.yaml": header + apis + "wholeKinds: [Namespace]}}",
		"whole/preadmit-snapshot.yaml":   header + apis + "wholeKinds: [Namespace, LimitRange]}}",
	}.Write(t)
	for path, want := range map[string]struct{ caveat, note string }{
		"empty.yaml": {caveat: "holds no object"}, "failed.yaml": {caveat: "holds no object"}, "list.json": {},
		"old": {note: ": Namespace, LimitRange, ResourceQuota"}, "partial": {note: "object: LimitRange"}, "whole": {},
	} {
		result, err := pipeline.New().Normalize(t.Context(), pipeline.Job{
			Sources:  []manifest.Source{{Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")}},
			Settings: config.Config{Cluster: []string{filepath.Join(dir, path)}},
		})
		if err != nil {
			t.Fatal(err)
		}
		says := func(got []string, part string) bool {
			return (len(got) == 0 && part == "") || (len(got) == 1 && part != "" && strings.Contains(got[0], part))
		}
		if !says(result.Caveats(), want.caveat) || !says(result.Notes(), want.note) {
			t.Errorf("%s: caveats %q, notes %q", path, result.Caveats(), result.Notes())
		}
	}
}
