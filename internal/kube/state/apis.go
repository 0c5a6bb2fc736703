package state

import (
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/schema"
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
	_, isListed := h.resources()[kind]
	_, isUnread := h.resources()[kind.GroupVersion().WithKind("")]
	return isListed || isUnread
}

// ResourceOf returns the name in a URL of a kind that a snapshot lists, or "".
func (h *Held) ResourceOf(kind kschema.GroupVersionKind) string { return h.resources()[kind] }

func (h *Held) resources() map[kschema.GroupVersionKind]string {
	h.index.Do(func() {
		h.served = map[kschema.GroupVersionKind]string{}
		for _, api := range h.APIs() {
			h.served[api.Kind] = api.Resource
		}
	})
	return h.served
}

// KubeVersion returns the version of the snapshot's cluster, or "".
func (h *Held) KubeVersion() string { return h.files.KubeVersion }
