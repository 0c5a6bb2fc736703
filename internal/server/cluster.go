// Package server predicts what a Kubernetes API server would store or refuse, by running the
// server's own defaulting and validation. It is the only importer of k8s.io/kubernetes, which
// promises no stable API.
package server

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/schema"
)

// OldestVersion and NewestVersion bound the releases that the linked libraries can emulate.
const (
	OldestVersion = "1.34"
	NewestVersion = "1.37"

	oldestMinor, newestMinor uint = 34, 37
)

// Cluster is what is known about the destination: its version and its CRDs. It is safe for concurrent use.
type Cluster struct {
	// minor is 0 when the version is not known.
	minor uint
	files *schema.Files
	kinds kindCache
}

// NewCluster takes "" for a version that is not known.
func NewCluster(kubeVersion string, files *schema.Files) (*Cluster, error) {
	c := &Cluster{files: files}
	if kubeVersion != "" {
		parsed, err := version.ParseGeneric(kubeVersion)
		if err != nil {
			return nil, fmt.Errorf("kubeVersion: %w", err)
		}
		c.minor = max(parsed.Minor(), 1)
	}
	return c, nil
}

// IsNewer reports whether the cluster may know fields and kinds that the linked libraries do not.
func (c *Cluster) IsNewer() bool { return c.minor > newestMinor }

// candidates returns the oldest and newest release that the cluster may be.
func (c *Cluster) candidates() (oldest, newest uint) {
	if c.minor == 0 {
		return oldestMinor, newestMinor
	}
	return c.minor, c.minor
}

// emulated returns the releases nearest to the candidates that the libraries can emulate.
func (c *Cluster) emulated() (oldest, newest uint) {
	oldest, newest = c.candidates()
	return min(max(oldest, oldestMinor), newestMinor), min(max(newest, oldestMinor), newestMinor)
}

// IsBuiltin reports whether the API server itself defines the kind, so that no CRD can matter to it.
func IsBuiltin(kind kschema.GroupVersionKind) bool {
	scheme := schemeOf(kind.Group)
	return scheme != nil && kind.Version != runtime.APIVersionInternal && scheme.Recognizes(kind)
}

// Kind returns what the cluster makes of a kind. The error is a fault in a schema file.
func (c *Cluster) Kind(kind kschema.GroupVersionKind) (*Kind, error) {
	return c.kinds.get(kind, func() (*Kind, error) {
		if IsBuiltin(kind) {
			return c.builtinKind(kind), nil
		}
		crds, err := c.files.Find(kind.GroupKind())
		if err != nil {
			return nil, err
		}
		return c.customKind(kind, crds)
	})
}

// Catalog is a cluster together with the CRDs that are applied in one run.
type Catalog struct {
	cluster *Cluster
	crds    map[kschema.GroupKind][]*schema.CRD
	kinds   kindCache
}

// With returns the cluster as it will be once the CRDs are applied.
func (c *Cluster) With(crds []*schema.CRD) *Catalog {
	catalog := &Catalog{cluster: c, crds: map[kschema.GroupKind][]*schema.CRD{}}
	for _, crd := range crds {
		catalog.crds[crd.Kind] = append(catalog.crds[crd.Kind], crd)
	}
	return catalog
}

// Kind is [Cluster.Kind], with the run's own CRDs first.
func (c *Catalog) Kind(kind kschema.GroupVersionKind) (*Kind, error) {
	crds := c.crds[kind.GroupKind()]
	if len(crds) == 0 || IsBuiltin(kind) {
		return c.cluster.Kind(kind)
	}
	return c.kinds.get(kind, func() (*Kind, error) {
		if serving(crds, kind.Version) == nil {
			if other, err := c.cluster.Kind(kind); err != nil || other.IsChecked() {
				return other, err
			}
		}
		return c.cluster.customKind(kind, crds)
	})
}

// kindCache works out each kind once, and lets different kinds be worked out at the same time.
type kindCache struct {
	entries sync.Map
}

func (c *kindCache) get(kind kschema.GroupVersionKind, build func() (*Kind, error)) (*Kind, error) {
	entry, known := c.entries.Load(kind)
	if !known {
		entry, _ = c.entries.LoadOrStore(kind, sync.OnceValues(build))
	}
	return entry.(func() (*Kind, error))()
}
