// Package state holds what is known about a destination: its version, its CRDs and the objects that it holds.
package state

import (
	"cmp"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// Cluster is made once and shared by all the apps that go there. It is safe for concurrent use.
type Cluster struct {
	// KubeVersion is "" when it is not known.
	KubeVersion string
	Server      *apiserver.Server
	Held        *Held

	schemas *schema.Files
	// applied holds CRDs that are being applied to the cluster that is before.
	applied map[kschema.GroupKind][]*schema.CRD
	before  *Cluster
	kinds   parallel.Memo[kschema.GroupVersionKind, *apiserver.Kind]
}

// With returns the cluster as it will be once the CRDs are applied.
func (c *Cluster) With(crds []*schema.CRD) *Cluster {
	if len(crds) == 0 {
		return c
	}
	after := &Cluster{KubeVersion: c.KubeVersion, Server: c.Server, Held: c.Held, applied: map[kschema.GroupKind][]*schema.CRD{}, before: c}
	for _, crd := range crds {
		after.applied[crd.Kind] = append(after.applied[crd.Kind], crd)
	}
	return after
}

// Kind returns what the cluster makes of a kind. The error is that of a schema file that cannot be used.
func (c *Cluster) Kind(kind kschema.GroupVersionKind) (*apiserver.Kind, error) {
	if c.before != nil && (len(c.applied[kind.GroupKind()]) == 0 || apiserver.IsBuiltin(kind)) {
		return c.before.Kind(kind)
	}
	return c.kinds.Get(kind, func() (*apiserver.Kind, error) {
		switch {
		case apiserver.IsBuiltin(kind):
			return c.builtinKind(kind)
		case c.before != nil:
			return c.appliedKind(kind)
		}
		given, givenErr := c.schemas.Find(kind.GroupKind())
		held, heldErr := c.Held.files.Find(kind.GroupKind())
		if err := cmp.Or(givenErr, heldErr); err != nil {
			return nil, err
		}
		if len(given)+len(held) == 0 {
			return c.kindWithoutCRD(kind)
		}
		return c.Server.Kind(kind, append(given, held...))
	})
}

// appliedKind falls back on the cluster's own CRD for a version that the applied ones do not serve.
func (c *Cluster) appliedKind(kind kschema.GroupVersionKind) (*apiserver.Kind, error) {
	crds := c.applied[kind.GroupKind()]
	if apiserver.Serving(crds, kind.Version) == nil {
		if other, err := c.before.Kind(kind); err != nil || other.IsChecked() {
			return other, err
		}
	}
	return c.Server.Kind(kind, crds)
}

// builtinKind drops the doubt that a cluster turns an API on, if the snapshot shows that it does.
func (c *Cluster) builtinKind(kind kschema.GroupVersionKind) (*apiserver.Kind, error) {
	known, err := c.Server.Kind(kind, nil)
	if err == nil && known.Unserved != nil && known.Unserved.Doubtful && c.Held.ResourceOf(kind) != "" {
		known.Unserved = nil
	}
	return known, err
}
