package helm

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

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

const repositoriesFile = "repositories.yaml"

// buildDependencies has the helm program fetch the dependencies, with its plugins and the user's logins.
// It works on a copy, and leaves the user's checkout and Helm settings as they are.
func (c Chart) buildDependencies(ctx context.Context) (files, error) {
	scratch, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	repositories, err := c.dependencyRepositories()
	if err != nil {
		return nil, err
	}
	chart, err := c.copyWithLocalDependencies(ctx, repositories, filepath.Join(scratch, "tree"))
	if err != nil {
		return nil, err
	}
	if err := c.writeRepositories(ctx, filepath.Join(scratch, repositoriesFile), repositories); err != nil {
		return nil, err
	}
	if err := dependencyBuild(ctx, c.Helm.Program, chart, scratch); err != nil {
		// The error is not wrapped, so that it does not count as the chart's: a download can fail for many reasons.
		return nil, fmt.Errorf("%s: helm dependency build: %s", c.Dir, err.Error())
	}
	return readFolder(ctx, chart, "")
}

// copyWithLocalDependencies copies each folder to its full path below top, so that "file://../library" still leads to the library.
func (c Chart) copyWithLocalDependencies(ctx context.Context, repositories []string, top string) (chartCopy string, err error) {
	chart, err := paths.Real(c.Dir)
	if err != nil {
		return "", err
	}
	copyOf := func(dir string) string { return filepath.Join(top, dir[len(filepath.VolumeName(dir)):]) }
	dirs := []string{chart}
	for _, repository := range repositories {
		local, isLocal := strings.CutPrefix(repository, "file://")
		if !isLocal {
			continue
		}
		dir := paths.From(chart, local)
		// Too many ".." stop at the top of the disk, but would lead out of the copy.
		if !filepath.IsAbs(local) && filepath.Join(copyOf(chart), local) != copyOf(dir) {
			return "", paths.Outside(redact.Line(local))
		}
		dirs = append(dirs, dir)
	}
	for _, dir := range dirs {
		if err := c.checkLocalChart(dir); err != nil {
			return "", err
		}
		if err := Copy(ctx, dir, copyOf(filepath.Clean(dir))); err != nil {
			return "", err
		}
	}
	return copyOf(chart), nil
}

// dependencyRepositories reads the lock files too, since those are what Helm follows.
func (c Chart) dependencyRepositories() ([]string, error) {
	var repositories []string
	for _, name := range slices.Concat(listFiles, lockFiles) {
		file, err := c.readDependencies(name)
		if err == nil && c.Root != "" {
			err = file.checkNames()
		}
		if err != nil {
			return nil, err
		}
		for _, d := range file.Dependencies {
			repositories = append(repositories, d.Repository)
		}
	}
	slices.Sort(repositories)
	return slices.Compact(repositories), nil
}

// repositoryList is Helm's repositories.yaml.
type repositoryList struct {
	Repositories []repositoryEntry `json:"repositories"`
}

// repositoryEntry has a name, a url and perhaps credentials.
type repositoryEntry map[string]json.RawMessage

// matches reports whether a dependency's repository is this one, by name or by URL.
func (e repositoryEntry) matches(repository string) bool {
	var name, url string
	if json.Unmarshal(e["name"], &name) != nil || json.Unmarshal(e["url"], &url) != nil {
		return false
	}
	return slices.Contains([]string{"@" + name, "alias:" + name, strings.TrimSuffix(url, "/")}, strings.TrimSuffix(repository, "/"))
}

// writeRepositories lists the wanted repositories, since Helm follows a Chart.lock only to those that were added.
// Those that the user has added keep their credentials.
func (c Chart) writeRepositories(ctx context.Context, path string, wanted []string) error {
	added, err := c.userRepositories(ctx)
	if err != nil {
		return err
	}
	var list repositoryList
	for i, repository := range wanted {
		found := slices.IndexFunc(added, func(entry repositoryEntry) bool { return entry.matches(repository) })
		switch {
		case found >= 0:
			list.Repositories = append(list.Repositories, added[found])
		case strings.HasPrefix(repository, "https://") || strings.HasPrefix(repository, "http://"):
			url, _ := json.Marshal(repository)
			list.Repositories = append(list.Repositories, repositoryEntry{"name": fmt.Appendf(nil, `"dependency-%d"`, i), "url": url})
		}
	}
	data, err := yaml.Marshal(list)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (c Chart) userRepositories(ctx context.Context) ([]repositoryEntry, error) {
	output, err := Run(ctx, c.Helm.Program, manifest.DefaultMaxSize, "env", "HELM_REPOSITORY_CONFIG")
	if err != nil {
		return nil, fmt.Errorf("helm env: %s", err.Error())
	}
	path := strings.TrimSpace(string(output))
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list repositoryList
	if err == nil && yaml.Unmarshal(data, &list) != nil {
		err = fmt.Errorf("%s is not a list of Helm repositories", path)
	}
	return list.Repositories, err
}
