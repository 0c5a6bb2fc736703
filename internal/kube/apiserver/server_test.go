package apiserver

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

func TestTheRangeIsThatOfTheLibraries(t *testing.T) {
	linked := compatibility.DefaultBuildEffectiveVersion().BinaryVersion().Minor()
	got, want := fmt.Sprintf("1.%d 1.%d", linked-3, linked), OldestVersion+" "+NewestVersion
	if got != want || linked != newestMinor || linked-3 != oldestMinor {
		t.Errorf("the libraries emulate %s, and the constants say %s, %d and %d", got, want, oldestMinor, newestMinor)
	}
}

func builtinKind(t *testing.T, kubeVersion string, name kschema.GroupVersionKind) *Kind {
	t.Helper()
	server, err := New(kubeVersion, Assumptions{})
	if err != nil {
		t.Fatal(err)
	}
	return server.Kind(name, schema.Schema{IsBuiltin: true, Trust: schema.FullTrust})
}

func storedKinds() (names []kschema.GroupVersionKind) {
	// These are requests and subresources, which no manifest applies.
	notStored := []string{"Binding", "ComponentStatus", "Eviction", "PodStatusResult", "RangeAllocation", "Scale", "TokenRequest"}
	for _, scheme := range []*runtime.Scheme{legacyscheme.Scheme, extensionScheme()} {
		for name := range scheme.AllKnownTypes() {
			object, _ := scheme.New(name)
			_, hasMetadata := object.(metav1.Object)
			isRequest := slices.Contains(notStored, name.Kind) || strings.HasSuffix(name.Kind, "Review")
			if hasMetadata && IsBuiltin(name) && !isRequest {
				names = append(names, name)
			}
		}
	}
	return names
}

func TestEveryStoredKindGetsAVerdict(t *testing.T) {
	isOurFault := func(r Refusal) bool {
		return strings.Contains(r.Message, "cannot read") || strings.Contains(r.Message, "Internal error")
	}
	checked := 0
	for _, name := range storedKinds() {
		kind := builtinKind(t, "", name)
		if kind.Unserved != nil && !kind.Unserved.Doubtful {
			continue
		}
		if !kind.IsChecked() {
			t.Errorf("%s has no strategy", name)
			continue
		}
		// No kind takes this name, and the refusal must be the server's own.
		refusals := kind.Judge(Request{Object: map[string]any{"metadata": map[string]any{"name": "a/b"}}}).Refusals
		if len(refusals) == 0 || slices.ContainsFunc(refusals, isOurFault) {
			t.Errorf("a bare %s gives %v", name, refusals)
		}
		checked++
	}
	if checked < 70 {
		t.Errorf("only %d kinds were checked", checked)
	}
}

func TestServerPathsAreResolvedAgainstTheObject(t *testing.T) {
	object := map[string]any{"spec": map[string]any{"a.b/c": []any{map[string]any{}}, "data": map[string]any{"0": ""}}}
	for spelled, want := range map[string]string{
		"spec.a.b/c[0].missing.deeper": "spec[a.b/c][0].missing.deeper",
		"spec.data[0]":                 "spec.data.0",
		"<nil>":                        "",
	} {
		if got := manifest.ParsePath(spelled, object).String(); got != want {
			t.Errorf("%s resolves to %s, want %s", spelled, got, want)
		}
	}
}
