package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// entry is a chart, a kustomization or a file that a walk met.
type entry struct {
	// path is spelled as the user did, and real is absolute and without symlinks.
	path, real string
	// top is the named path that it was found at or below.
	top   string
	named bool
	// chart is the real path of the chart that it belongs to, if any.
	chart string
}

type search struct {
	Found
	ctx     context.Context
	options Options
	include glob.Glob
	exclude func(path string) bool
	index   *index

	charts, kustomizations, files []entry
	// notManifests are files with no manifests on which Argo CD would fail.
	notManifests []entry
	// seen has the real paths of the kustomizations among those.
	seen  map[string]bool
	added map[string]bool
	// groups has the index in Sources of each folder of plain manifests.
	groups map[string]int
}

func collect(ctx context.Context, given []string, options Options) (*search, error) {
	s := &search{
		ctx: ctx, options: options, index: newIndex(ctx, options.MaxSize),
		seen: map[string]bool{}, added: map[string]bool{}, groups: map[string]int{},
	}
	var err error
	if s.include, err = glob.Compile(options.Include); err != nil {
		return nil, fmt.Errorf("--include: %q is not a glob: %w", options.Include, err)
	}
	if s.exclude, err = options.Excluder(); err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	s.index.top = options.Top
	for _, path := range given {
		if err := s.start(path); err != nil {
			s.fail(path, err)
		}
	}
	return s, context.Cause(ctx)
}

func (s *search) start(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	path = filepath.Clean(path)
	if filepath.IsAbs(path) {
		path = paths.RelativeIfBelow(path)
	}
	e := entry{path: path, real: path, top: path, named: true}
	if path != "." && s.excluded(path) {
		return nil
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		// A pipe has no place in a repository, and can be read only once.
		s.addFile(e)
		return nil
	}
	if e.real, err = paths.Real(path); err != nil {
		return err
	}
	e.chart = chartOf(e.real)
	switch {
	case !info.IsDir():
		s.files = append(s.files, e)
	case e.chart != "" && isRendered(e.chart, e.real) && !isChart(e.real):
		s.charts = append(s.charts, e)
	default:
		s.walk(e)
	}
	return nil
}

func (s *search) walk(dir entry) {
	if s.index.load(dir.real) != nil {
		s.seen[dir.real] = true
		s.kustomizations = append(s.kustomizations, dir)
	} else if isChart(dir.real) {
		dir.chart = dir.real
		s.charts = append(s.charts, dir)
	}
	if isChart(dir.real) || s.ctx.Err() != nil {
		return
	}
	children, err := os.ReadDir(dir.path)
	if err != nil {
		s.fail(dir.path, err)
	}
	for _, child := range children {
		name := child.Name()
		e := entry{path: filepath.Join(dir.path, name), real: filepath.Join(dir.real, name), top: dir.top, chart: dir.chart}
		below, _ := filepath.Rel(e.top, e.path)
		switch {
		case s.excluded(below, e.path):
		case child.IsDir():
			if !isForeignFolder(name) && !isSnapshot(e.real) && !s.excluded(below+"/", e.path+"/") {
				s.walk(e)
			}
		case child.Type() == fs.ModeSymlink && !s.follow(&e):
		case child.Type() != fs.ModeSymlink && !child.Type().IsRegular():
		case s.options.Include != "" && !s.include.Match(filepath.ToSlash(below)):
		case filepath.Ext(name) == ".jsonnet":
			s.skip(e.path, "Jsonnet is rendered only when its file is named, or by plan")
		case paths.HasManifestExtension(name) && name != config.DefaultFile:
			s.files = append(s.files, e)
		case paths.HasManifestExtension(strings.ToLower(name)) && name != config.DefaultFile:
			s.skip(e.path, "Argo CD and kubectl read only extensions in lower case")
		}
	}
}

// follow resolves a symlink, and reports whether it leads to a file. A walk enters no linked folder.
func (s *search) follow(e *entry) bool {
	info, err := os.Stat(e.path)
	if err == nil {
		e.real, err = paths.Real(e.path)
	}
	switch top, _ := paths.Real(e.top); {
	case errors.Is(err, fs.ErrPermission):
		s.fail(e.path, err)
	case err != nil && paths.HasManifestExtension(e.path):
		s.skip(e.path, "the symlink leads nowhere")
	case err != nil:
	case info.IsDir() && !paths.Within(top, e.real) && !isForeignFolder(filepath.Base(e.path)):
		s.skip(e.path, "a symlink to a folder is followed only when it is named")
	case info.Mode().IsRegular():
		e.chart = chartOf(e.real)
		return true
	}
	return false
}

func (s *search) excluded(spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(path string) bool { return s.exclude(filepath.ToSlash(path)) })
}

func isForeignFolder(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "vendor"
}

func isSnapshot(dir string) bool { return paths.IsFile(filepath.Join(dir, config.SnapshotFile)) }
