package state

import kschema "k8s.io/apimachinery/pkg/runtime/schema"

// IsClusterScoped is false for a kind whose scope is not known. It reads no schema of a CRD that is being applied.
func (c *Cluster) IsClusterScoped(kind kschema.GroupVersionKind) bool {
	if crds := c.applied[kind.GroupKind()]; len(crds) > 0 {
		return !crds[0].Namespaced
	}
	known, err := c.Kind(kind)
	return err == nil && known.ClusterScoped
}
