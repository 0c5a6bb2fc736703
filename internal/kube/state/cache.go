package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// Cache gives apps one Cluster for as long as their settings describe the same one, whatever else differs.
type Cache struct {
	Assumed apiserver.Assumptions

	files    parallel.Memo[filesKey, *schema.Files]
	clusters parallel.Memo[clusterKey, *Cluster]
}

type filesKey struct {
	setting, paths string
	maxSize        int64
}

type clusterKey struct {
	schemas, held *schema.Files
	kubeVersion   string
}

// Open returns the cluster that the settings describe.
func (c *Cache) Open(settings config.Config) (*Cluster, error) {
	schemas, schemasErr := c.openFiles("schemas", settings.Schemas, settings.SizeLimit())
	held, heldErr := c.openFiles("cluster", settings.Cluster, settings.SizeLimit())
	if err := cmp.Or(schemasErr, heldErr); err != nil {
		return nil, err
	}
	return c.clusters.Get(clusterKey{schemas, held, settings.KubeVersion}, func() (*Cluster, error) {
		kubeVersion := cmp.Or(settings.KubeVersion, schemas.KubeVersion, held.KubeVersion)
		apiServer, err := apiserver.New(kubeVersion, c.Assumed)
		emptyFiles := slices.DeleteFunc(slices.Clone(settings.Cluster), func(path string) bool { return !holdsNoObject(path) })
		return &Cluster{KubeVersion: kubeVersion, Server: apiServer, schemas: schemas, Held: &Held{files: held, emptyFiles: emptyFiles}}, err
	})
}

func (c *Cache) openFiles(setting string, paths []string, maxSize int64) (*schema.Files, error) {
	return c.files.Get(filesKey{setting, strings.Join(paths, "\x00"), maxSize}, func() (*schema.Files, error) {
		return schema.OpenFiles(setting, paths, maxSize)
	})
}
