package helm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// hasTooFewSubcharts saves a run of Helm where charts/ has fewer entries than the chart has dependencies.
func (c Chart) hasTooFewSubcharts() bool {
	listed, err := c.readDependencies(listFiles...)
	names := map[string]bool{}
	for _, d := range listed.Dependencies {
		names[d.Name] = true
	}
	return err == nil && len(subchartsOf(c.Dir)) < len(names)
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

// dependencyDownloads returns what fetches the chart's dependencies, or nil if Helm is to do that by itself.
func (c Chart) dependencyDownloads() renderer.Downloads {
	if c.Downloads != nil || c.Dependencies == nil {
		return c.Downloads
	}
	listed, err := c.readDependencies(listFiles...)
	if err != nil || slices.ContainsFunc(listed.Dependencies, Dependency.needsPlugin) {
		return nil
	}
	return c.Dependencies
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

// addDependencies does what "helm dependency build" does, but through downloads. It returns a copy of the chart in scratch.
func (c Chart) addDependencies(ctx context.Context, scratch string, downloads renderer.Downloads) (string, error) {
	pinned, err := c.pinnedDependencies()
	if err != nil {
		return "", err
	}
	archives, err := c.packLocalDependencies(ctx, pinned, scratch)
	if err != nil {
		return "", err
	}
	for _, d := range pinned.Dependencies {
		if d.Repository == "" && !paths.IsDir(filepath.Join(c.Dir, "charts", d.Name)) {
			return "", paths.Errorf(pinned.path, "the dependency %q has no repository, and no folder under charts", d.Name)
		}
		if d.Repository == "" || d.isLocal() {
			continue
		}
		archive, err := Download(ctx, downloads, pinned.path, d)
		if err != nil {
			return "", err
		}
		// The aliases of one chart share its archive.
		if !slices.Contains(archives, archive) {
			archives = append(archives, archive)
		}
	}
	chart := filepath.Join(scratch, "chart")
	if err := Copy(ctx, c.Dir, chart); err != nil {
		return "", err
	}
	return chart, replaceArchives(chart, archives)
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

// packLocalDependencies has Helm pack the file:// dependencies, as those of a made-up chart that has no others.
// A plain copy would not apply their .helmignore, or check their versions.
func (c Chart) packLocalDependencies(ctx context.Context, pinned dependencyFile, scratch string) ([]string, error) {
	var locals []Dependency
	for _, d := range pinned.Dependencies {
		if !d.isLocal() {
			continue
		}
		dir, err := c.localFolder(d)
		if err != nil {
			return nil, err
		}
		alias := fmt.Sprint("alias", len(locals))
		locals = append(locals, Dependency{Name: d.Name, Version: d.Version, Repository: "file://" + filepath.Clean(dir), Alias: alias})
	}
	if len(locals) == 0 {
		return nil, nil
	}
	list, err := yaml.Marshal(locals)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(scratch, "locals")
	metadata := "apiVersion: v2\nname: locals\nversion: 1.0.0\ndependencies:\n" + string(list)
	if err := writeFile(filepath.Join(dir, paths.ChartFile), strings.NewReader(metadata)); err != nil {
		return nil, err
	}
	err = dependencyBuild(ctx, dir, scratch, false)
	if failed, ok := errors.AsType[*failure](err); ok {
		return nil, paths.Errorf(pinned.path, "helm dependency build: %s", failed)
	}
	return packedSubcharts(dir), err
}

// replaceArchives makes archives the chart's packed subcharts. Like Helm, it drops those that were there.
func replaceArchives(chart string, archives []string) (err error) {
	for _, outdated := range packedSubcharts(chart) {
		err = errors.Join(err, os.Remove(outdated))
	}
	for i, archive := range archives {
		err = errors.Join(err, copyFile(archive, filepath.Join(chart, "charts", fmt.Sprintf("dependency-%d.tgz", i+1))))
	}
	return err
}

func packedSubcharts(chart string) []string {
	var archives []string
	for _, entry := range subchartsOf(chart) {
		if filepath.Ext(entry.Name()) == ".tgz" && !entry.IsDir() {
			archives = append(archives, filepath.Join(chart, "charts", entry.Name()))
		}
	}
	return archives
}
