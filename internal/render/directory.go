package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gobwas/glob"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DirectoryOptions are those of an Argo CD directory source.
type DirectoryOptions struct {
	Recurse bool
	// Include and Exclude are globs for a file's path below the directory.
	// "*" also matches "/", and "{a,b}" gives alternatives. Exclude wins.
	Include, Exclude string
}

const skipMarker = "+argocd:skip-file-rendering"

var manifestExtensions = []string{".yaml", ".yml", ".json", ".jsonnet"}

func readFile(path string, limit int64) ([]manifest.Source, error) {
	if filepath.Ext(path) == ".jsonnet" {
		return nil, jsonnetError(path)
	}
	source, err := manifest.ReadFile(path, limit)
	if err != nil {
		return nil, err
	}
	return []manifest.Source{source}, nil
}

func jsonnetError(path string) error {
	return inputError(path, "preadmit does not render Jsonnet; exclude this file, or render it first and pipe the result to preadmit")
}

func readDirectory(ctx context.Context, dir string, options Options) ([]manifest.Source, error) {
	selected, err := options.Directory.selector()
	if err != nil {
		return nil, err
	}
	var sources []manifest.Source
	var total int64
	// The separator makes the walk enter a dir that is itself a symlink.
	start := filepath.Clean(dir) + string(filepath.Separator)
	err = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return stopped(ctx)
		case entry.IsDir() && path != start && !options.Directory.Recurse:
			return fs.SkipDir
		}
		relative, err := filepath.Rel(dir, path)
		if err != nil || entry.IsDir() || !selected(filepath.ToSlash(relative)) {
			return err
		}
		source, found, err := readManifest(path, options)
		if !found {
			return err
		}
		if total += int64(len(source.Data)); total > options.MaxSize {
			return manifest.TooLarge(dir, options.MaxSize)
		}
		sources = append(sources, source)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sources, nil
}

// selector compiles the globs with Argo CD's own library: others stop "*" at a "/".
func (o DirectoryOptions) selector() (func(relative string) bool, error) {
	include, err := glob.Compile(o.Include)
	if err != nil {
		return nil, fmt.Errorf("include: %q is not a glob: %w", o.Include, err)
	}
	exclude, err := glob.Compile(o.Exclude)
	if err != nil {
		return nil, fmt.Errorf("exclude: %q is not a glob: %w", o.Exclude, err)
	}
	return func(relative string) bool {
		// preadmit's own config is no object for the cluster, even when it has a kind.
		return slices.Contains(manifestExtensions, filepath.Ext(relative)) && filepath.Base(relative) != config.DefaultFile &&
			(o.Include == "" || include.Match(relative)) && (o.Exclude == "" || !exclude.Match(relative))
	}, nil
}

// readManifest reads a file of a directory. It finds nothing in one that Argo CD passes over.
func readManifest(path string, options Options) (source manifest.Source, found bool, err error) {
	resolved, err := options.Root.Resolve(path)
	if err != nil {
		return source, false, err
	}
	info, err := os.Stat(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		return source, false, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return source, false, err
	}
	if source, err = manifest.ReadFile(path, options.MaxSize); err != nil {
		return source, false, err
	}
	text := asUTF8(source.Data)
	switch {
	case bytes.Contains(text, []byte(skipMarker)):
		return source, false, nil
	case filepath.Ext(path) == ".jsonnet":
		return source, false, jsonnetError(path)
	case filepath.Ext(path) == ".json":
		return source, !isOtherJSON(text), nil
	}
	return source, looksLikeManifest(text) || startsWithObject(text), nil
}

func asUTF8(data []byte) []byte {
	// Every byte order mark starts with one of these bytes.
	if len(data) == 0 || data[0] < 0xef {
		return data
	}
	if text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		return text
	}
	return data
}

// looksLikeManifest is Argo CD's test for whether a YAML file's faults are errors.
func looksLikeManifest(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion:")) && bytes.Contains(text, []byte("kind:")) && bytes.Contains(text, []byte("metadata:"))
}

func startsWithObject(text []byte) bool {
	decoder := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	for {
		var object *unstructured.Unstructured
		if err := decoder.Decode(&object); err != nil || object != nil {
			return err == nil
		}
	}
}

// isOtherJSON recognizes the likes of a dashboard or package.json. Broken JSON is left for the reader to report.
func isOtherJSON(text []byte) bool {
	var keys map[string]json.RawMessage
	return json.Unmarshal(text, &keys) == nil && keys["kind"] == nil && keys["apiVersion"] == nil
}
