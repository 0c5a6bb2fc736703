package conformance

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/internal/manifest"
)

var (
	bookkeeping = []manifest.Path{
		manifest.Keys("status"),
		manifest.Keys("metadata", "creationTimestamp"), manifest.Keys("metadata", "generation"),
		manifest.Keys("metadata", "managedFields"), manifest.Keys("metadata", "resourceVersion"),
		manifest.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation),
		manifest.Keys("metadata", "annotations", appsv1.DeprecatedTemplateGeneration),
	}
	allocatedInService = []string{"clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"}
)

// withoutGenerated blanks out what the server makes up anew for each object that is created from source.
func withoutGenerated(live, source object.Object) object.Object {
	// An empty map takes the place of absent annotations, which is what removing the last one leaves.
	edits := []object.Edit{object.Set("metadata.annotations", map[string]any{})}
	if live.At("metadata.annotations").Exists {
		edits = nil
	}
	uid := live.At("metadata.uid").Text()
	for _, field := range live.Fields() {
		stated := source.In(field.Path)
		isAllocated := live.Kind() == "Service" && slices.Contains(allocatedInService, field.Key()) && (!stated.IsSet() || object.IsZero(stated.Value))
		if isAllocated || (uid != "" && strings.Contains(field.Text(), uid)) {
			edits = append(edits, object.Edit{Path: field.Path, Value: "(generated)"})
		}
	}
	for _, path := range bookkeeping {
		edits = append(edits, object.Remove(path))
	}
	return live.With(edits...)
}

// liveDifferences compares two objects that the server stored for one source.
func liveDifferences(source, want, got object.Object) []object.Difference {
	return object.Differences(withoutGenerated(want, source).Root(), withoutGenerated(got, source).Root())
}
