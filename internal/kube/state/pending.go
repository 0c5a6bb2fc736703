package state

import (
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Held is replaced by Cluster.Live (also as a map key) and Cluster.Snapshot.
//
// In engine/rule, the type Old is replaced by state.Old, Subject.Old by cluster.FindOld(base, o, settings.Namespace),
// and Subject.held by cluster.FindLive(o, settings.Namespace). Plan.Before and Applied are replaced by one *state.Revision
// for each cluster, filled with Add(o, result.NamespaceOf(o), o.IsRefused) for each named object;
// plan.Before(o).Object is base.Previous(o).
type Held struct{ c *Cluster }

// OfKind is replaced by Live.List.
func (h *Held) OfKind(kind kschema.GroupKind) ([]*manifest.Object, error) { return h.c.Live.List(kind) }

// Named is replaced by Live.Find(state.Query{Kind: kind, Name: name, ClusterScoped: true}), or by FindOld.
func (h *Held) Named(kind kschema.GroupKind, name string) ([]*manifest.Object, error) {
	found, err := h.c.Live.(interface {
		read(kschema.GroupKind) (objectsOfKind, error)
	}).read(kind)
	return found.byName[name], err
}

// IsWhole is replaced by Live.IsComplete.
func (h *Held) IsWhole(kind kschema.GroupKind) bool { return h.c.Live.IsComplete(kind) }

// CRDs is replaced by Cluster.LiveCRDs.
func (h *Held) CRDs(kind kschema.GroupKind) ([]*schema.CRD, error) { return h.c.LiveCRDs(kind) }

// APIs is replaced by Snapshot.APIs.
func (h *Held) APIs() []schema.API { return h.c.Snapshot.APIs }

// Serves is replaced by Snapshot.Serves.
func (h *Held) Serves(kind kschema.GroupVersionKind) bool { return h.c.Snapshot.Serves(kind) }

// KubeVersion is replaced by Snapshot.KubeVersion.
func (h *Held) KubeVersion() string { return h.c.Snapshot.KubeVersion }

// Unsaved is replaced by Snapshot.Unsaved.
func (h *Held) Unsaved(kinds []kschema.GroupKind) []kschema.GroupKind {
	return h.c.Snapshot.Unsaved(kinds)
}
