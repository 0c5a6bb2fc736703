package plan

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Only a root whose content stays the same counts as moved. One that is merely alike may be
// another environment's, and judging an update against that would give false errors.

func exists(path string) bool { return paths.IsFile(path) || paths.IsDir(path) }

// isGone reports whether the working tree lacks a path of the base.
func (b *baseRevision) isGone(path string) bool { return exists(path) && !exists(b.respell(path)) }

// movedTo returns the path of the base that is gone, and that the working tree has at another, or "".
func (b *baseRevision) movedTo(current string) (old string) {
	top := b.options.Store.Root()
	_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
		if below, _ := filepath.Rel(top, path); !exists(filepath.Join(b.top, below)) && isSame(path, current) {
			old = path
			return fs.SkipAll
		}
		return nil
	})
	return old
}

// isRenamedTo reports whether an environment that only the working tree has got a root of old's.
func (b *baseRevision) isRenamedTo(old, env argocd.Environment) bool {
	isKnown := len(b.environment(env).RootSources) > 0
	return !isKnown && slices.ContainsFunc(old.RootSources, func(was input.Source) bool {
		return b.isGone(was.Path) && slices.ContainsFunc(env.RootSources, func(now input.Source) bool {
			return isSame(was.Path, now.Path) && (was.ValueFile+now.ValueFile == "" || isSame(was.ValueFile, now.ValueFile))
		})
	})
}

// isSame compares two files or folders, and follows no symlink.
func isSame(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	switch {
	case errA != nil || errB != nil || infoA.Mode().Type() != infoB.Mode().Type():
		return false
	case infoA.IsDir():
		entriesA, _ := os.ReadDir(a)
		entriesB, _ := os.ReadDir(b)
		return slices.EqualFunc(entriesA, entriesB, func(one, other fs.DirEntry) bool {
			return one.Name() == other.Name() && isSame(filepath.Join(a, one.Name()), filepath.Join(b, other.Name()))
		})
	case !infoA.Mode().IsRegular() || infoA.Size() != infoB.Size():
		return false
	}
	fileA, errA := manifest.ReadFile(a, manifest.DefaultMaxSize)
	fileB, errB := manifest.ReadFile(b, manifest.DefaultMaxSize)
	return errA == nil && errB == nil && bytes.Equal(fileA.Data, fileB.Data)
}
