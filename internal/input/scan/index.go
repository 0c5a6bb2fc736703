package scan

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// index knows which kustomizations and charts use which files. All its paths are real ones.
type index struct {
	ctx   context.Context
	limit int64
	top   string
	// kustomizations has nil for a folder that is known to hold none.
	kustomizations map[string]*kustomization
	listedBy       map[string][]*kustomization
	// linkedByChart has the files and folders that a symlink in a chart leads to.
	linkedByChart    map[string]bool
	covered, scanned map[string]bool
}

func newIndex(ctx context.Context, limit int64) *index {
	return &index{
		ctx: ctx, limit: limit, kustomizations: map[string]*kustomization{}, listedBy: map[string][]*kustomization{},
		linkedByChart: map[string]bool{}, covered: map[string]bool{}, scanned: map[string]bool{},
	}
}

// load returns the kustomization in dir, or nil, and reads those that it uses.
func (x *index) load(dir string) *kustomization {
	if k, known := x.kustomizations[dir]; known {
		return k
	}
	name := paths.KustomizationFile(dir)
	if name == "" {
		x.kustomizations[dir] = nil
		return nil
	}
	k := readKustomization(dir, name, x.limit)
	x.kustomizations[dir] = k
	for _, p := range k.parts {
		if p.Role == input.ChartHome {
			charts, _ := os.ReadDir(p.Real)
			for _, chart := range charts {
				path := filepath.Join(p.Real, chart.Name())
				x.listedBy[path] = append(x.listedBy[path], k)
			}
			continue
		}
		x.listedBy[p.Real] = append(x.listedBy[p.Real], k)
		if p.IsDir {
			x.load(p.Real)
		}
	}
	return k
}

// cover reads the kustomizations that could use path: all of its Git repository's or, outside
// a repository, those in the nearest few thousand folders.
func (x *index) cover(path string) {
	if x.top != "" && paths.Within(x.top, path) {
		x.scan(x.top, math.MaxInt)
		return
	}
	dir := filepath.Dir(path)
	if paths.IsRepository(path) {
		dir = path
	}
	if x.covered[dir] {
		return
	}
	x.covered[dir] = true
	above := slices.Collect(paths.Upwards(dir))
	for _, dir := range above {
		x.load(dir)
	}
	if top := above[len(above)-1]; paths.IsRepository(top) {
		x.scan(top, math.MaxInt)
		return
	}
	budget := 5000
	for _, dir := range above {
		if isCommonGround(dir) {
			return
		}
		budget = x.scan(dir, budget)
	}
}

// isCommonGround reports whether dir holds unrelated things, so that no project starts at or above it.
func isCommonGround(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == filepath.Dir(dir) || slices.ContainsFunc([]string{home, os.TempDir()}, func(common string) bool {
		real, err := filepath.EvalSymlinks(common)
		return err == nil && real == dir
	})
}

// scan looks at the folders below top, the shallow ones first, and returns what is left of the budget.
func (x *index) scan(top string, budget int) int {
	for queue := []string{top}; len(queue) > 0 && budget > 0 && x.ctx.Err() == nil; queue = queue[1:] {
		dir := queue[0]
		if x.scanned[dir] {
			continue
		}
		x.scanned[dir] = true
		budget--
		children, _ := os.ReadDir(dir) // What cannot be read cannot be built either.
		for _, child := range children {
			name := child.Name()
			switch path := filepath.Join(dir, name); {
			case child.IsDir() && name != ".git" && name != "node_modules":
				queue = append(queue, path)
			case isKustomizationFile(name):
				x.load(dir)
			case child.Type() == fs.ModeSymlink && chartOf(dir) != "":
				if target, err := filepath.EvalSymlinks(path); err == nil {
					x.linkedByChart[target] = true
				}
			}
		}
	}
	return budget
}

// users returns the kustomizations that use a file or folder, however indirectly.
func (x *index) users(path string) []*kustomization {
	var users []*kustomization
	seen := map[*kustomization]bool{}
	for queue := []string{path}; len(queue) > 0; queue = queue[1:] {
		for _, k := range x.listedBy[queue[0]] {
			if !seen[k] {
				seen[k] = true
				users = append(users, k)
				queue = append(queue, k.dir)
			}
		}
	}
	return users
}

// roots returns those of the users that can be built and that no such other one uses.
func (x *index) roots(path string) []*kustomization {
	return slices.DeleteFunc(x.users(path), func(k *kustomization) bool {
		above := x.users(k.dir)
		inCycle := slices.Contains(above, k)
		return k.isComponent || (!inCycle && slices.ContainsFunc(above, func(user *kustomization) bool { return !user.isComponent }))
	})
}

// enclosing returns the nearest kustomization at or above path, or nil.
func (x *index) enclosing(path string) *kustomization {
	for dir := range paths.Upwards(filepath.Dir(path)) {
		if k := x.load(dir); k != nil {
			return k
		}
	}
	return nil
}

// source gathers the parts of all the levels of a kustomization.
func (x *index) source(path string, top *kustomization) input.Source {
	built := input.Source{Path: path, Kind: render.Kustomization}
	type level struct {
		*kustomization
		// isPlugin says that the level's resources are configs, not objects.
		isPlugin bool
	}
	seen := map[level]bool{}
	for queue := []level{{top, false}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.kustomization == nil || seen[at] {
			continue
		}
		seen[at] = true
		built.Affixes = append(built.Affixes, at.affixes...)
		for _, p := range at.parts {
			if at.isPlugin && p.Role == input.Resource {
				p.Role = input.Plugin
			}
			built.Parts = append(built.Parts, p)
			if p.IsDir && p.Role != input.ChartHome {
				queue = append(queue, level{x.kustomizations[p.Real], p.Role == input.Plugin})
			}
		}
	}
	return built
}

// Kustomization returns the app in dir with its parts, of which it leaves out those outside root.
func Kustomization(ctx context.Context, dir string, root paths.Root, limit int64) input.Source {
	x := newIndex(ctx, limit)
	real, _ := paths.Real(dir) // A path that cannot be resolved holds no kustomization.
	built := x.source(dir, x.load(real))
	built.Parts = slices.DeleteFunc(built.Parts, func(p input.Part) bool { return root != "" && !paths.Within(string(root), p.Real) })
	return built
}

// Children returns the kustomizations that the one in dir lists, and its resource files as one more app.
// isComplete is false if it lists one that is not on the disk.
func Children(ctx context.Context, dir string, limit int64) (children []input.Source, isComplete bool) {
	x := newIndex(ctx, limit)
	real, _ := paths.Real(dir) // A path that cannot be resolved holds no kustomization.
	parent := x.load(real)
	if parent == nil {
		return nil, true
	}
	files := input.Source{Path: dir, Kind: render.Directory}
	for _, p := range parent.parts {
		switch child := x.kustomizations[p.Real]; {
		case p.Role != input.Resource:
		case !p.IsDir:
			files.Files = append(files.Files, paths.Display(p.Real))
		case child != nil && !child.isComponent:
			children = append(children, x.source(paths.Display(p.Real), child))
		}
	}
	if files.Files != nil && children != nil {
		children = append(children, files)
	}
	return children, !parent.lacksResource
}
