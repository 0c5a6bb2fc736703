// Package scan tells which charts, kustomizations and plain manifests a list of paths stands for.
//
// A walk collects charts, kustomizations and files. [Find] turns them into apps to check, and
// [FindEditable] into files that may be rewritten. Both ask an index of the whole repository
// what a file is, since a patch looks like any other manifest.
package scan

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Options steer the search.
type Options struct {
	// MaxSize bounds each file that is read.
	MaxSize int64
	// With Recurse, all plain manifests below a named folder are one app. Include selects among
	// the plain manifests of a walk. Exclude skips files and folders of any kind.
	directory.Options
	// SkipOtherFiles skips a named file that a walk would skip.
	SkipOtherFiles bool
	// Top, if set, is the real path of the repository, for a copy that has no .git.
	Top string
}

// Found is the outcome of a search.
type Found struct {
	Sources []input.Source
	Skipped []finding.Skip
	// Failures are the paths that could not be looked at.
	Failures []finding.Failure
}

// Find returns the apps at or below the paths, and those that the named files belong to.
func Find(ctx context.Context, given []string, options Options) (Found, error) {
	s, err := collect(ctx, given, options)
	if err != nil {
		return Found{}, err
	}
	for _, e := range s.kustomizations {
		s.takeKustomization(e)
	}
	for _, e := range s.charts {
		s.takeChart(e)
	}
	for _, e := range s.files {
		s.takeFile(e)
	}
	for _, e := range s.notManifests {
		if _, isInApp := s.groups[s.groupOf(e)]; isInApp {
			s.skip(e.path, "it holds no manifest, and Argo CD would fail on it in this folder, "+
				"since it has apiVersion:, kind: and metadata:; move it, or mark it "+directory.SkipMarker)
		}
	}
	slices.SortStableFunc(s.Sources, func(a, b input.Source) int { return strings.Compare(a.Path, b.Path) })
	return s.Found, context.Cause(ctx)
}

// takeKustomization leaves a base to the overlays that use it, since it may be incomplete without them.
func (s *search) takeKustomization(e entry) {
	k := s.index.kustomizations[e.real]
	users := s.index.users(e.real)
	switch {
	case !k.isComponent && (e.named || slices.Contains(users, k)):
		s.addKustomization(e.path, k)
	case s.foundAny(users):
	case !k.isComponent:
		s.addKustomization(e.path, k)
	default:
		s.index.cover(e.real)
		s.addUsersOf(e, e.real)
	}
}

func (s *search) takeChart(e entry) {
	switch {
	case e.named && e.real != e.chart:
		s.addOwner(e)
	case e.named || !s.foundAny(s.index.users(e.real)):
		s.addChart(e.path, e.real, "")
	}
}

func (s *search) takeFile(e entry) {
	if !e.named && s.foundAny(s.index.users(e.real)) {
		return
	}
	s.index.cover(e.real)
	switch used := len(s.index.users(e.real)) > 0; {
	case used:
		s.addUsersOf(e, e.real)
	case e.chart != "" && !s.isExampleOfChart(e):
		s.addOwner(e)
	case !s.holdsManifests(e):
	case s.index.enclosing(e.real) != nil && (!e.named || s.options.SkipOtherFiles):
		s.skip(e.path, "it lies in a kustomization's folder, and no kustomization lists it")
	default:
		s.addFile(e)
	}
}

// foundAny reports whether the walk met one of the kustomizations.
func (s *search) foundAny(kustomizations []*kustomization) bool {
	return slices.ContainsFunc(kustomizations, func(k *kustomization) bool { return s.seen[k.dir] })
}

func (s *search) addUsersOf(e entry, real string) {
	roots := s.index.roots(real)
	if len(roots) == 0 {
		s.skip(e.path, "it belongs to a component that no kustomization uses")
	}
	for _, root := range roots {
		top, _ := paths.Real(e.top)
		below, _ := filepath.Rel(top, root.dir)
		if shown := paths.Display(root.dir); !s.excluded(shown, shown+"/", below, below+"/") {
			s.addKustomization(shown, root)
		}
	}
}

// addOwner adds the app that renders a file or folder of a chart.
func (s *search) addOwner(e entry) {
	s.index.cover(e.chart)
	switch {
	case s.index.kustomizations[e.chart] != nil:
		s.addKustomization(paths.Display(e.chart), s.index.kustomizations[e.chart])
	case len(s.index.users(e.chart)) > 0:
		s.addUsersOf(e, e.chart)
	case isExtraValueFile(e.chart, e.real):
		s.addChart(paths.Display(e.chart), e.chart, e.path)
	default:
		s.addChart(paths.Display(e.chart), e.chart, "")
	}
}

func (s *search) addKustomization(path string, k *kustomization) {
	if s.isNew(k.dir) {
		s.Sources = append(s.Sources, s.index.source(path, k))
	}
}

func (s *search) addChart(path, real, valueFile string) {
	switch {
	case !s.isNew(real + "\x00" + valueFile):
	case isLibrary(real, s.options.MaxSize):
		s.skip(path, "a library chart renders nothing by itself")
	default:
		s.Sources = append(s.Sources, input.Source{Path: path, Kind: render.Chart, ValueFile: valueFile})
	}
}

// groupOf returns the folder of the app that a plain file belongs to.
func (s *search) groupOf(e entry) string {
	if s.options.Recurse && !e.named {
		return e.top
	}
	return filepath.Dir(e.path)
}

func (s *search) addFile(e entry) {
	group := s.groupOf(e)
	i, exists := s.groups[group]
	switch {
	case !s.isNew(group + "\x00" + e.real):
	case exists:
		s.Sources[i] = input.Source{Path: group, Kind: render.Directory, Files: append(s.Sources[i].Files, e.path)}
	case e.named:
		s.groups[group] = len(s.Sources)
		s.Sources = append(s.Sources, input.Source{Path: e.path, Kind: render.File, Files: []string{e.path}})
	default:
		s.groups[group] = len(s.Sources)
		s.Sources = append(s.Sources, input.Source{Path: group, Kind: render.Directory, Files: []string{e.path}})
	}
}

func (s *search) isNew(key string) bool {
	known := s.added[key]
	s.added[key] = true
	return !known
}

func (s *search) skip(path, reason string) {
	s.Skipped = append(s.Skipped, finding.Skip{Path: path, Reason: reason})
}

func (s *search) fail(path string, err error) {
	failure := manifest.FailureOf(err)
	failure.Position.File = path
	s.Failures = append(s.Failures, failure)
}
