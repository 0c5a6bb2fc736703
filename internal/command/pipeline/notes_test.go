package pipeline_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/finding"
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
	for path, want := range map[string]finding.Note{
		"empty.yaml":  {Kind: finding.Caveat, Message: "holds no object"},
		"failed.yaml": {Kind: finding.Caveat, Message: "holds no object"},
		"old":         {Kind: finding.Omission, Message: ": Namespace, LimitRange, ResourceQuota"},
		"partial":     {Kind: finding.Omission, Message: "object: LimitRange"},
		"list.json":   {}, "whole": {},
	} {
		result, err := pipeline.New().Normalize(t.Context(), deploy.App{
			Sources:  []manifest.Source{{Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")}},
			Settings: config.Config{Cluster: []string{filepath.Join(dir, path)}},
		})
		if err != nil {
			t.Fatal(err)
		}
		notes := result.Notes()
		isRight := len(notes) == 0
		if want.Message != "" {
			isRight = len(notes) == 1 && notes[0].Kind == want.Kind && strings.Contains(notes[0].Message, want.Message)
		}
		if !isRight {
			t.Errorf("%s: got %v, want %v", path, notes, want)
		}
	}
}

func TestKubectlDeploysOnlyWhereNothingPointsToArgoCD(t *testing.T) {
	const plain, hook = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "\n# helm.sh/hook"
	byHand := config.Config{Apply: config.ServerSide}
	for name, c := range map[string]struct {
		app  deploy.App
		text string
		want bool
	}{
		"apply is set":   {deploy.App{Settings: byHand}, plain, true},
		"apply is unset": {deploy.App{}, plain, false},
		"a hook":         {deploy.App{Settings: byHand}, plain + hook, false},
		"the plugin":     {deploy.App{Settings: byHand, GatesSync: true}, plain, false},
	} {
		c.app.Sources = []manifest.Source{{Data: []byte(c.text)}}
		result, err := pipeline.New().Normalize(t.Context(), c.app)
		if err != nil {
			t.Fatal(err)
		}
		if _, isKubectl := result.App.Deployer.(kubectl.Deployer); isKubectl != c.want {
			t.Errorf("%s: the deployer is %T", name, result.App.Deployer)
		}
	}
}
