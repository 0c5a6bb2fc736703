package render

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/internal/manifest"
)

// location is a file, glob or URL that an option names.
type location struct {
	// name is as the user wrote it.
	name string
	// path is looked for from each of dirs in turn, and may not leave root.
	path string
	dirs []string
	root Root
}

type fileParameter struct {
	name string
	file location
}

// locate reads a path of a flag or a plugin's parameter. An untrusted source has no working directory but its own.
func (o Options) locate(dir, path string) location {
	if o.Root != "" {
		return location{name: path, path: path, dirs: []string{dir}, root: o.Root}
	}
	return location{name: path, path: path, dirs: []string{".", dir}}
}

// findValueFiles returns absolute paths in Argo CD's order: each file counts once, and one
// that is named keeps its own place even if a glob matches it too.
func findValueFiles(ctx context.Context, chart string, options Options) ([]string, error) {
	locations := slices.Clone(options.Helm.appValueFiles)
	for _, name := range options.Helm.ValueFiles {
		locations = append(locations, options.locate(chart, name))
	}
	matches := make([][]string, len(locations))
	var named []string
	for i, l := range locations {
		var err error
		if matches[i], err = l.find(ctx, l.isGlob(), options); err != nil {
			return nil, err
		}
		if len(matches[i]) == 0 && !options.Helm.IgnoreMissingValueFiles {
			return nil, badOption("there is no value file %q", l.name)
		}
		if !l.isGlob() {
			named = append(named, matches[i]...)
		}
	}
	var files []string
	for i, l := range locations {
		for _, file := range matches[i] {
			if !slices.Contains(files, file) && (!l.isGlob() || !slices.Contains(named, file)) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// findFileParameters returns the file for each key of --set-file.
func findFileParameters(ctx context.Context, chart string, options Options) ([]namedFile, error) {
	parameters := slices.Clone(options.Helm.appFileParameters)
	for _, assignment := range options.Helm.SetFile {
		name, path, _ := strings.Cut(assignment, "=")
		parameters = append(parameters, fileParameter{name, options.locate(chart, path)})
	}
	var found []namedFile
	for _, p := range parameters {
		// With these, the name could bring a path of its own.
		if p.file.path == "" || strings.ContainsAny(p.name, "=,") || strings.HasSuffix(p.name, `\`) {
			return nil, badOption(`a file parameter needs a path, and a name with no "=" or ","`)
		}
		files, err := p.file.find(ctx, false, options)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, badOption("there is no file %q for the parameter %q", p.file.name, p.name)
		}
		found = append(found, namedFile{p.name, files[0]})
	}
	return found, nil
}

func (l location) isGlob() bool {
	return strings.ContainsAny(l.path, "*?[") && !isWeb(l.path)
}

func (l location) find(ctx context.Context, asGlob bool, options Options) ([]string, error) {
	if isWeb(l.path) && options.Downloads != nil {
		file, err := options.Downloads.File(ctx, l.path)
		if err != nil {
			return nil, downloadError(l.path, err)
		}
		return existingFiles([]string{file}, "", options.MaxSize)
	}
	if strings.Contains(l.path, "://") {
		return nil, badOption("the value file %q is a URL; only files are read", printable(l.name))
	}
	for _, dir := range l.dirs {
		paths := []string{from(dir, l.path)}
		if _, err := l.root.Resolve(paths[0]); err != nil {
			return nil, err
		}
		if asGlob {
			var err error
			if paths, err = globFrom(dir, l.path); err != nil {
				return nil, badOption("the value file %q: %v", l.name, err)
			}
		}
		if files, err := existingFiles(paths, l.root, options.MaxSize); err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
}

// globFrom keeps the name of dir out of the pattern, since it may have a "[" of its own.
func globFrom(dir, pattern string) ([]string, error) {
	start, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	dir = from(dir, filepath.FromSlash(start))
	paths, err := doublestar.Glob(os.DirFS(dir), pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths, err
}

func existingFiles(paths []string, root Root, limit int64) ([]string, error) {
	var files []string
	for _, path := range paths {
		file, err := root.Resolve(path)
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
			return nil, badOption("the value file %q is not a regular file", filepath.Clean(path))
		case info.Size() > limit:
			return nil, manifest.TooLarge(path, limit)
		}
		files = append(files, file)
	}
	return files, nil
}
