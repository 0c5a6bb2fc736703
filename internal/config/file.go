package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/suggest"
)

const (
	// DefaultFile is read where no other is named.
	DefaultFile = ".preadmit.yaml"
	// APIVersion and Kind mark the typed form of the config.
	APIVersion = "preadmit.dev/v1"
	Kind       = "Preadmit"

	maxFileSize = 1 << 20
)

// Load reads a config file. Its relative paths start at the file's folder.
func Load(path string) (Config, error) {
	source, err := manifest.ReadFile(path, maxFileSize)
	if tooLarge := (*manifest.InputError)(nil); errors.As(err, &tooLarge) {
		return Config{}, &manifest.SetupError{Position: manifest.Position{File: path}, Reason: "a config file may hold at most 1 MiB"}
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
	c, err := Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	return c, err
}

// FromObject reads the config at path within object: a Preadmit with keys under spec,
// a ConfigMap with keys under data, or the bare keys.
func FromObject(object *manifest.Object, path manifest.Path) (Config, error) {
	wrong := func(at manifest.Field, err error) (Config, error) {
		return Config{}, &manifest.SetupError{Position: object.Position(at.Path), Reason: "config: " + err.Error()}
	}
	keys, culprit, err := findKeys(object.At(path))
	if err != nil {
		return wrong(culprit, err)
	}
	var c Config
	for _, entry := range keys.Entries() {
		values, err := scalars(object, entry)
		if err == nil {
			err = c.Set(entry.Key(), values...)
		}
		if err != nil {
			return wrong(entry, err)
		}
	}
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
	known := []string{"apiVersion", "kind", "metadata", keys.Key()}
	for _, entry := range root.Entries() {
		if !slices.Contains(known, entry.Key()) {
			return keys, entry, fmt.Errorf("unknown key %q: the settings of a %s stand under %s%s", entry.Key(), kind.Text(), keys.Key(), suggest.Hint(entry.Key(), known))
		}
	}
	return keys, culprit, nil
}

// scalars returns values as they were typed, so that kubeVersion: 1.40 is not read as 1.4.
func scalars(object *manifest.Object, entry manifest.Field) ([]string, error) {
	fields := []manifest.Field{entry}
	if _, isList := entry.Value.([]any); isList {
		fields = entry.Items()
	}
	var values []string
	for _, field := range fields {
		switch value := field.Value.(type) {
		case nil:
		case string:
			values = append(values, value)
		case []any, map[string]any:
			return nil, fmt.Errorf("%s: it takes text or a list of texts", entry.Key())
		default:
			values = append(values, object.Typed(field.Path))
		}
	}
	return values, nil
}
