package snapshot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/testenv"
)

// serve answers with one page for each name, and fails at the name "fail".
func serve(t *testing.T, version string, names ...string) *rest.Config {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := len(r.URL.Query().Get("continue"))
		next := strings.Repeat("x", (page+1)%len(names))
		switch {
		case r.URL.Path == "/version":
			fmt.Fprint(w, version)
		case r.URL.Path == "/apis":
			http.Error(w, "no", http.StatusForbidden)
		case names[page] == "fail":
			http.Error(w, "no", http.StatusForbidden)
		default:
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "List", "metadata": {"continue": %q, "remainingItemCount": %d},
				"items": [{"metadata": {"name": %q, "uid": "1"}, "spec": {"conversion": {"webhook": {}}}, "status": {}}]}`, next, len(names)-page-1, names[page])
		}
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

func TestFetchFollowsPages(t *testing.T) {
	var steps []string
	emulating := `{"gitVersion": "v1.36.1", "minor": "36", "emulationMajor": "1", "emulationMinor": "35"}`
	got, err := Fetch(t.Context(), serve(t, emulating, "a.example", "b.example"), func(done, total int) { steps = append(steps, fmt.Sprint(done, "/", total)) })
	if err != nil || got.KubeVersion != "v1.35" || !slices.Equal(steps, []string{"1/2", "2/2"}) {
		t.Fatalf("%+v, %v, %v", got, steps, err)
	}
	if want := "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: b.example\nspec: {}\n"; string(got.CRDs["b.example"]) != want {
		t.Errorf("got\n%s", got.CRDs["b.example"])
	}
}

func TestFetchGivesNothingPartial(t *testing.T) {
	const version = `{"gitVersion": "v1.34.3"}`
	for want, cluster := range map[string]*rest.Config{
		"listing the CRDs": serve(t, version, "a.example", "fail"),
		"impossible name":  serve(t, version, "../outside"),
		"names no version": serve(t, "{}", "a.example"),
	} {
		if got, err := Fetch(t.Context(), cluster, func(int, int) {}); got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}

func TestSaveReplacesOnlyASnapshotAndNeverInPart(t *testing.T) {
	withCRD := func(name string) *Snapshot {
		return &Snapshot{SnapshotHeader: state.SnapshotHeader{KubeVersion: "v1.34.3"}, CRDs: map[string][]byte{name: []byte("{}")}}
	}
	dir := filepath.Join(t.TempDir(), "new")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := errors.Join(withCRD("a").Save(t.Context(), dir), withCRD("b").Save(t.Context(), dir)); err != nil {
		t.Fatal(err)
	}
	if err := withCRD("c").Save(stopped, dir); err == nil {
		t.Fatal("a cancelled save succeeds")
	}
	top, _ := os.ReadDir(dir)
	if crds, _ := os.ReadDir(filepath.Join(dir, crdFolder)); len(top) != 2 || len(crds) != 1 || crds[0].Name() != "b.yaml" {
		t.Errorf("the snapshot holds %v and %v", top, crds)
	}

	chart := testenv.Tree{"crds/own.yaml": "{}"}.Write(t)
	if err := withCRD("a").Save(t.Context(), chart); err == nil || !strings.Contains(err.Error(), "not a snapshot") {
		t.Errorf("someone else's crds folder gives %v", err)
	}
}
