package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/fn"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/testenv"
)

func bindingTo(role string) string {
	return `{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "support", "namespace": "shop"},` +
		` "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "` + role + `"}}` + "\n"
}

func TestEveryHostJudgesAnUpdate(t *testing.T) {
	repository := writePluginRepository(t, testenv.Tree{
		".git/HEAD":                       "",
		"live/binding.yaml":               bindingTo("view"),
		"apps/changed/binding.yaml":       bindingTo("edit"),
		"apps/wrapped/binding.yaml":       bindingTo("edit"),
		"apps/wrapped/kustomization.yaml": "resources: [binding.yaml]\n",
		"apps/wrapped/.preadmit.yaml":     "cluster: [../../live]\n",
	})
	live := filepath.Join(repository, "live")
	quoted, _ := json.Marshal(live)
	list := `{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [` + bindingTo("edit") + `],` +
		` "functionConfig": {"apiVersion": "v1", "kind": "ConfigMap", "data": {"cluster": ` + string(quoted) + `}}}`
	command := func(name string) call {
		return call{args: []string{name, "apps/changed", "--cluster", "live"}, dir: repository}
	}
	standIn, env := standIns(t, "helm")
	const cause = `roleRef.name: changes from "view" to "edit"`
	for name, host := range map[string]struct {
		call call
		code int
	}{
		"filter":   {call{args: []string{"--cluster", live}, stdin: bindingTo("edit")}, 1},
		"function": {call{stdin: list}, 1},
		"check":    {command("check"), 1},
		"diff":     {command("diff"), 1},
		"fix":      {command("fix"), 1},
		"render":   {command("render"), 1},
		// Argo CD creates such a binding anew, so inside it nothing is blocked.
		"plugin":  {pluginCall(t, repository, "apps/changed", `[{"name": "cluster", "array": ["../../live"]}]`), 0},
		"wrapper": {call{program: filepath.Join(standIn, "kustomize"), args: []string{"build", "apps/wrapped"}, dir: repository, env: env}, 0},
	} {
		if got := host.call.run(t); got.code != host.code || !strings.Contains(got.stdout+got.stderr, cause) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	result, err := fn.Normalize(t.Context(), []byte(bindingTo("edit")), fn.Config{Cluster: []string{live}})
	if err == nil || len(result.Records) != 1 || result.Records[0].Rule != "update/immutable-field" {
		t.Errorf("the library: %+v, %v", result, err)
	}
}

func TestWhatLimitsTheVerdictIsSaidOnce(t *testing.T) {
	const lantern = "apiVersion: demo.example/v1\nkind: Lantern\nmetadata: {name: porch}\n"
	dir := testenv.Tree{
		"apps/a/lantern.yaml":  lantern,
		"apps/b/exempt.yaml":   "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, annotations: {preadmit.dev/disable: server/validation}}\n",
		"schemas/lantern.json": "{}",
	}.Write(t)
	flags := []string{"--kube-version", "1.33", "--schemas", "schemas"}
	checked := call{args: append([]string{"check", "apps/a", "apps/b"}, flags...), dir: dir}.succeed(t).stdout
	filtered := call{args: flags, dir: dir, stdin: lantern + "---\n" + strings.Replace(lantern, "porch", "yard", 1)}.succeed(t).stderr
	for _, text := range []string{checked, filtered} {
		if strings.Count(text, "1.34 stands in for 1.33") != 1 || strings.Count(text, "warning: schemas: schemas holds no CRD") != 1 {
			t.Errorf("got:\n%s", text)
		}
	}
	expectParts(t, checked, "Lantern (1); the given schemas do not have them", "server/validation is off for them: ConfigMap (1)")
}

func TestAPartialSnapshotNamesTheGuardsThatItLacks(t *testing.T) {
	header := state.SnapshotHeader{KubeVersion: "v1.34.3"}
	dir := testenv.Tree{"old/" + config.SnapshotFile: string(header.Encode()), "a.yaml": object("ConfigMap", "a", "")}.Write(t)
	const note = "the snapshot did not save these kinds"
	runLine(t, dir, "check a.yaml --cluster old --fail-on warning").shows(t, 0, note, "ResourceQuota")
	runLine(t, dir, "check a.yaml --schemas old").shows(t, 0, "!"+note)
	call{dir: dir, args: []string{"--cluster", "old"}, stdin: object("ConfigMap", "a", "")}.run(t).shows(t, 0, note)
}
