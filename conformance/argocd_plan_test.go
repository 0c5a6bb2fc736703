package conformance

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/argocd"
	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// planAgrees compares the apps, their objects and the objections of plan with Argo CD's, on testdata/gitops.
func (s argoSuite) planAgrees(t *testing.T) {
	repository, out := argocd.NewRepository(t, "testdata/gitops"), t.TempDir()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS("testdata/gitops"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = strings.ReplaceAll(textOf(t, filepath.Join(repository.Dir, path)), "REPOSITORY", `"`+repository.URL+`"`)
		}
		return err
	}))
	repository.Commit(t, files)
	got := call{
		args: []string{"plan", filepath.Join(repository.Dir, "root.yaml"), "--repo", repository.URL + "=" + repository.Dir, "--out", out, "--only", "argocd/project,argocd/forbidden-object"},
		env:  []string{"XDG_CACHE_HOME=" + t.TempDir()},
	}.run(t)
	written := testenv.Glob(t, filepath.Join(out, "*.yaml"))
	refused := []string{"plan-refused-kind", "plan-refused-namespace", "plan-refused-path", "plan-refused-values"}
	names := slices.Clone(refused)
	for _, path := range written {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".yaml"))
	}
	slices.Sort(names)

	s.Apply(t, object.One(t, "{apiVersion: v1, kind: Namespace, metadata: {name: plan-shelf}}"))
	syncs(t, s.create(t, object.One(t, files["root.yaml"])))
	process.Await(t, "the apps of the plan", func() error {
		var live []string
		for _, app := range s.Apps(t) {
			if strings.HasPrefix(app.Name, "plan-") {
				live = append(live, app.Name)
			}
		}
		slices.Sort(live)
		if !slices.Equal(live, names) {
			return fmt.Errorf("Argo CD has %v, and plan %v\n%s", live, names, got.stdout) //nolint:staticcheck // It is a name.
		}
		return nil
	})
	for _, name := range names {
		app := s.App(name)
		if !slices.Contains(refused, name) {
			compareWithPlan(t, app, object.Parse(t, textOf(t, filepath.Join(out, name+".yaml"))))
		} else if app.Refresh(t).Errors() == "" && app.Sync(t).OperationState.Phase == "Succeeded" {
			t.Errorf("plan refuses %s, and Argo CD syncs it", name)
		}
	}
	syncs(t, s.App("plan-permitted"))
}

// compareWithPlan does to the repo-server's objects what the controller does: it fills in the namespace, and keeps the last of two.
func compareWithPlan(t *testing.T, app argocd.App, planned []object.Object) {
	destination, want := app.Object(t).At("spec.destination.namespace").Text(), map[string]object.Object{}
	annotations := manifest.Keys("metadata", "annotations")
	for _, o := range app.Manifests(t) {
		o = o.With(object.Remove(annotations.Key("argocd.argoproj.io/tracking-id")), object.Set("metadata.namespace", cmp.Or(o.Namespace(), destination)))
		if o.In(annotations).Len() == 0 {
			o = o.With(object.Remove(annotations))
		}
		want[o.String()] = o
	}
	if len(planned) != len(want) {
		t.Errorf("%s: plan has %d objects, and Argo CD %d", app.Name, len(planned), len(want))
	}
	for _, o := range planned {
		if !reflect.DeepEqual(o, want[o.String()]) {
			t.Errorf("%s: plan has\n%sand Argo CD\n%s", app.Name, o.YAML(), want[o.String()].YAML())
		}
	}
}
