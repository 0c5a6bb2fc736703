package cluster

import (
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/parallel"
	"github.com/preadmit/preadmit/internal/schema"
	"github.com/preadmit/preadmit/internal/server"
)

// Cache gives apps one Cluster for as long as their settings describe the same one, whatever else differs.
type Cache struct {
	Assumed server.Assumptions

	files    parallel.Memo[filesKey, *schema.Files]
	clusters parallel.Memo[clusterKey, *Cluster]
}

type filesKey struct {
	paths   string
	maxSize int64
}

type clusterKey struct {
	filesKey
	kubeVersion string
}

// Open returns the cluster that the settings describe.
func (c *Cache) Open(settings config.Config) (*Cluster, error) {
	key := clusterKey{filesKey{strings.Join(settings.Schemas, "\x00"), settings.SizeLimit()}, settings.KubeVersion}
	return c.clusters.Get(key, func() (*Cluster, error) {
		files, err := c.files.Get(key.filesKey, func() (*schema.Files, error) { return schema.OpenFiles(settings.Schemas, key.maxSize) })
		if err != nil {
			return nil, err
		}
		return newCluster(settings.KubeVersion, files, c.Assumed)
	})
}
