package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// plainlyLacksDependencies saves a run of Helm where charts/ has too few entries to be complete.
func plainlyLacksDependencies(chart string, options Options) bool {
	stated, err := readDependencyFiles(chart, options, chartFile, "requirements.yaml")
	names := map[string]bool{}
	for _, d := range stated.Dependencies {
		names[d.Name] = true
	}
	var subcharts []os.DirEntry
	if dir := filepath.Join(chart, "charts"); isDir(dir) {
		subcharts, _ = os.ReadDir(dir)
	}
	return err == nil && len(subcharts) < len(names)
}

// dependencyDownloads returns what fetches the chart's dependencies, or nil if Helm is to do that by itself.
func (o Options) dependencyDownloads(chart string) Downloads {
	if o.Downloads != nil || o.Dependencies == nil {
		return o.Downloads
	}
	stated, err := readDependencyFiles(chart, o, chartFile, "requirements.yaml")
	needsPlugin := func(d dependency) bool {
		scheme, _, hasScheme := strings.Cut(d.Repository, "://")
		return hasScheme && !slices.Contains([]string{"http", "https", "oci", "file"}, scheme)
	}
	if err != nil || slices.ContainsFunc(stated.Dependencies, needsPlugin) {
		return nil
	}
	return o.Dependencies
}

// runWithDownloads does what "helm dependency build" does, in a copy of the chart and with no network of its own.
func runWithDownloads(ctx context.Context, template helmCall, options Options, downloads Downloads) (Result, error) {
	pinned, err := pinnedDependencies(template.dir, options)
	if err != nil {
		return Result{}, err
	}
	scratch, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	archives, err := packLocalDependencies(ctx, template.dir, pinned, scratch, options.Root)
	if err != nil {
		return Result{}, err
	}
	for _, d := range pinned.Dependencies {
		switch {
		case d.Repository == "" && !isDir(filepath.Join(template.dir, "charts", d.Name)):
			return Result{}, inputError(pinned.path, "the dependency %q has no repository, and no folder under charts", d.Name)
		case d.Repository == "" || strings.HasPrefix(d.Repository, "file://"):
			continue
		}
		archive, err := downloadChart(ctx, downloads, pinned.path, d)
		if err != nil {
			return Result{}, err
		}
		// The aliases of one chart share its archive.
		if !slices.Contains(archives, archive) {
			archives = append(archives, archive)
		}
	}
	chart := filepath.Join(scratch, "chart")
	if err := copyTree(ctx, template.dir, chart); err != nil {
		return Result{}, err
	}
	if err := replaceArchives(filepath.Join(chart, "charts"), archives); err != nil {
		return Result{}, err
	}
	template.dir = chart
	return runTemplate(ctx, template, options)
}

// packLocalDependencies has Helm pack the file:// dependencies for a chart that has no others.
// A plain copy would not apply their .helmignore, or check their versions.
func packLocalDependencies(ctx context.Context, chart string, pinned dependencyFile, scratch string, root Root) ([]string, error) {
	resolved, err := realPath(chart)
	if err != nil {
		return nil, err
	}
	var locals []dependency
	for _, d := range pinned.Dependencies {
		if path, ok := strings.CutPrefix(d.Repository, "file://"); ok {
			dir := from(resolved, path)
			if err := checkLocalDependency(chart, dir, root); err != nil {
				return nil, err
			}
			locals = append(locals, dependency{Name: d.Name, Version: d.Version, Repository: "file://" + filepath.Clean(dir), Alias: fmt.Sprint("alias", len(locals))})
		}
	}
	if len(locals) == 0 {
		return nil, nil
	}
	list, err := yaml.Marshal(locals)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(scratch, "locals")
	if err := writeFile(filepath.Join(dir, chartFile), strings.NewReader("apiVersion: v2\nname: locals\nversion: 1.0.0\ndependencies:\n"+string(list))); err != nil {
		return nil, err
	}
	build := helmCall{
		dir: dir, args: []string{"dependency", "build", "--skip-refresh"}, limit: manifest.DefaultMaxSize,
		env: []string{"HELM_REPOSITORY_CONFIG=" + filepath.Join(scratch, "none.yaml"), "HELM_CACHE_HOME=" + scratch, "HELM_REPOSITORY_CACHE=" + scratch},
	}
	_, err = build.run(ctx)
	if failure, ok := errors.AsType[*helmFailure](err); ok {
		return nil, inputError(pinned.path, "helm dependency build: %s", failure)
	}
	if err != nil {
		return nil, err
	}
	return archivesIn(filepath.Join(dir, "charts"))
}

// replaceArchives drops the packed subcharts that were there, as Helm does.
func replaceArchives(dir string, archives []string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	outdated, err := archivesIn(dir)
	for _, archive := range outdated {
		err = errors.Join(err, os.Remove(archive))
	}
	for i, archive := range archives {
		err = errors.Join(err, copyFile(archive, filepath.Join(dir, fmt.Sprintf("dependency-%d.tgz", i+1))))
	}
	return err
}

func archivesIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var archives []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".tgz" && !entry.IsDir() {
			archives = append(archives, filepath.Join(dir, entry.Name()))
		}
	}
	return archives, err
}
