package snapshot

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/testenv"
)

const registration = "/apis/admissionregistration.k8s.io/v1"

func listOf(items ...string) string {
	return `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",") + `]}`
}

// clusterWithPolicies answers by path. A path that it lacks is forbidden.
var clusterWithPolicies = map[string]string{
	"/version": `{"gitVersion": "v1.34.3"}`,
	"/apis/apiextensions.k8s.io/v1/customresourcedefinitions": listOf(),
	"/apis": `{"groups": [{"name": "admissionregistration.k8s.io", "versions": [{"version": "v1"}]}, {"name": "down.example", "versions": [{"version": "v1"}]}]}`,
	"/api/v1": `{"resources": [{"name": "namespaces", "kind": "Namespace"}, {"name": "namespaces/status", "kind": "Namespace"},
		{"name": "resourcequotas", "kind": "ResourceQuota", "namespaced": true},
		{"name": "configmaps", "kind": "ConfigMap", "namespaced": true}, {"name": "secrets", "kind": "Secret", "namespaced": true}]}`,
	registration: `{"resources": [{"name": "validatingadmissionpolicies", "kind": "ValidatingAdmissionPolicy"},
		{"name": "validatingadmissionpolicybindings", "kind": "ValidatingAdmissionPolicyBinding"}, {"name": "mutatingwebhookconfigurations", "kind": "MutatingWebhookConfiguration"}]}`,
	"/api/v1/namespaces": listOf(`{"metadata": {"name": "b"}}`, `{"metadata": {"name": "a", "uid": "VOLATILE", "resourceVersion": "VOLATILE", "labels": {"x": "y"},
		"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "VOLATILE"}}, "status": {"phase": "VOLATILE"}}`),
	registration + "/validatingadmissionpolicies": listOf(
		`{"metadata": {"name": "open"}, "spec": {"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}}}`,
		`{"metadata": {"name": "hidden"}, "spec": {"paramKind": {"apiVersion": "v1", "kind": "Secret"}}}`),
	registration + "/validatingadmissionpolicybindings": listOf(
		`{"metadata": {"name": "open"}, "spec": {"policyName": "open", "paramRef": {"name": "limits", "namespace": "a"}}}`,
		`{"metadata": {"name": "hidden"}, "spec": {"policyName": "hidden", "paramRef": {"name": "limits", "namespace": "a"}}}`),
	registration + "/mutatingwebhookconfigurations": listOf(
		`{"metadata": {"name": "hook"}, "webhooks": [{"name": "a.example", "clientConfig": {"caBundle": "VOLATILE", "url": "https://a.example/CREDENTIAL"}}]}`),
	"/api/v1/namespaces/a/configmaps": listOf(`{"metadata": {"name": "limits", "namespace": "a"}, "data": {"most": "3"}}`),
	"/api/v1/namespaces/a/secrets":    listOf(`{"metadata": {"name": "limits", "namespace": "a"}, "data": {"most": "CREDENTIAL"}}`),
}

func fetchFrom(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) (*Snapshot, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch text, ok := clusterWithPolicies[r.URL.Path]; {
		case intercept(w, r):
		case ok:
			fmt.Fprint(w, text)
		default:
			http.Error(w, "no", http.StatusForbidden)
		}
	}))
	defer server.Close()
	return Fetch(t.Context(), &rest.Config{Host: server.URL}, func(int, int) {})
}

