package render

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DirectoryOptions are those of an Argo CD directory source.
type DirectoryOptions struct {
	Recurse bool
	// Include and Exclude are globs for a file's path below the directory.
	// "*" also matches "/", and "{a,b}" gives alternatives. Exclude wins.
	Include, Exclude string
	// MoreExcludes are for a flag that is repeated.
	MoreExcludes []string
	// DisableExtensionFilter reads files of any name.
	DisableExtensionFilter bool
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
		source.IsAuthored = filepath.Ext(path) != jsonnetExtension
		if !source.IsAuthored {
			source.Name = dir
			if source.Data, err = renderJsonnet(ctx, dir, path, options); err != nil {
				return err
			}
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
		return nil, badOption("include: %q is not a glob: %v", o.Include, err)
	}
	excluded, err := o.Excluder()
	if err != nil {
		return nil, err
	}
	return func(relative string) bool {
		// preadmit's own config is no object for the cluster, even when it has a kind.
		return (o.DisableExtensionFilter || HasManifestExtension(relative) || filepath.Ext(relative) == jsonnetExtension) &&
			filepath.Base(relative) != config.DefaultFile &&
			(o.Include == "" || include.Match(relative)) && !excluded(relative)
	}, nil
}

// Excluder returns the test for Exclude and MoreExcludes.
func (o DirectoryOptions) Excluder() (func(path string) bool, error) {
	var globs []glob.Glob
	patterns := []string{o.Exclude}
	for _, pattern := range o.MoreExcludes {
		// People anchor a pattern as in a shell or a .gitignore.
		patterns = append(patterns, pattern, strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"))
	}
	for _, pattern := range patterns {
		compiled, err := glob.Compile(pattern)
		if err != nil {
			return nil, badOption("exclude: %q is not a glob: %v", pattern, err)
		}
		if pattern != "" {
			globs = append(globs, compiled)
		}
	}
	return func(path string) bool {
		return slices.ContainsFunc(globs, func(g glob.Glob) bool { return g.Match(path) })
	}, nil
}

// readManifest reads a file of a directory. It finds nothing in one that Argo CD skips.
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
	if text := source.UTF8(); options.isNative && filepath.Ext(path) == ".json" && !bytes.Contains(text, []byte(SkipMarker)) && (isOtherJSON(text) || len(bytes.TrimSpace(text)) == 0) {
		return source, false, inputError(path, "Argo CD fails on a JSON file that is no Kubernetes object; leave it out with directory.exclude")
	}
	return source, argoCDReads(source), nil
}
