// Package directory reads a folder of manifests and Jsonnet as Argo CD's directory source does, and tells manifests from other files.
package directory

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
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Options are those of an Argo CD directory source.
type Options struct {
	Recurse bool
	// Include and Exclude are globs for a file's path below the directory.
	// "*" also matches "/", and "{a,b}" gives alternatives. Exclude wins.
	Include, Exclude string
	// MoreExcludes are for a flag that is repeated.
	MoreExcludes []string
	// DisableExtensionFilter reads files of any name.
	DisableExtensionFilter bool
}

// Folder is a directory source and how to read it.
type Folder struct {
	Dir string
	renderer.Env
	Options Options
	Jsonnet jsonnet.Options
	// FailsOnOtherJSON refuses a JSON file that is no object, as Argo CD itself does. Otherwise such a file is skipped.
	FailsOnOtherJSON bool
}

// Read returns a source for each file. Those of Jsonnet files are named after the folder.
func (f Folder) Read(ctx context.Context) (sources []manifest.Source, err error) {
	selected, err := f.Options.selector()
	if err != nil {
		return nil, err
	}
	var total int64
	// The separator makes the walk enter a folder that is itself a symlink.
	start := filepath.Clean(f.Dir) + string(filepath.Separator)
	err = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return renderer.Stopped(ctx)
		case entry.IsDir() && path != start && !f.Options.Recurse:
			return fs.SkipDir
		}
		relative, err := filepath.Rel(f.Dir, path)
		if err != nil || entry.IsDir() || !selected(filepath.ToSlash(relative)) {
			return err
		}
		source, found, err := f.readFile(ctx, path)
		if err != nil || !found {
			return err
		}
		total += int64(len(source.Data))
		if total > f.MaxSize {
			return manifest.TooLarge(f.Dir, f.MaxSize)
		}
		sources = append(sources, source)
		return nil
	})
	return sources, err
}

// selector compiles the globs with Argo CD's own library: others stop "*" at a "/".
func (o Options) selector() (func(relative string) bool, error) {
	include, err := glob.Compile(o.Include)
	if err != nil {
		return nil, renderer.BadOption("include: %q is not a glob: %v", o.Include, err)
	}
	excluded, err := o.Excluder()
	if err != nil {
		return nil, err
	}
	return func(relative string) bool {
		hasExtension := o.DisableExtensionFilter || paths.HasManifestExtension(relative) || jsonnet.IsProgram(relative)
		isIncluded := o.Include == "" || include.Match(relative)
		// preadmit's own config is no object for the cluster, even when it has a kind.
		return hasExtension && isIncluded && !excluded(relative) && filepath.Base(relative) != config.DefaultFile
	}, nil
}

// Excluder returns the test for Exclude and MoreExcludes.
func (o Options) Excluder() (func(path string) bool, error) {
	var globs []glob.Glob
	patterns := []string{o.Exclude}
	for _, pattern := range o.MoreExcludes {
		// People write "./x" as in a shell, or "/x" as in a .gitignore.
		patterns = append(patterns, pattern, strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"))
	}
	for _, pattern := range patterns {
		compiled, err := glob.Compile(pattern)
		if err != nil {
			return nil, renderer.BadOption("exclude: %q is not a glob: %v", pattern, err)
		}
		if pattern != "" {
			globs = append(globs, compiled)
		}
	}
	return func(path string) bool {
		return slices.ContainsFunc(globs, func(g glob.Glob) bool { return g.Match(path) })
	}, nil
}

// readFile finds nothing in a file that Argo CD skips.
func (f Folder) readFile(ctx context.Context, path string) (source manifest.Source, found bool, err error) {
	resolved, err := f.Root.Resolve(path)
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
	if source, err = manifest.ReadFile(path, f.MaxSize); err != nil {
		return source, false, err
	}
	text, _ := source.Text() // Loading the manifests reports a bad encoding.
	isJSON := filepath.Ext(path) == ".json"
	switch {
	case isMarkedToSkip(text):
		return source, false, nil
	case jsonnet.IsProgram(path):
		text, err = jsonnet.Render(ctx, f.Dir, path, f.Jsonnet, f.Env)
		return manifest.Source{Name: f.Dir, Data: text}, true, err
	case isJSON && f.FailsOnOtherJSON && (isOtherJSON(text) || len(bytes.TrimSpace(text)) == 0):
		return source, false, paths.Errorf(path, "Argo CD fails on a JSON file that is no Kubernetes object; leave it out with directory.exclude")
	}
	source.IsAuthored = true
	if isJSON {
		return source, !isOtherJSON(text), nil
	}
	return source, looksLikeManifest(text) || startsWithObject(text), nil
}
