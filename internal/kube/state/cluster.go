// Package state describes a destination cluster without asking it: its version, the schemas of its kinds, and its objects.
//
// Start at [Cluster], which a [Cache] makes from the settings. schemas.go has the ordered sources of schemas,
// and catalog.go the last resort.
// The objects are behind [Store], and [Cluster.FindOld] looks one up in the base revision and then among the live ones.
// The package has no global state.
package state

import (
	"reflect"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Cluster is made once and shared by all the apps that go there. It is safe for concurrent use.
type Cluster struct {
	// KubeVersion is "" when it is not known.
	KubeVersion string
	Server      *apiserver.Server
	// Live has the objects of the setting cluster. It is never nil, and can serve as a map key that identifies the cluster.
	Live Store
	// Snapshot is the header of the first snapshot in the setting cluster, or the zero header.
	Snapshot SnapshotHeader
	// Catalog may be nil.
	Catalog *Catalog

	schemaFiles *schemaFiles
	liveFiles   *index
	// emptyPaths are those of the setting cluster that contain no object.
	emptyPaths []string
	assumed    apiserver.Assumptions

	// inputCRDs are being applied to the cluster parent. Both are nil for a cluster that comes from a [Cache].
	inputCRDs map[kschema.GroupKind][]*schema.CRD
	parent    *Cluster

	kinds   *parallel.Memo[kschema.GroupVersionKind, *apiserver.Kind]
	derived *parallel.Memo[derivedKey, reflect.Value]
}

// FindOld returns the object that an apply of o meets. base is nil unless a change is judged.
// destination is the namespace of a live object that names none, or "".
//
// The base revision goes first. If the server refused its copy, that is only the last resort.
func (c *Cluster) FindOld(base Store, o *manifest.Object, destination string) (Old, error) {
	if !o.IsNamed() {
		return Old{}, nil
	}
	var inBase Old
	if base != nil {
		found, err := base.Find(queryFor(o))
		if err != nil || (found.Object != nil && !found.Doubtful) {
			return found, err
		}
		inBase = found
	}
	live, err := c.FindLive(o, destination)
	if live.Object != nil || live.IsAbsent {
		return live, err
	}
	return inBase, err
}

// FindLive looks an object up among the live ones alone.
func (c *Cluster) FindLive(o *manifest.Object, destination string) (Old, error) {
	if len(c.liveFiles.files)+len(c.liveFiles.snapshots) == 0 || !o.IsNamed() {
		return Old{}, nil
	}
	kind, err := c.Kind(o.Kind())
	query := queryFor(o)
	query.Destination = destination
	query.ClusterScoped = err == nil && kind.ClusterScoped // Judging the object reports the error.
	return c.Live.Find(query)
}

// LiveCRDs returns the CRDs of a kind that are among the live objects.
func (c *Cluster) LiveCRDs(kind kschema.GroupKind) ([]*schema.CRD, error) {
	return c.liveFiles.crds(kind)
}

// APIVersions returns what the snapshot says is served, as Helm's --api-versions takes it:
// "group/version" and "group/version/Kind", sorted. It is nil without a snapshot that says so.
func (c *Cluster) APIVersions() []string {
	var versions []string
	for _, api := range c.Snapshot.APIs {
		version := api.Kind.GroupVersion().String()
		versions = append(versions, version)
		if api.Kind.Kind != "" {
			versions = append(versions, version+"/"+api.Kind.Kind)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// Derived builds a value from a live object once, and shares it among all the callers that ask for that type.
func Derived[T any](c *Cluster, o *manifest.Object, build func() T) T {
	built, _ := c.derived.Get(derivedKey{o, reflect.TypeFor[T]()}, func() (reflect.Value, error) { return reflect.ValueOf(build()), nil })
	value, _ := reflect.TypeAssert[T](built)
	return value
}

type derivedKey struct {
	object *manifest.Object
	as     reflect.Type
}
