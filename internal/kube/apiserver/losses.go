package apiserver

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/manifest"
)

// isInClientGo reports whether clients have a Go type for a built-in kind, which changes how they diff and patch it. See remarshal in
// https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/diff/diff.go.
func isInClientGo(kind kschema.GroupVersionKind) bool {
	return kind.Group != "apiextensions.k8s.io" && kind.Group != "apiregistration.k8s.io"
}

func (e Edit) isZeroLost() bool {
	return e.Cause == Omitted || e.Cause == Released || e.Cause == enforced
}

// explainLosses finds out at which step each stated value is lost, since that decides whether it may be removed.
func (b *builtin) explainLosses(v *Verdict, object map[string]any) {
	typed := sync.OnceValue(func() map[string]any {
		external, _ := b.toExternal(object) // The object has been through these steps once already.
		value, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(external)
		return value
	})
	// Feature gates act only in the strategy, so this is what a cluster with every gate on would keep.
	withoutStrategy := sync.OnceValue(func() map[string]any {
		internal, _ := b.toInternal(object)
		value, _ := b.readBack(internal)
		return value
	})
	has := func(root map[string]any, path manifest.Path) bool {
		value, _ := path.In(root)
		return value != nil
	}
	for i, e := range v.Edits {
		switch {
		case !e.Removes() || !has(typed(), e.Path):
		case has(withoutStrategy(), e.Path) && !isDroppedWithoutGate(b.kind.Kind, e.Path, object):
			v.Edits[i].Cause = Gated
			excuseRefusalsAround(v.Refusals, e.Path)
		// A diff shows a zero that the Go type keeps, except that it reads a role's empty rules as none.
		case e.Cause == enforced && !e.Path.Under("rules"):
			v.Edits[i].Cause = Released
		}
	}
}

// markImplied finds the edits that make no difference to a diff that reads the manifest into its Go type and defaults it.
// See remarshal and patchDefaultValues in https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/diff/diff.go.
func (b *builtin) markImplied(edits []Edit, object, stored map[string]any) {
	if !isInClientGo(b.kind) || !slices.ContainsFunc(edits, func(e Edit) bool { return e.Cause != enforced }) {
		return
	}
	// The object has been through these steps once already.
	external, _ := b.toExternal(object)
	typed, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(external)
	b.scheme.Default(external)
	defaulted, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(external)
	for i, e := range edits {
		want, _ := e.Path.In(stored)
		got, _ := e.Path.In(defaulted)
		undefaulted, _ := e.Path.In(typed)
		// What the Go type itself writes for a missing field, such as a divisor of 0, is no default.
		_, isStated := e.Path.In(object)
		isOfType := !isStated && reflect.DeepEqual(undefaulted, got)
		edits[i].IsImplied = reflect.DeepEqual(got, want) && !isOfType
	}
}

// isDroppedWithoutGate names what a strategy discards in every cluster.
func isDroppedWithoutGate(kind string, path manifest.Path, object map[string]any) bool {
	switch kind {
	case "PersistentVolumeClaim":
		reference, _ := manifest.Keys("spec", "dataSourceRef").In(object)
		return path.Under("spec", "dataSource") && reference == nil
	case "ServiceAccount":
		return path.Under("secrets")
	case "EndpointSlice":
		return path.Last().Key == "deprecatedTopology"
	}
	return false
}

// excuseRefusalsAround marks the refusals that may follow from the loss of a gated field: those of the value
// that contained it, and of references to that value, such as the mount of a volume that is left with no source.
func excuseRefusalsAround(refusals []Refusal, gated manifest.Path) {
	parent := gated[:len(gated)-1]
	for i, r := range refusals {
		isOfMount := r.errorType == field.ErrorTypeNotFound && slices.Contains(parent, manifest.Step{Key: "volumes"})
		if slices.Equal(r.Path, parent) || isOfMount {
			refusals[i].Unless |= GateOn
		}
	}
}
