package scan

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// Editable is the outcome of a search for files to rewrite. Its apps are directories and files.
type Editable struct {
	Found
	// Resources are the files that kustomizations list as resources, by folder. They may be
	// incomplete, and a patch may count on their spelling.
	Resources []input.Source
	// BuiltBy has, for each of those files, the outermost kustomizations that use it.
	BuiltBy map[string][]input.Source
}

// FindEditable returns the manifest files at or below the paths, without charts, patches and other inputs of a renderer.
func FindEditable(ctx context.Context, given []string, options Options) (Editable, error) {
	s, err := collect(ctx, given, options)
	if err != nil {
		return Editable{}, err
	}
	for _, pipe := range s.Sources {
		s.fail(pipe.Path, errors.New("only a regular file can be rewritten"))
	}
	s.Sources, s.groups = nil, map[string]int{}
	for _, dir := range slices.Concat(s.charts, s.kustomizations) {
		if !s.seen[dir.real] || isChart(dir.real) {
			s.skip(dir.path, "a chart is never rewritten")
		}
	}
	resources := &search{options: options, added: map[string]bool{}, groups: map[string]int{}}
	editable := Editable{BuiltBy: map[string][]input.Source{}}
	builds := map[*kustomization]input.Source{}
	for _, e := range s.files {
		if isKustomizationFile(filepath.Base(e.path)) || !s.isNew(e.real) {
			continue
		}
		s.index.cover(e.real)
		builtBy := s.buildsThatUse(e, builds)
		switch reason := s.whyNotEditable(e, builtBy); {
		case reason != "" && e.named:
			s.skip(e.path, reason)
		case !s.holdsManifests(e):
		case reason != "":
			s.skip(e.path, reason)
		case len(builtBy) > 0:
			resources.addFile(e)
			editable.BuiltBy[e.path] = builtBy
		default:
			s.addFile(e)
		}
	}
	// Any file could be a patch of a kustomization that cannot be read.
	for _, dir := range slices.Sorted(maps.Keys(s.index.kustomizations)) {
		if k := s.index.kustomizations[dir]; k != nil && k.unread != nil {
			s.fail(paths.Display(k.parts[0].Path), k.unread)
		}
	}
	editable.Found, editable.Resources = s.Found, resources.Sources
	return editable, context.Cause(ctx)
}

// buildsThatUse returns the outermost kustomizations that use a file. known keeps them for the next file.
func (s *search) buildsThatUse(e entry, known map[*kustomization]input.Source) (builds []input.Source) {
	for _, root := range s.index.roots(e.real) {
		if _, isKnown := known[root]; !isKnown {
			known[root] = s.index.source(paths.Display(root.dir), root)
		}
		builds = append(builds, known[root])
	}
	return builds
}

func (s *search) whyNotEditable(e entry, builtBy []input.Source) string {
	top, _ := paths.Real(e.top)
	isInput := func(p input.Part) bool { return p.Real == e.real && p.Role != input.Resource }
	isLinkedByChart := func(path string) bool { return s.index.linkedByChart[path] }
	isListed := len(s.index.listedBy[e.real]) > 0
	switch {
	case e.chart != "" || slices.ContainsFunc(slices.Collect(paths.Upwards(e.real)), isLinkedByChart):
		return "it belongs to a chart"
	case slices.ContainsFunc(s.index.listedBy[e.real], func(k *kustomization) bool { return slices.ContainsFunc(k.parts, isInput) }),
		slices.ContainsFunc(builtBy, func(a input.Source) bool { return slices.ContainsFunc(a.Parts, isInput) }):
		return "it is a patch or another input of a kustomization"
	case isListed && len(builtBy) == 0:
		return "it belongs to a component that no kustomization uses"
	case !isListed && s.index.enclosing(e.real) != nil:
		return "it lies in a kustomization's folder without being listed, so it may be a patch"
	case !paths.Within(top, e.real):
		return "the symlink leads outside " + e.top
	}
	return ""
}
