package state

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// Cache gives the same Cluster to all apps whose settings describe the same one. Its zero value is ready.
type Cache struct {
	Assumed apiserver.Assumptions
	// Catalog is set only by the commands that may download one.
	Catalog *Catalog

	schemaFiles parallel.Memo[pathsKey, *schemaFiles]
	liveFiles   parallel.Memo[pathsKey, *index]
	clusters    parallel.Memo[clusterKey, *Cluster]
}

type pathsKey struct {
	paths   string
	maxSize int64
}

type clusterKey struct {
	schemas     *schemaFiles
	live        *index
	kubeVersion string
}

// Open returns the cluster that the settings describe.
func (c *Cache) Open(settings config.Config) (*Cluster, error) {
	maxSize := settings.SizeLimit()
	key := func(paths []string) pathsKey { return pathsKey{strings.Join(paths, "\x00"), maxSize} }
	schemas, schemasErr := c.schemaFiles.Get(key(settings.Schemas), func() (*schemaFiles, error) {
		return openSchemaFiles(settings.Schemas, maxSize)
	})
	live, liveErr := c.liveFiles.Get(key(settings.Cluster), func() (*index, error) { return openIndex("cluster", settings.Cluster, maxSize) })
	if err := cmp.Or(schemasErr, liveErr); err != nil {
		return nil, err
	}
	return c.clusters.Get(clusterKey{schemas, live, settings.KubeVersion}, func() (*Cluster, error) {
		kubeVersion := cmp.Or(settings.KubeVersion, schemas.header().KubeVersion, live.header().KubeVersion)
		server, err := apiserver.New(kubeVersion, c.Assumed)
		cluster := &Cluster{
			KubeVersion: kubeVersion, Server: server, Live: newStore(live), Snapshot: live.header(), Catalog: c.Catalog,
			schemaFiles: schemas, liveFiles: live, assumed: c.Assumed,
			emptyPaths: slices.DeleteFunc(slices.Clone(settings.Cluster), func(path string) bool { return !hasNoObject(path) }),
			kinds:      new(parallel.Memo[kschema.GroupVersionKind, *apiserver.Kind]),
			derived:    new(parallel.Memo[derivedKey, reflect.Value]),
		}
		return cluster, err
	})
}
