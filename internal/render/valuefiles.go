package render

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/internal/manifest"
)

// findValueFiles returns absolute paths in Argo CD's order: each file counts once, and one
// that is named keeps its own place even if a glob matches it too.
func findValueFiles(chart string, options Options) ([]string, error) {
	names := options.Helm.ValueFiles
	matches := make([][]string, len(names))
	var named []string
	for i, name := range names {
		var err error
		if matches[i], err = matchValueFiles(chart, name, options); err != nil {
			return nil, err
		}
		if len(matches[i]) == 0 && !options.Helm.IgnoreMissingValueFiles {
			return nil, fmt.Errorf("there is no value file %q", name)
		}
		if !isGlob(name) {
			named = append(named, matches[i]...)
		}
	}
	var files []string
	for i, name := range names {
		for _, file := range matches[i] {
			if !slices.Contains(files, file) && (!isGlob(name) || !slices.Contains(named, file)) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func matchValueFiles(chart, name string, options Options) ([]string, error) {
	if strings.Contains(name, "://") {
		return nil, fmt.Errorf("the value file %q is a URL; only files are read", printable(name))
	}
	for _, pattern := range []string{name, from(chart, name)} {
		if _, err := options.Root.Resolve(pattern); err != nil {
			return nil, err
		}
		paths := []string{pattern}
		if isGlob(name) {
			var err error
			if paths, err = doublestar.FilepathGlob(pattern); err != nil {
				return nil, fmt.Errorf("the value file %q: %w", name, err)
			}
		}
		if files, err := existingValueFiles(paths, options); err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
}

func existingValueFiles(paths []string, options Options) ([]string, error) {
	var files []string
	for _, path := range paths {
		file, err := options.Root.Resolve(path)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("the value file %q is not a regular file", filepath.Clean(path))
		case info.Size() > options.MaxSize:
			return nil, manifest.TooLarge(path, options.MaxSize)
		}
		files = append(files, file)
	}
	return files, nil
}

func isGlob(name string) bool {
	return strings.ContainsAny(name, "*?[")
}
