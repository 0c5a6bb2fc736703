package apiserver

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// allowForOtherRelease weakens a verdict for a cluster that is newer or older than the libraries can emulate.
func (b *builtin) allowForOtherRelease(v *Verdict, object map[string]any) {
	switch {
	case b.server.IsNewer():
		b.forNewerCluster(v, object)
	case b.server.IsOlder():
		b.forOlderCluster(v.Refusals)
	}
}

// forNewerCluster allows for fields and values that the libraries do not have.
func (b *builtin) forNewerCluster(v *Verdict, object map[string]any) {
	hasUnknown := len(b.shape.Find(object, func(s *schema.Site) bool { return s.Shape == nil })) > 0
	v.Edits = slices.DeleteFunc(v.Edits, func(e Edit) bool { return hasUnknown || e.Cause == Pruned || e.Cause == Gated })
	v.GatedItems = nil
	for i, r := range v.Refusals {
		v.Refusals[i].Doubtful = r.Doubtful || hasUnknown || r.errorType == field.ErrorTypeNotSupported
	}
}

// forOlderCluster doubts the refusals that may have come with a later release than the cluster's. Only those of 1.34 are listed.
// Earlier ones show by another sign: Kubernetes lets a live object keep a value that it has begun to refuse.
func (b *builtin) forOlderCluster(refusals []Refusal) {
	for i, r := range refusals {
		if isRefusedSince134(b.kind.Kind, r.Path) || (b.server.minor < oldestMinor-1 && r.Unless&Unchanged != 0) {
			refusals[i].Doubtful = true
			refusals[i].Message += fmt.Sprintf(" (so says Kubernetes %s; 1.%d may admit it)", OldestVersion, b.server.minor)
		}
	}
}

// isRefusedSince134 follows a comparison with kube-apiserver 1.33.4, and
// https://github.com/kubernetes/kubernetes/blob/v1.34.2/CHANGELOG/CHANGELOG-1.34.md.
func isRefusedSince134(kind string, path manifest.Path) bool {
	// inSpec is the path from the nearest spec, which for a workload is its Pod's.
	inSpec := path
	for i, step := range path {
		if step.Key == "spec" {
			inSpec = path[i+1:]
		}
	}
	switch {
	case kind == "HorizontalPodAutoscaler":
		return path.Last().Key == "apiVersion"
	case kind == "StatefulSet" && path.Under("spec", "volumeClaimTemplates"):
		return true
	case kind == "StatefulSet" && path.Under("spec", "template", "spec"):
		return !inSpec.Under("restartPolicy") && !inSpec.Under("activeDeadlineSeconds")
	case kind == "Pod" || slices.Contains(path, manifest.Step{Key: "template"}):
		// A Pod's own resources were behind a gate, and block devices could go with hostUsers: false.
		isPodResources := inSpec.Under("resources") && !slices.Contains(path, manifest.Step{Key: "volumeClaimTemplate"})
		return isPodResources || path.Last().Key == "volumeDevices"
	}
	return false
}
