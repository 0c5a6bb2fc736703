package render

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// dependency has Helm's fields in Helm's order, since a lock's digest is that of their JSON.
type dependency struct {
	Name         string   `json:"name"`
	Version      string   `json:"version,omitempty"`
	Repository   string   `json:"repository"`
	Condition    string   `json:"condition,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Enabled      bool     `json:"enabled,omitempty"`
	ImportValues []any    `json:"import-values,omitempty"`
	Alias        string   `json:"alias,omitempty"`
}

// dependencyFile is a Chart.yaml, a requirements.yaml, or the lock of one.
type dependencyFile struct {
	// path is empty if there is no such file.
	path         string
	APIVersion   string       `json:"apiVersion"`
	Dependencies []dependency `json:"dependencies"`
	Digest       string       `json:"digest"`
}

// readDependencyFiles reads the files in turn. As in Helm, what a later one states wins.
func readDependencyFiles(chart string, options Options, names ...string) (dependencyFile, error) {
	var file dependencyFile
	for _, name := range names {
		source, err := readRegular(filepath.Join(chart, name), options.MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return file, err
		}
		if err := yaml.Unmarshal(source.Data, &file); err != nil {
			return file, inputError(source.Name, "%s", redactParser(err))
		}
		file.path = source.Name
	}
	return file, nil
}

// confine refuses names and versions that Helm would turn into a path outside the charts folder.
func (f dependencyFile) confine() error {
	for _, d := range f.Dependencies {
		if strings.Contains(d.Name, "..") || strings.ContainsAny(d.Version, `/\`) {
			return inputError(f.path, "the name or version of the dependency %.60q leads outside the charts folder", d.Name)
		}
	}
	return nil
}

// pinnedDependencies returns what "helm dependency build" would fetch: the lock if there is one.
func pinnedDependencies(chart string, options Options) (dependencyFile, error) {
	stated, err := readDependencyFiles(chart, options, chartFile, "requirements.yaml")
	if err != nil {
		return stated, err
	}
	lock, err := readDependencyFiles(chart, options, "Chart.lock", "requirements.lock")
	switch {
	case err != nil:
		return lock, err
	case lock.path == "":
		return stated, stated.confine()
	case !lock.locks(stated):
		return lock, inputError(lock.path, "this lock is out of sync with %s; run helm dependency update", filepath.Base(stated.path))
	}
	return lock, lock.confine()
}

func (f dependencyFile) locks(stated dependencyFile) bool {
	isAlias := func(d dependency) bool {
		return strings.HasPrefix(d.Repository, "@") || strings.HasPrefix(d.Repository, "alias:")
	}
	// Helm 2 had another digest, and that of an alias is made from a URL that only Helm knows.
	if stated.APIVersion != "v2" || slices.ContainsFunc(stated.Dependencies, isAlias) {
		return slices.EqualFunc(stated.Dependencies, f.Dependencies, func(a, b dependency) bool {
			isExact := strings.Count(a.Version, ".") == 2 && strings.Trim(a.Version, "0123456789.") == ""
			return a.Name == b.Name && (isAlias(a) || a.Repository == b.Repository) && (!isExact || strings.Contains(b.Version, a.Version))
		})
	}
	text, err := json.Marshal([][]dependency{stated.Dependencies, f.Dependencies})
	return err == nil && f.Digest == fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}
