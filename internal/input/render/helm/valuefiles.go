package helm

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/internal/input/render/helm/linked"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Location is a file, glob or URL that an option names.
type Location struct {
	// Name is as the user wrote it.
	Name string
	// Path is looked for from each of Dirs in turn, and may not leave Root.
	Path string
	Dirs []string
	Root paths.Root

	// isLiteral says that Path is no glob, whatever it has.
	isLiteral bool
}

// FileParameter sets a value to the text of a file.
type FileParameter struct {
	Name string
	File Location
}

// locate reads the path of a flag or a plugin's parameter. An untrusted source does not get to see the working directory.
func (c Chart) locate(path string) Location {
	if c.Root != "" {
		return Location{Name: path, Path: path, Dirs: []string{c.Dir}, Root: c.Root}
	}
	return Location{Name: path, Path: path, Dirs: []string{".", c.Dir}}
}

// keyedFile is a file whose text becomes the value of a key.
type keyedFile struct{ key, path string }

// addValues gives the request its values, in the order in which Helm merges them.
func (c Chart) addValues(ctx context.Context, r *request) error {
	valueFiles, err := c.findValueFiles(ctx)
	if err != nil {
		return err
	}
	setFiles, err := c.findFileParameters(ctx)
	add := func(values linked.Values, file string) {
		if file != "" && err == nil {
			var source manifest.Source
			source, err = manifest.ReadFile(file, c.MaxSize)
			values.Text = string(source.Data)
		}
		r.Values = append(r.Values, values)
		r.valueFiles = append(r.valueFiles, file)
	}
	for _, file := range valueFiles {
		add(linked.Values{Flag: linked.ValueFile, Name: renderer.Portable(c.Root, file)}, file)
	}
	if c.Options.Values != "" {
		add(linked.Values{Flag: linked.ValueFile, Text: c.Options.Values}, "")
	}
	for _, assignment := range c.Options.Set {
		add(linked.Values{Flag: linked.Set, Text: assignment}, "")
	}
	for _, assignment := range c.Options.SetString {
		add(linked.Values{Flag: linked.SetString, Text: assignment}, "")
	}
	for _, file := range setFiles {
		add(linked.Values{Flag: linked.SetFile, Key: file.key}, file.path)
	}
	return err
}

// findValueFiles returns absolute paths in Argo CD's order: each file counts once, and one
// that is named keeps its own place even if a glob matches it too.
func (c Chart) findValueFiles(ctx context.Context) ([]string, error) {
	locations := slices.Clone(c.Options.SourceValueFiles)
	for _, name := range c.Options.ValueFiles {
		locations = append(locations, c.locate(name))
	}
	matches := make([][]string, len(locations))
	var named []string
	for i, l := range locations {
		var err error
		if matches[i], err = l.find(ctx, l.isGlob(), c.Env); err != nil {
			return nil, err
		}
		if len(matches[i]) == 0 && !c.Options.IgnoreMissingValueFiles {
			return nil, renderer.BadOption("there is no value file %q", l.Name)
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
func (c Chart) findFileParameters(ctx context.Context) ([]keyedFile, error) {
	parameters := slices.Clone(c.Options.SourceFileParameters)
	for _, assignment := range c.Options.SetFile {
		name, path, _ := strings.Cut(assignment, "=")
		parameters = append(parameters, FileParameter{name, c.locate(path)})
	}
	var found []keyedFile
	for _, p := range parameters {
		// Helm would read a second KEY=PATH out of such a name.
		if p.File.Path == "" || strings.ContainsAny(p.Name, "=,") || strings.HasSuffix(p.Name, `\`) {
			return nil, renderer.BadOption(`a file parameter needs a path, and a name with no "=" or ","`)
		}
		files, err := p.File.find(ctx, false, c.Env)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, renderer.BadOption("there is no file %q for the parameter %q", p.File.Name, p.Name)
		}
		found = append(found, keyedFile{p.Name, files[0]})
	}
	return found, nil
}

func (l Location) isGlob() bool {
	return !l.isLiteral && strings.ContainsAny(l.Path, "*?[") && !renderer.IsURL(l.Path)
}

func (l Location) find(ctx context.Context, asGlob bool, env renderer.Env) ([]string, error) {
	if renderer.IsURL(l.Path) && env.Downloads != nil {
		file, err := env.Downloads.File(ctx, l.Path)
		if err != nil {
			return nil, renderer.DownloadError(l.Path, err)
		}
		return existingFiles([]string{file}, "", env.MaxSize)
	}
	if strings.Contains(l.Path, "://") {
		return nil, renderer.BadOption("the value file %q is a URL; only files are read", redact.Line(l.Name))
	}
	for _, dir := range l.Dirs {
		candidates := []string{paths.From(dir, l.Path)}
		if _, err := l.Root.Resolve(candidates[0]); err != nil {
			return nil, err
		}
		if asGlob {
			var err error
			if candidates, err = globFrom(dir, l.Path); err != nil {
				return nil, renderer.BadOption("the value file %q: %v", l.Name, err)
			}
		}
		if files, err := existingFiles(candidates, l.Root, env.MaxSize); err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
}

// globFrom keeps the name of dir out of the pattern, since it may have a "[" of its own.
func globFrom(dir, pattern string) ([]string, error) {
	start, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	dir = paths.From(dir, filepath.FromSlash(start))
	matches, err := doublestar.Glob(os.DirFS(dir), pattern)
	for i, path := range matches {
		matches[i] = filepath.Join(dir, path)
	}
	return matches, err
}

func existingFiles(candidates []string, root paths.Root, limit int64) ([]string, error) {
	var files []string
	for _, path := range candidates {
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
			return nil, renderer.BadOption("the value file %q is not a regular file", filepath.Clean(path))
		case info.Size() > limit:
			return nil, manifest.TooLarge(path, limit)
		}
		files = append(files, file)
	}
	return files, nil
}
