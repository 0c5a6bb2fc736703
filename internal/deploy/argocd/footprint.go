package argocd

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gobwas/glob"

	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Footprints tells which files of one revision an app is made from. It needs no render, so it serves for apps that have none.
// All its paths start at the top, with slashes. It is not safe for concurrent use.
type Footprints struct {
	Top     string
	MaxSize int64

	// byFolder has the footprints of charts and kustomizations.
	byFolder map[string]Footprint
	folders  []string
}

// Footprint has a test for each part of what an app is made from. It errs towards too many files.
type Footprint []func(file string) bool

// Has reports whether the app is made from a file.
func (f Footprint) Has(file string) bool {
	return slices.ContainsFunc(f, func(matches func(string) bool) bool { return matches(file) })
}

var (
	// variable is a template's action, a build variable, or a glob's wildcard.
	variable  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{\{.*?\}\}|\$\{?ARGOCD_\w+\}?|\*+|\?|\[.*?\]`) })
	localPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`file://([^\s"',}]+)`) })
)

// IsTemplate reports whether a text of an ApplicationSet is filled in for each app.
func IsTemplate(text string) bool { return strings.Contains(text, "{{") }

// matching returns the test for a path in which a variable may stand for anything.
func matching(pattern string) func(string) bool {
	literals := variable().Split(path.Clean(strings.TrimPrefix(pattern, "/")), -1)
	for i, literal := range literals {
		literals[i] = glob.QuoteMeta(literal)
	}
	return glob.MustCompile(strings.Join(literals, "*")).Match
}

// below also matches a folder above dir, since Git names a changed submodule by that.
func below(dir string) func(string) bool {
	return func(file string) bool { return paths.Within(dir, file) || paths.Within(file, dir) }
}

// SourceTest chooses among the sources of an Application.
type SourceTest func(source manifest.Field) bool

// OfSources returns the footprint of an Application's sources, as far as they pass isOwn. For those of a template,
// generated has the paths that its generators name, which stand in for a path that is all variables.
func (f *Footprints) OfSources(ctx context.Context, sources []manifest.Field, isOwn SourceTest, generated ...string) Footprint {
	var all Footprint
	for _, source := range sources {
		dir := source.Get("path").Text()
		isLocal := isOwn(source) && dir != "" && source.Get("chart").Text() == ""
		for _, field := range source.Select("helm.valueFiles[]", "helm.fileParameters[].path") {
			first, rest, _ := strings.Cut(field.Text(), "/")
			isOwnRef := func(other manifest.Field) bool { return "$"+other.Get("ref").Text() == first && isOwn(other) }
			switch {
			case slices.ContainsFunc(sources, isOwnRef), isLocal && first == "":
				all = append(all, matching(rest))
			case isLocal:
				all = append(all, matching(path.Join(dir, field.Text())))
			}
		}
		if !isLocal {
			continue
		}
		for _, folder := range f.foldersMatching(ctx, dir, generated) {
			all = append(all, f.ofSource(ctx, folder, source)...)
		}
	}
	return all
}

func (f *Footprints) foldersMatching(ctx context.Context, pattern string, generated []string) []string {
	if !IsTemplate(pattern) {
		return []string{path.Clean(pattern)}
	}
	if f.folders == nil {
		files, _ := fetch.ListFiles(ctx, f.Top) // What cannot be listed cannot have changed.
		for _, file := range files {
			f.folders = append(f.folders, path.Dir(file))
		}
		slices.Sort(f.folders)
		f.folders = slices.Compact(f.folders)
	}
	patterns := Footprint{matching(pattern)}
	if strings.Trim(variable().ReplaceAllString(pattern, ""), "/") == "" {
		patterns = nil
		for _, named := range generated {
			if paths.HasManifestExtension(named) {
				named = path.Dir(named)
			}
			patterns = append(patterns, matching(named))
		}
	}
	return slices.DeleteFunc(slices.Clone(f.folders), func(dir string) bool { return !patterns.Has(dir) })
}

func (f *Footprints) ofSource(ctx context.Context, dir string, source manifest.Field) Footprint {
	all := Footprint{matching(path.Join(dir, ".argocd-source*.yaml"))}
	for _, field := range source.Select("kustomize.components[]", "kustomize.patches[].path") {
		all = append(append(all, below(path.Join(dir, field.Text()))), f.ofFolder(ctx, path.Join(dir, field.Text()))...)
	}
	own := f.ofFolder(ctx, dir)
	switch block := source.Get("directory"); {
	case source.Get("plugin").IsSet():
		own = append(slices.Clip(own), func(file string) bool { return below(dir)(file) && !isProse(file) })
	case own == nil || block.Len() > 0:
		own = f.ofDirectory(dir, block)
	}
	return append(all, own...)
}

