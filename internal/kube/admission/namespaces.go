package admission

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

type namespaces struct {
	byName map[string]namespace
	// soleApplied is set if the input has just one Namespace, which is then the likely destination.
	soleApplied *corev1.Namespace
}

type namespace struct {
	// merged is the applied Namespace, with the labels and annotations of the live one added.
	merged *corev1.Namespace
	// applied is set if it lacks some of those. Whether the apply removes them depends on who wrote them.
	applied *corev1.Namespace
}

func loadNamespaces(c *Chain) namespaces {
	all := namespaces{byName: map[string]namespace{}}
	var applied []*corev1.Namespace
	for _, e := range load[corev1.Namespace](c, namespaceKind) {
		c.isInUse = true
		all.byName[e.name] = namespace{merged: e.value}
		if !e.isApplied {
			continue
		}
		applied = append(applied, e.value)
		live, _ := c.config.Cluster.Live.Find(state.Query{Kind: namespaceKind, Name: e.name, ClusterScoped: true}) // load has seen any error.
		if live.Object != nil {
			all.byName[e.name] = overLive(e.value, live.Object)
		}
	}
	if len(applied) == 1 {
		all.soleApplied = applied[0]
	}
	return all
}

func overLive(applied *corev1.Namespace, live *manifest.Object) namespace {
	merged := applied.DeepCopy()
	merged.Labels = labels.Merge(live.Get("metadata", "labels").TextMap(), applied.Labels)
	merged.Annotations = labels.Merge(live.Get("metadata", "annotations").TextMap(), applied.Annotations)
	if len(merged.Labels) == len(applied.Labels) && len(merged.Annotations) == len(applied.Annotations) {
		return namespace{merged: applied}
	}
	return namespace{merged, applied}
}
