package helm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/helm/linked"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// hasTooFewSubcharts saves a run of Helm where charts/ has fewer entries than the chart has dependencies.
func (c Chart) hasTooFewSubcharts() bool {
	hasTooFew, _ := renderer.Once(c.Cache, cache.DigestOf("subcharts", c.Dir, string(c.Root)), func() (bool, error) {
		listed, err := c.readDependencies(listFiles...)
		names := map[string]bool{}
		for _, d := range listed.Dependencies {
			names[d.Name] = true
		}
		return err == nil && len(subchartsOf(c.Dir)) < len(names), nil
	})
	return hasTooFew
}

// subchartsOf lists a chart's charts/ folder. It does not open a pipe of that name.
func subchartsOf(chart string) []os.DirEntry {
	dir := filepath.Join(chart, "charts")
	if !paths.IsDir(dir) {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	return entries
}

// readFiles returns the chart's files, with or without the dependencies that it lists.
func (c Chart) readFiles(ctx context.Context, addsDependencies bool) (files, error) {
	own, err := readFolder(ctx, c.Dir, c.Root)
	if err != nil || !addsDependencies {
		return own, err
	}
	listed, _ := c.readDependencies(listFiles...) // Either way reports the error.
	needsPlugin := c.Downloads == nil && slices.ContainsFunc(listed.Dependencies, Dependency.needsPlugin)
	if c.Charts() != nil && !needsPlugin {
		return c.addDependencies(ctx, own)
	}
	return renderer.Once(c.Cache, cache.DigestOf("dependency build", c.Dir), func() (files, error) { return c.buildDependencies(ctx) })
}

// Download returns the archive of a chart that the file listedIn names.
func Download(ctx context.Context, downloads renderer.Downloads, listedIn string, d Dependency) (string, error) {
	repository := d.Repository
	if alias, ok := strings.CutPrefix(repository, "alias:"); ok {
		repository = "@" + alias
	}
	if !renderer.IsURL(repository) && !strings.HasPrefix(repository, "oci://") && !d.namesRepository() {
		return "", paths.Errorf(listedIn, "the repository of the chart %q is not an https:// or oci:// URL; no Helm plugin is run", d.Name)
	}
	archive, err := downloads.Chart(ctx, repository, d.Name, d.Version)
	if err != nil {
		what := "the chart " + d.Name + " " + d.Version + " from the chart repository " + repository
		return "", fmt.Errorf("%s: %w", listedIn, renderer.DownloadError(what, err))
	}
	return archive, nil
}

// addDependencies does what "helm dependency build" does, but through downloads. Like Helm, it drops the archives that were there.
func (c Chart) addDependencies(ctx context.Context, own files) (files, error) {
	pinned, err := c.pinnedDependencies()
	if err != nil {
		return nil, err
	}
	ignored, err := ignoredBy(c.Dir, c.Root)
	if err != nil {
		return nil, err
	}
	all := own.withoutPackedSubcharts()
	added := map[cache.Digest]bool{}
	for _, d := range pinned.Dependencies {
		subchart, err := c.readDependency(ctx, pinned.path, d)
		if err != nil {
			return nil, err
		}
		// Helm saves an archive, which .helmignore may then hide from it. The aliases of one chart share its archive.
		archive := "charts/" + d.Name + "-" + d.Version + ".tgz"
		digest := subchart.digest()
		if added[digest] || ignored.Ignore(archive, fileKind{}) || ignored.Ignore("charts", fileKind{isDir: true}) {
			continue
		}
		added[digest] = true
		for _, file := range subchart {
			all = append(all, linked.File{Name: fmt.Sprintf("charts/dependency-%d%s", len(added), file.Name), Data: file.Data})
		}
	}
	return all, nil
}

// readDependency returns files whose names go on from that of the subchart: ".tgz", or a slash and a path.
func (c Chart) readDependency(ctx context.Context, listedIn string, d Dependency) (files, error) {
	switch {
	case d.isLocal():
		return c.readLocalDependency(ctx, listedIn, d)
	case d.Repository == "" && paths.IsDir(filepath.Join(c.Dir, "charts", d.Name)):
		return nil, nil
	case d.Repository == "":
		return nil, paths.Errorf(listedIn, "the dependency %q has no repository, and no folder under charts", d.Name)
	case d.Version == "":
		return nil, paths.Errorf(listedIn, "the dependency %q has no version, which helm dependency build refuses", d.Name)
	}
	archive, err := Download(ctx, c.Charts(), listedIn, d)
	if err != nil {
		return nil, err
	}
	source, err := manifest.ReadFile(archive, maxUnpacked)
	return files{{Name: ".tgz", Data: source.Data}}, err
}

func (c Chart) readLocalDependency(ctx context.Context, listedIn string, d Dependency) (files, error) {
	dir, err := c.localFolder(d)
	if err != nil {
		return nil, err
	}
	local, err := Chart{Dir: paths.Display(dir), Env: c.Env}.readDependencies(paths.ChartFile)
	if err != nil {
		return nil, err
	}
	if !chartutil.IsCompatibleRange(d.Version, local.Version) {
		const reason = "the dependency %q has the version %.60q, which does not satisfy %.60q"
		return nil, paths.Errorf(listedIn, reason, d.Name, local.Version, d.Version)
	}
	all, err := readFolder(ctx, paths.Display(dir), c.Root)
	for i := range all {
		all[i].Name = "/" + all[i].Name
	}
	return all, err
}

// localFolder returns the folder of a file:// dependency, which must be a chart inside the root.
func (c Chart) localFolder(d Dependency) (string, error) {
	chart, err := paths.Real(c.Dir)
	if err != nil {
		return "", err
	}
	dir := paths.From(chart, strings.TrimPrefix(d.Repository, "file://"))
	return dir, c.checkLocalChart(dir)
}

func (c Chart) checkLocalChart(dir string) error {
	if err := c.Root.CheckTree(paths.Display(dir)); err != nil {
		return err
	}
	if !paths.IsFile(filepath.Join(dir, paths.ChartFile)) {
		return paths.Errorf(c.Dir, "the dependency at %q is not a chart", paths.Display(dir))
	}
	return nil
}
