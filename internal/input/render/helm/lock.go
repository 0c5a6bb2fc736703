package helm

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

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

// A chart lists its dependencies in one of listFiles, and may pin them in one of lockFiles. The second of each is Helm 2's.
var (
	listFiles = []string{paths.ChartFile, "requirements.yaml"}
	lockFiles = []string{"Chart.lock", "requirements.lock"}
)

// Dependency has Helm's fields in Helm's order, since a lock's digest is that of their JSON.
type Dependency struct {
	Name         string   `json:"name"`
	Version      string   `json:"version,omitempty"`
	Repository   string   `json:"repository"`
	Condition    string   `json:"condition,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Enabled      bool     `json:"enabled,omitempty"`
	ImportValues []any    `json:"import-values,omitempty"`
	Alias        string   `json:"alias,omitempty"`
}

func (d Dependency) isLocal() bool { return strings.HasPrefix(d.Repository, "file://") }

// namesRepository reports whether the repository is a name from "helm repo add", and not a URL.
func (d Dependency) namesRepository() bool {
	return strings.HasPrefix(d.Repository, "@") || strings.HasPrefix(d.Repository, "alias:")
}

func (d Dependency) needsPlugin() bool {
	scheme, _, hasScheme := strings.Cut(d.Repository, "://")
	return hasScheme && !slices.Contains([]string{"http", "https", "oci", "file"}, scheme)
}

// dependencyFile is a Chart.yaml, a requirements.yaml, or the lock of one.
type dependencyFile struct {
	// path is empty if there is no such file.
	path         string
	APIVersion   string       `json:"apiVersion"`
	Version      string       `json:"version"`
	Dependencies []Dependency `json:"dependencies"`
	Digest       string       `json:"digest"`
}

// readDependencies reads the files in turn. As in Helm, a field of a later one wins.
func (c Chart) readDependencies(names ...string) (dependencyFile, error) {
	var file dependencyFile
	for _, name := range names {
		source, err := c.Root.Read(filepath.Join(c.Dir, name), c.MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return file, err
		}
		if err := yaml.Unmarshal(source.Data, &file); err != nil {
			return file, paths.Errorf(source.Name, "%s", redact.Parser(err))
		}
		file.path = source.Name
	}
	return file, nil
}

// checkNames refuses names and versions that Helm would turn into a path outside the charts folder.
func (f dependencyFile) checkNames() error {
	for _, d := range f.Dependencies {
		if strings.Contains(d.Name, "..") || strings.ContainsAny(d.Version, `/\`) {
			return paths.Errorf(f.path, "the name or version of the dependency %.60q leads outside the charts folder", d.Name)
		}
	}
	return nil
}

// pinnedDependencies returns what "helm dependency build" would fetch: the lock if there is one.
func (c Chart) pinnedDependencies() (dependencyFile, error) {
	listed, err := c.readDependencies(listFiles...)
	if err != nil {
		return listed, err
	}
	lock, err := c.readDependencies(lockFiles...)
	switch {
	case err != nil:
		return lock, err
	case lock.path == "":
		return listed, listed.checkNames()
	case !lock.locks(listed):
		return lock, paths.Errorf(lock.path, "this lock is out of sync with %s; run helm dependency update", filepath.Base(listed.path))
	}
	return lock, lock.checkNames()
}

// locks reports whether this lock was made from the listed dependencies.
func (f dependencyFile) locks(listed dependencyFile) bool {
	// Helm 2 had another digest, and that of a named repository is made from a URL that only Helm knows.
	if listed.APIVersion != "v2" || slices.ContainsFunc(listed.Dependencies, Dependency.namesRepository) {
		return slices.EqualFunc(listed.Dependencies, f.Dependencies, Dependency.mayBeLockedAs)
	}
	text, err := json.Marshal([][]Dependency{listed.Dependencies, f.Dependencies})
	return err == nil && f.Digest == fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

func (d Dependency) mayBeLockedAs(locked Dependency) bool {
	isExact := strings.Count(d.Version, ".") == 2 && strings.Trim(d.Version, "0123456789.") == ""
	versionFits := !isExact || strings.Contains(locked.Version, d.Version)
	repositoryFits := d.namesRepository() || d.Repository == locked.Repository
	return d.Name == locked.Name && versionFits && repositoryFits
}
