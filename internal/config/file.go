package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	// DefaultFile is read where no other is named.
	DefaultFile = ".preadmit.yaml"
	// SnapshotFile marks a folder as a snapshot, and contains its header.
	SnapshotFile = "preadmit-snapshot.yaml"
	// APIVersion and Kind mark the typed form of the config.
	APIVersion = "preadmit.dev/v1"
	Kind       = "Preadmit"

	maxFileSize = 1 << 20
)

// Load reads a config file. Its relative paths start at the file's folder.
func Load(path string) (Config, error) {
	source, err := manifest.ReadFile(path, maxFileSize)
	if _, isTooLarge := errors.AsType[*manifest.InputError](err); isTooLarge {
		return Config{}, &manifest.SetupError{Position: finding.Position{File: path}, Reason: "a config file may hold at most 1 MiB"}
	} else if err != nil {
		return Config{}, err
	}
	object, err := manifest.ReadMap(source)
	if err != nil {
		return Config{}, manifest.InSetup(err)
	}
	c, err := FromObject(object, nil)
	c.StartPathsAt(filepath.Dir(path))
	return c, err
}

// LoadIfPresent is [Load], with an empty Config for a file that does not exist.
func LoadIfPresent(path string) (Config, error) {
	// Nobody named this file, so it must not be a pipe that never ends.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Config{}, &manifest.SetupError{Position: finding.Position{File: path}, Reason: "it is not a regular file"}
	}
	c, err := Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	return c, err
}

// FromObject reads the config at path within object: a Preadmit with keys under spec,
// a ConfigMap with keys under data, or the bare keys.
func FromObject(object *manifest.Object, path manifest.Path) (Config, error) {
	r := &reader{object: object}
	keys, culprit, err := findKeys(object.At(path))
	r.fail(culprit, err)
	var environments []Environment
	var plugins map[string]Plugin
	c := r.settings(keys, map[string]func(manifest.Field){
		environmentsKey: func(f manifest.Field) { environments = r.environments(f) },
		pluginsKey:      func(f manifest.Field) { plugins = r.plugins(f) },
	})
	if r.err != nil {
		return Config{}, r.err
	}
	c.Repository.Environments, c.Repository.Plugins = environments, plugins
	return c, nil
}

func findKeys(root manifest.Field) (keys, culprit manifest.Field, err error) {
	apiVersion, kind := root.Get("apiVersion"), root.Get("kind")
	switch {
	case !apiVersion.Exists && !kind.Exists:
		keys = root
	case apiVersion.Text() == APIVersion && kind.Text() == Kind:
		keys = root.Get("spec")
	case apiVersion.Text() == "v1" && kind.Text() == "ConfigMap":
		keys = root.Get("data")
	default:
		return keys, kind, fmt.Errorf("it must be a %s %s or a v1 ConfigMap, not %q %q", APIVersion, Kind, apiVersion.Text(), kind.Text())
	}
	if keys.IsSet() && keys.Map() == nil {
		return keys, keys, errors.New("the settings must be a map of keys and values")
	}
	if !kind.Exists {
		return keys, culprit, nil
	}
	allowed := []string{"apiVersion", "kind", "metadata", keys.Key()}
	for _, entry := range root.Entries() {
		if !slices.Contains(allowed, entry.Key()) {
			hint := suggest.Hint(entry.Key(), allowed)
			return keys, entry, fmt.Errorf("unknown key %q: the settings of a %s stand under %s%s", entry.Key(), kind.Text(), keys.Key(), hint)
		}
	}
	return keys, culprit, nil
}
