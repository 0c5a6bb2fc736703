package apiserver

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/preadmit/preadmit/internal/manifest"
)

func TestTheRangeIsThatOfTheLibraries(t *testing.T) {
	linked := compatibility.DefaultBuildEffectiveVersion().BinaryVersion().Minor()
	if got, want := fmt.Sprintf("1.%d 1.%d", linked-3, linked), OldestVersion+" "+NewestVersion; got != want || linked != newestMinor || linked-3 != oldestMinor {
		t.Errorf("the libraries emulate %s, and the constants say %s, %d and %d", got, want, oldestMinor, newestMinor)
	}
}

func TestEveryStoredKindGetsAVerdict(t *testing.T) {
	// These are requests and subresources, which no manifest applies.
	notStored := []string{"Binding", "ComponentStatus", "Eviction", "PodStatusResult", "RangeAllocation", "Scale", "TokenRequest"}
	server, _ := New("", Assumptions{})
	checked := 0
	for _, scheme := range []*runtime.Scheme{legacyscheme.Scheme, extensionScheme()} {
		for name := range scheme.AllKnownTypes() {
			object, _ := scheme.New(name)
			if _, hasMetadata := object.(metav1.Object); !hasMetadata || !IsBuiltin(name) || slices.Contains(notStored, name.Kind) || strings.HasSuffix(name.Kind, "Review") {
				continue
			}
			kind, err := server.Kind(name, nil)
			if err != nil {
				t.Fatal(err)
			}
			if kind.Unserved != nil && !kind.Unserved.Doubtful {
				continue
			}
			if !kind.IsChecked() {
				t.Errorf("%s has no strategy", name)
				continue
			}
			// No kind takes this name, and the refusal must be the server's own.
			refusals := kind.Judge(Request{Object: map[string]any{"metadata": map[string]any{"name": "a/b"}}}).Refusals
			if len(refusals) == 0 || slices.ContainsFunc(refusals, func(r Refusal) bool {
				return strings.Contains(r.Message, "cannot read") || strings.Contains(r.Message, "Internal error")
			}) {
				t.Errorf("a bare %s gives %v", name, refusals)
			}
			checked++
		}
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
