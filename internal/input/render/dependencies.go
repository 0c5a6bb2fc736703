package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

func lacksDependencies(err error) bool {
	failure, ok := errors.AsType[*helmFailure](err)
	return ok && strings.Contains(failure.message, missingDependencies)
}

// runWithDependencies builds the dependencies in a copy of the chart and runs template there,
// which leaves the user's checkout and Helm settings as they are.
func runWithDependencies(ctx context.Context, template helmCall, options Options) (Result, error) {
	chart, err := realPath(template.dir)
	if err != nil {
		return Result{}, err
	}
	repositories, err := dependencyRepositories(template.dir, options)
	if err != nil {
		return Result{}, err
	}
	scratch, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	// The copies keep their whole paths, so that "file://../library" still leads to the library.
	copyOf := func(dir string) string { return filepath.Join(scratch, "tree", dir[len(filepath.VolumeName(dir)):]) }
	dirs := []string{chart}
	for _, repository := range repositories {
		if local, ok := strings.CutPrefix(repository, "file://"); ok {
			// Enough ".." would stop at the top of the disk here, but lead out of the copy.
			if !filepath.IsAbs(local) && filepath.Join(copyOf(chart), local) != copyOf(from(chart, local)) {
				return Result{}, outside(printable(local))
			}
			dirs = append(dirs, from(chart, local))
		}
	}
	for _, dir := range dirs {
		if err := checkLocalDependency(template.dir, dir, options.Root); err != nil {
			return Result{}, err
		}
		if err := copyTree(ctx, dir, copyOf(filepath.Clean(dir))); err != nil {
			return Result{}, err
		}
	}

	repositoryFile := filepath.Join(scratch, "repositories.yaml")
	if err := writeRepositoryFile(ctx, repositoryFile, repositories); err != nil {
		return Result{}, err
	}
	cache := filepath.Join(scratch, "cache")
	build := helmCall{
		dir: copyOf(chart), args: []string{"dependency", "build"}, limit: manifest.DefaultMaxSize,
		env: []string{"HELM_REPOSITORY_CONFIG=" + repositoryFile, "HELM_CACHE_HOME=" + cache, "HELM_REPOSITORY_CACHE=" + cache},
	}
	if _, err := build.run(ctx); err != nil {
		// Not wrapped, lest it count as the chart's fault: a download can fail for many reasons.
		return Result{}, fmt.Errorf("%s: helm dependency build: %s", template.dir, err.Error())
	}
	template.dir = build.dir
	return runTemplate(ctx, template, options)
}

func checkLocalDependency(chart, dir string, root Root) error {
	if err := root.CheckTree(displayPath(dir)); err != nil {
		return err
	}
	if !isRegular(filepath.Join(dir, chartFile)) {
		return inputError(chart, "the dependency at %q is not a chart", displayPath(dir))
	}
	return nil
}

// dependencyRepositories reads the lock files too, since those are what Helm follows.
func dependencyRepositories(chart string, options Options) ([]string, error) {
	var repositories []string
	for _, name := range []string{chartFile, "requirements.yaml", "Chart.lock", "requirements.lock"} {
		file, err := readDependencyFiles(chart, options, name)
		if err == nil && options.Root != "" {
			err = file.confine()
		}
		if err != nil {
			return nil, err
		}
		for _, dependency := range file.Dependencies {
			repositories = append(repositories, dependency.Repository)
		}
	}
	slices.Sort(repositories)
	return slices.Compact(repositories), nil
}

// repositoryFile is Helm's repositories.yaml. An entry has a name, a url and perhaps credentials.
type repositoryFile struct {
	Repositories []map[string]json.RawMessage `json:"repositories"`
}

// writeRepositoryFile lists the wanted repositories, since Helm follows a Chart.lock only to those
// it knows. Those that the user has added keep their credentials.
func writeRepositoryFile(ctx context.Context, path string, wanted []string) error {
	own, err := ownRepositories(ctx)
	if err != nil {
		return err
	}
	var file repositoryFile
	for i, repository := range wanted {
		known := slices.IndexFunc(own.Repositories, func(entry map[string]json.RawMessage) bool {
			var name, url string
			return json.Unmarshal(entry["name"], &name) == nil && json.Unmarshal(entry["url"], &url) == nil &&
				slices.Contains([]string{"@" + name, "alias:" + name, strings.TrimSuffix(url, "/")}, strings.TrimSuffix(repository, "/"))
		})
		switch {
		case known >= 0:
			file.Repositories = append(file.Repositories, own.Repositories[known])
		case strings.HasPrefix(repository, "https://") || strings.HasPrefix(repository, "http://"):
			url, _ := json.Marshal(repository)
			file.Repositories = append(file.Repositories, map[string]json.RawMessage{"name": fmt.Appendf(nil, `"dependency-%d"`, i), "url": url})
		}
	}
	data, err := yaml.Marshal(file)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func ownRepositories(ctx context.Context) (repositoryFile, error) {
	var file repositoryFile
	output, err := helmCall{args: []string{"env", "HELM_REPOSITORY_CONFIG"}, limit: manifest.DefaultMaxSize}.run(ctx)
	if err != nil {
		return file, fmt.Errorf("helm env: %s", err.Error())
	}
	path := strings.TrimSpace(string(output))
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err == nil && yaml.Unmarshal(data, &file) != nil {
		err = fmt.Errorf("%s is not a list of Helm repositories", path)
	}
	return file, err
}

// copyTree copies what Helm would see: symlinks are followed. The system ends a loop of them with an error.
func copyTree(ctx context.Context, source, target string) error {
	if ctx.Err() != nil {
		return stopped(ctx)
	}
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return copyFile(source, target)
	case !info.IsDir() || info.Name() == ".git":
		return nil
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(target, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyTree(ctx, filepath.Join(source, entry.Name()), filepath.Join(target, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	return writeFile(target, in)
}
