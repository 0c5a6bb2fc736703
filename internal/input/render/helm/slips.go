package helm

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// slips returns the keys that are stated twice in the value files, and in the chart's own. Their files are absolute paths.
func (c Chart) slips(ctx context.Context, r request) (slips []deploy.Slip) {
	dir, _ := paths.Real(c.Dir) // It has been rendered.
	files := []string{filepath.Join(dir, paths.ChartFile), filepath.Join(dir, "values.yaml")}
	for i, file := range r.valueFiles {
		if r.Values[i].Key == "" && file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, file := range files {
		// Many apps share one file.
		found, _ := renderer.Once(c.Cache, cache.DigestOf("slips", file, string(c.Root)), func() ([]deploy.Slip, error) {
			return c.replacedKeysIn(ctx, file)
		})
		for _, slip := range found {
			slip.Position.File = file
			slips = append(slips, slip)
		}
	}
	return slips
}

func (c Chart) replacedKeysIn(ctx context.Context, file string) ([]deploy.Slip, error) {
	source, err := c.Root.Read(file, c.MaxSize)
	if err != nil {
		return nil, err
	}
	// A short file is parsed sooner than it is looked up.
	const longestUncached = 4 << 10
	if len(source.Data) <= longestUncached {
		return deploy.ReplacedKeysIn(source), nil
	}
	return renderer.Cached(ctx, c.Env, cache.DigestOf("replaced keys", string(source.Data)), func(*renderer.Trail) ([]deploy.Slip, error) {
		return deploy.ReplacedKeysIn(manifest.Source{Data: source.Data}), nil
	})
}