func isProse(file string) bool { return strings.EqualFold(path.Ext(file), ".md") }

func (f *Footprints) ofDirectory(dir string, block manifest.Field) Footprint {
	isChosen := func(key, name string) bool {
		pattern, err := glob.Compile(block.Get(key).Text())
		return err == nil && pattern.Match(name)
	}
	jsonnet, _ := fs.Glob(os.DirFS(f.Top), path.Join(dir, "*.jsonnet"))
	return Footprint{func(file string) bool {
		name := strings.TrimPrefix(file, dir+"/")
		switch {
		case strings.HasSuffix(file, "sonnet"):
			return len(jsonnet) > 0 || paths.Within(dir, file)
		case !paths.Within(dir, file):
			return paths.Within(file, dir)
		case !paths.HasManifestExtension(file), path.Dir(file) != dir && !block.Get("recurse").IsTrue():
			return false
		}
		return !isChosen("exclude", name) && (block.Get("include").Text() == "" || isChosen("include", name))
	}}
}

// OfRoot returns the footprint of a root in this revision.
func (f *Footprints) OfRoot(ctx context.Context, root input.Source) Footprint {
	dir := paths.FromTop(f.Top, root.Path)
	all := Footprint{matching(dir)}
	for _, file := range root.RenderOptions().Helm.ValueFiles {
		all = append(all, matching(paths.FromTop(f.Top, file)), matching(path.Join(dir, filepath.ToSlash(file))))
	}
	if root.Kind == render.File {
		return all
	}
	return append(all, f.ofFolder(ctx, dir)...)
}

// ofFolder returns nil for what is neither a chart nor a kustomization.
func (f *Footprints) ofFolder(ctx context.Context, dir string) Footprint {
	if known, isKnown := f.byFolder[dir]; isKnown || !filepath.IsLocal(dir) {
		return known
	}
	if f.byFolder == nil {
		f.byFolder = map[string]Footprint{}
	}
	f.byFolder[dir] = nil // Charts may depend on each other in a circle.
	switch full := filepath.Join(f.Top, dir); {
	case paths.KustomizationFile(full) != "":
		f.byFolder[dir] = f.ofKustomization(ctx, full)
	case paths.IsFile(filepath.Join(full, paths.ChartFile)):
		f.byFolder[dir] = f.ofChart(ctx, dir)
	}
	return f.byFolder[dir]
}

func (f *Footprints) ofKustomization(ctx context.Context, full string) Footprint {
	files := map[string]bool{}
	all := Footprint{func(file string) bool { return files[file] }}
	for _, part := range scan.Kustomization(ctx, full, paths.Root(f.Top), f.MaxSize).Parts {
		link, _ := filepath.Rel(f.Top, part.Path)
		files[paths.FromTop(f.Top, part.Real)], files[filepath.ToSlash(link)] = true, true
		if part.Role == input.ChartHome {
			all = append(all, below(paths.FromTop(f.Top, part.Real)))
		}
	}
	return all
}

func (f *Footprints) ofChart(ctx context.Context, dir string) Footprint {
	all := Footprint{func(file string) bool {
		// Such a file counts only for the apps that list it.
		isExtraValues := path.Dir(file) == dir && strings.Contains(path.Base(file), "values") && !strings.HasPrefix(path.Base(file), "values.")
		return below(dir)(file) && !isProse(file) && !isExtraValues
	}}
	_ = filepath.WalkDir(filepath.Join(f.Top, dir), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			all = append(all, below(paths.FromTop(f.Top, name)))
		case entry.Name() == paths.ChartFile || entry.Name() == "requirements.yaml":
			file, _ := paths.ReadRegular(name, f.MaxSize)
			for _, match := range localPath().FindAllSubmatch(file.Data, -1) {
				all = append(all, f.ofFolder(ctx, paths.FromTop(f.Top, filepath.Join(filepath.Dir(name), string(match[1]))))...)
			}
		}
		return nil
	})
	return all
}

// GeneratedPaths returns the paths that a set's generators name, at any depth.
func GeneratedPaths(generators manifest.Field) (found []string) {
	for _, child := range slices.Concat(generators.Entries(), generators.Items()) {
		if child.Key() == "path" && child.Text() != "" {
			found = append(found, child.Text())
		}
		found = append(found, GeneratedPaths(child)...)
	}
	return found
}

// OfGenerators returns the files that a set's generators take parameters from.
func OfGenerators(generators manifest.Field) (all Footprint) {
	for _, named := range GeneratedPaths(generators) {
		if paths.HasManifestExtension(named) {
			all = append(all, matching(named))
		}
	}
	return all
}
