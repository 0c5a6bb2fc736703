package cluster

import (
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/schema"
)

// APIVersions returns what the snapshot says is served, as Helm's --api-versions takes it:
// "group/version" and "group/version/Kind", sorted. It is nil without a snapshot that says so.
func (c *Cluster) APIVersions() []string {
	var versions []string
	for _, api := range c.Held.APIs() {
		version := api.Kind.GroupVersion().String()
		if versions = append(versions, version); api.Kind.Kind != "" {
			versions = append(versions, version+"/"+api.Kind.Kind)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// APIs returns all that a snapshot says is served, or nil. The caller must not change it.
func (h *Held) APIs() []schema.API { return h.files.APIs }

// Serves reports whether a snapshot lists a kind, or could not read the kinds of its apiVersion.
func (h *Held) Serves(kind kschema.GroupVersionKind) bool {
	served, _ := h.served.Get(kind, func() (bool, error) {
		return slices.ContainsFunc(h.APIs(), func(api schema.API) bool {
			return api.Kind == kind || api.Kind == kind.GroupVersion().WithKind("")
		}), nil
	})
	return served
}

// KubeVersion returns the version of the snapshot's cluster, or "".
func (h *Held) KubeVersion() string { return h.files.KubeVersion }
