package admission

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/preadmit/preadmit/internal/manifest"
)

type namespaces struct {
	known map[string]knownNamespace
	// soleApplied is the Namespace of an input that has just one, and so the likely destination.
	soleApplied *corev1.Namespace
}

type knownNamespace struct {
	// merged has what is applied, over the labels and annotations that the cluster holds.
	merged *corev1.Namespace
	// applied is set if it lacks some of those. Whether the apply removes them depends on who wrote them.
	applied *corev1.Namespace
}

func loadNamespaces(c *Chain) namespaces {
	all := namespaces{known: map[string]knownNamespace{}}
	appliedCount := 0
	for _, g := range load[corev1.Namespace](c, namespaceKind) {
		known := knownNamespace{merged: g.value}
		if g.isApplied {
			appliedCount++
			all.soleApplied = g.value
			if held, _ := c.guards.Cluster.Held.Named(namespaceKind, g.name); len(held) > 0 { // load has met any error.
				known = overHeld(g.value, held[0])
			}
		}
		all.known[g.name] = known
	}
	if appliedCount != 1 {
		all.soleApplied = nil
	}
	return all
}

func overHeld(applied *corev1.Namespace, held *manifest.Object) knownNamespace {
	merged := applied.DeepCopy()
	merged.Labels, merged.Annotations = held.Get("metadata", "labels").TextMap(), held.Get("metadata", "annotations").TextMap()
	maps.Copy(merged.Labels, applied.Labels)
	maps.Copy(merged.Annotations, applied.Annotations)
	if len(merged.Labels) == len(applied.Labels) && len(merged.Annotations) == len(applied.Annotations) {
		return knownNamespace{merged: applied}
	}
	return knownNamespace{merged, applied}
}
