package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/kube/state"
)

// addCatalog gives a pipeline the catalog of the settings. Only check and plan call it, so nothing else downloads one.
func addCatalog(ctx context.Context, p *pipeline.Pipeline, settings config.Config, disk *cache.Cache, isOffline bool) error {
	var open state.OpenCatalog
	switch location := cmp.Or(settings.Repository.Catalog, config.DefaultCatalog); {
	case location == config.NoCatalog:
		return nil
	case settings.Repository.CatalogFolder() != "":
		// No link leads out of a root, and the folder may be part of a pull request.
		root, err := os.OpenRoot(location)
		if err != nil {
			return fmt.Errorf("catalog: it takes a Git URL, a folder or %s: %w", config.NoCatalog, err)
		}
		open = func() (fs.FS, string, error) { return root.FS(), "", nil }
	default:
		remote, err := fetch.NewCatalog(location, disk, isOffline)
		if err != nil {
			return fmt.Errorf("catalog: %w", err)
		}
		open = func() (fs.FS, string, error) { return remote.Open(ctx) }
	}
	p.Clusters.Catalog = state.NewCatalog(open, p.Clusters.Assumed)
	return nil
}