func openCluster(t *testing.T, dir string) *state.Cluster {
	t.Helper()
	opened, err := new(state.Cache).Open(config.Config{Cluster: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func TestAdmissionObjectsAreSavedWithoutSecretsOrNoise(t *testing.T) {
	got, err := fetchFrom(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "secrets") || (strings.Contains(r.URL.Path, "configmaps") && r.URL.Query().Get("fieldSelector") != "metadata.name=limits") {
			t.Errorf("it asks for %s", r.URL)
		}
		return false
	})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := got.Save(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	all := fmt.Sprintf("%s", got.AdmissionObjects)
	if strings.Contains(all, "VOLATILE") || strings.Contains(all, "CREDENTIAL") || !strings.Contains(all, "most:") || got.ObjectCount != 8 {
		t.Errorf("it saves %d objects: %s", got.ObjectCount, all)
	}
	if text := string(got.AdmissionObjects["namespace"]); strings.Index(text, "name: a") > strings.Index(text, "name: b") {
		t.Errorf("the Namespaces are out of order:\n%s", text)
	}
	said := strings.Join(got.NotSaved, "\n")
	if len(got.NotSaved) != 3 || !strings.Contains(said, "down.example/v1") || !strings.Contains(said, "resourcequotas") || !strings.Contains(said, "hidden") {
		t.Errorf("it says that it lacks:\n%s", said)
	}

	saved := openCluster(t, dir)
	configMap := kschema.GroupKind{Kind: "ConfigMap"}
	for claim, isTrue := range map[string]bool{
		"Namespaces are complete":        saved.Live.IsComplete(kschema.GroupKind{Kind: "Namespace"}),
		"forbidden quotas are not":       !saved.Live.IsComplete(kschema.GroupKind{Kind: "ResourceQuota"}),
		"ConfigMaps are not":             !saved.Live.IsComplete(configMap),
		"the parameter is":               saved.Snapshot.HasAll(state.ParameterQuery{Kind: configMap, Namespace: "a", Name: "limits"}),
		"a silent group may serve a Cup": saved.Snapshot.Serves(kschema.FromAPIVersionAndKind("down.example/v1", "Cup")),
		"the core group does not":        !saved.Snapshot.Serves(kschema.FromAPIVersionAndKind("v1", "Cup")),
		"Helm gets versions and kinds":   slices.Contains(saved.APIVersions(), "down.example/v1") && slices.Contains(saved.APIVersions(), "v1/Secret"),
	} {
		if !isTrue {
			t.Errorf("it is not so that %s", claim)
		}
	}
}

func TestKyvernoIsSavedWithItsConfigMap(t *testing.T) {
	answers := map[string]string{
		"/apis":                                   `{"groups": [{"name": "kyverno.io", "versions": [{"version": "v1"}]}]}`,
		"/apis/kyverno.io/v1":                     `{"resources": [{"name": "clusterpolicies", "kind": "ClusterPolicy"}]}`,
		"/apis/kyverno.io/v1/clusterpolicies":     listOf(`{"metadata": {"name": "pinned"}, "status": {"ready": "VOLATILE"}}`),
		"/api/v1/configmapsmetadata.name=kyverno": listOf(`{"metadata": {"name": "kyverno", "namespace": "policy"}}`),
	}
	got, err := fetchFrom(t, func(w http.ResponseWriter, r *http.Request) bool {
		text, isAnswered := answers[r.URL.Path+r.URL.Query().Get("fieldSelector")]
		if isAnswered {
			fmt.Fprint(w, text)
		}
		return isAnswered
	})
	if err != nil {
		t.Fatal(err)
	}
	policies := string(got.AdmissionObjects["clusterpolicy.kyverno.io"])
	isComplete := slices.Contains(got.CompleteKinds, kschema.GroupKind{Group: "kyverno.io", Kind: "ClusterPolicy"})
	if !isComplete || !strings.Contains(policies, "pinned") || strings.Contains(policies, "VOLATILE") || got.AdmissionObjects["configmap"] == nil {
		t.Errorf("it saves %v: %s", got.CompleteKinds, got.AdmissionObjects)
	}
}

func TestAFailureOtherThanForbiddenSavesNothing(t *testing.T) {
	for _, path := range []string{"/api/v1/namespaces", registration, "/api/v1/namespaces/a/configmaps"} {
		got, err := fetchFrom(t, func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == path {
				http.Error(w, "no", http.StatusInternalServerError)
			}
			return r.URL.Path == path
		})
		if got != nil || err == nil {
			t.Errorf("a failure at %s gives %v, %v", path, got, err)
		}
	}
}

func TestAnExpiredListStartsAgain(t *testing.T) {
	for expiries, want := range map[int64][]string{1: {"last.example", "start2.example"}, maxAttempts: nil} {
		var starts atomic.Int64
		got, err := fetchFrom(t, func(w http.ResponseWriter, r *http.Request) bool {
			switch {
			case !strings.HasSuffix(r.URL.Path, "customresourcedefinitions"):
				return false
			case r.URL.Query().Get("continue") == "":
				fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "List", "metadata": {"continue": "x"}, "items": [{"metadata": {"name": "start%d.example"}}]}`, starts.Add(1))
			case starts.Load() <= expiries:
				http.Error(w, "too old", http.StatusGone)
			default:
				fmt.Fprint(w, listOf(`{"metadata": {"name": "last.example"}}`))
			}
			return true
		})
		if (err != nil) != (want == nil) || (err == nil && !slices.Equal(slices.Sorted(maps.Keys(got.CRDs)), want)) {
			t.Errorf("after %d expiries: %+v, %v", expiries, got, err)
		}
	}
}

// firstFormat is a snapshot as the first release wrote it.
var firstFormat = testenv.Tree{
	config.SnapshotFile: `apiVersion: preadmit.dev/v1
kind: Snapshot
metadata:
  annotations:
    config.kubernetes.io/local-config: "true"
  name: cluster
spec:
  kubeVersion: v1.34.3
`,
	"crds/cups.demo.example.yaml": `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: cups.demo.example}, spec: {group: demo.example,
  scope: Cluster, names: {kind: Cup, plural: cups}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
}

func TestAnOldSnapshotWorksAndIsReplaced(t *testing.T) {
	dir := firstFormat.Write(t)
	old := openCluster(t, dir)
	if cup, err := old.Kind(kschema.FromAPIVersionAndKind("demo.example/v1", "Cup")); err != nil || !cup.IsChecked() || old.KubeVersion != "v1.34.3" {
		t.Errorf("it gives %+v, %v and the version %s", cup, err, old.KubeVersion)
	}
	if old.APIVersions() != nil || old.Live.IsComplete(schema.CRDKind.GroupKind()) {
		t.Error("it is taken to be complete")
	}

	taken, err := fetchFrom(t, func(http.ResponseWriter, *http.Request) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, admissionFolder), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := taken.Save(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "no snapshot wrote") {
		t.Errorf("the user's own folder of that name gives %v", err)
	}
	dir = firstFormat.Write(t)
	for range 2 {
		if err := taken.Save(t.Context(), dir); err != nil || openCluster(t, dir).APIVersions() == nil {
			t.Fatalf("saving over it gives %v", err)
		}
	}
}
