package appset

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

func (e *expander) git(ctx context.Context, generator manifest.Field) ([]parameters, error) {
	directories, files := generator.Get("directories"), generator.Get("files")
	if directories.Len() == 0 && files.Len() == 0 {
		return nil, errorAt(generator.Path, "a git generator needs directories or files")
	}
	if e.Tree == nil {
		return nil, &skipError{Skipped{generator.Path, "no repositories are available"}}
	}
	repoURL := generator.Get("repoURL")
	dir, err := e.Tree(ctx, repoURL.Text(), generator.Get("revision").Text())
	if err != nil {
		return nil, &Error{repoURL.Path, err}
	}
	tree, err := e.Listings.of(ctx, dir)
	if err != nil {
		return nil, &Error{repoURL.Path, err}
	}
	if directories.Len() > 0 {
		return e.gitDirectories(generator, tree)
	}
	return e.gitFiles(generator, tree)
}

func (e *expander) gitDirectories(generator manifest.Field, tree *listing) ([]parameters, error) {
	dirs, err := e.matching(tree.dirs, generator.Get("directories"), directoryPattern)
	if err != nil {
		return nil, err
	}
	sets := make([]parameters, len(dirs))
	for i, dir := range dirs {
		sets[i] = parameters{}
		if err := e.addPathAndValues(sets[i], generator, dir, ""); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func (e *expander) gitFiles(generator manifest.Field, tree *listing) ([]parameters, error) {
	patterns := generator.Get("files")
	compile := pathspec
	if e.HasNewGlobbing {
		compile = fileGlob
	}
	files, err := e.matching(tree.files, patterns, compile)
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for _, file := range files {
		objects, err := e.readObjects(tree, file)
		if err != nil {
			return nil, errorAt(patterns.Path, "%s: %w", file, err)
		}
		for _, object := range objects {
			set, err := e.flattenUnlessGo(generator, object)
			if err != nil {
				return nil, err
			}
			if err := e.addPathAndValues(set, generator, path.Dir(file), path.Base(file)); err != nil {
				return nil, err
			}
			sets = append(sets, set)
		}
	}
	return sets, nil
}

// readObjects reads a file that holds a map or a list of maps. An empty file is one empty map.
func (e *expander) readObjects(tree *listing, file string) ([]parameters, error) {
	text, err := tree.read(file)
	if err != nil {
		return nil, err
	}
	var content any
	if err := e.budget.unmarshalYAML(text, &content); err != nil {
		return nil, err
	}
	items, isList := content.([]any)
	if !isList {
		items = []any{content}
	}
	objects := make([]parameters, len(items))
	for i, item := range items {
		object, isMap := item.(map[string]any)
		if !isMap && item != nil {
			return nil, errors.New("the file must hold a map or a list of maps")
		}
		objects[i] = object
	}
	return objects, nil
}

// matching returns the names that some pattern includes and none excludes, in any order of patterns.
func (e *expander) matching(names []string, patterns manifest.Field, compile func(manifest.Field) (matcher, error)) ([]string, error) {
	included, excluded := map[string]bool{}, map[string]bool{}
	for _, item := range patterns.Items() {
		pattern := item.Get("path")
		if err := e.budget.spend(len(names) * (1 + len(pattern.Text())/16)); err != nil {
			return nil, &Error{pattern.Path, err}
		}
		matches, err := compile(pattern)
		if err != nil {
			return nil, err
		}
		found := included
		if item.Get("exclude").IsTrue() {
			found = excluded
		}
		for _, name := range names {
			if matches(name) {
				found[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !included[name] || excluded[name] }), nil
}

// addPathAndValues adds the parameters for a folder, and for a file in it unless that is "".
func (e *expander) addPathAndValues(set parameters, generator manifest.Field, dir, file string) error {
	names := parameters{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		names["filename"] = file
		names["filenameNormalized"] = normalize(file)
	}
	segments := strings.Split(dir, "/")
	prefix := generator.Get("pathParamPrefix").Text()
	if e.templates.isGo {
		names["path"] = dir
		names["segments"] = segments
		if prefix == "" {
			set["path"] = names
		} else {
			set[prefix] = parameters{"path": names}
		}
		return e.addValues(set, generator)
	}
	name := "path"
	if prefix != "" {
		name = prefix + ".path"
	}
	set[name] = dir
	for key, value := range names {
		set[name+"."+key] = value
	}
	for i, segment := range segments {
		set[name+"["+strconv.Itoa(i)+"]"] = segment
	}
	return e.addValues(set, generator)
}
