package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/program"
)

const offlineHelp = "use the cache and download nothing"

// defineHelmFlag declares --helm. No config chooses a program, since a pull request could change that.
func defineHelmFlag(flags *pflag.FlagSet, setup *renderer.Helm) {
	flags.Func("helm", "render charts with this `PROGRAM`, and not with the linked Helm", func(name string) (err error) {
		if err := program.Find(name); err != nil {
			return fmt.Errorf("it cannot be run: %w", err)
		}
		// The program runs in another folder.
		if strings.ContainsAny(name, `/\`) {
			name, err = filepath.Abs(name)
		}
		setup.Program = name
		return err
	})
}

func openCache(dir string, settings config.Config) *cache.Cache {
	return cache.New(dir, cmp.Or(settings.Repository.CacheSize, cache.DefaultSize))
}

// openResults keeps renders and verdicts in memory alone if the cache is turned off.
func openResults(disk *cache.Cache, settings config.Config) *cache.Results {
	if settings.Repository.Cache == config.Off {
		disk = nil
	}
	return &cache.Results{Disk: disk, Version: buildIdentity()}
}

// connect gives the options of a command outside plan their downloads. Close the cache once it has rendered.
func (r *renderFlags) connect(options *render.Options, settings config.Config) *cache.Cache {
	dir := cache.UserDir()
	if settings.Repository.Cache == config.Off && !r.isOffline {
		dir = ""
	}
	disk := openCache(dir, settings)
	options.Dependencies = fetch.OpenWithoutCheckout(fetch.Options{Cache: disk, MaxSize: settings.SizeLimit(), Offline: r.isOffline})
	// kustomize and Helm must then fetch nothing by themselves either.
	if r.isOffline {
		options.Downloads = options.Dependencies
	}
	return disk
}
