package apiserver

import (
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// IsOlder reports whether [OldestVersion] stands in for a release that the libraries cannot emulate.
func (s *Server) IsOlder() bool { return s.minor != 0 && s.minor < oldestMinor }

// forOlderCluster doubts the refusals that may have come with a later release than the cluster's.
// Those of releases before 1.34 are not listed, but upstream always lets a live object keep what it newly refuses.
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
		return (inSpec.Under("resources") && !slices.Contains(path, manifest.Step{Key: "volumeClaimTemplate"})) || path.Last().Key == "volumeDevices"
	}
	return false
}
