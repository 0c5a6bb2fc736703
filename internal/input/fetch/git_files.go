package fetch

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
)

// ListFiles returns the files and symlinks that a commit of the folder would hold, as sorted slash-separated paths.
// If the folder is the top of a Git working tree, what Git ignores is left out. It follows no symlinks below the folder.
func ListFiles(ctx context.Context, dir string) ([]string, error) {
	var files []string
	err := eachFile(ctx, dir, func(name string, _ fs.DirEntry) { files = append(files, name) })
	slices.Sort(files)
	return files, err
}

func eachFile(ctx context.Context, dir string, visit func(name string, entry fs.DirEntry)) error {
	ignored := ignoredByGit(ctx, dir)
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isLeftOut := entry.Name() == ".git" || ignored[name]
		switch {
		case isLeftOut && entry.IsDir():
			return fs.SkipDir
		case !isLeftOut && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink):
			visit(name, entry)
		}
		return context.Cause(ctx)
	})
}

// StrayLink returns the first symlink of a tree that is absolute or leads out of it, or "".
// See CheckOutOfBoundsSymlinks in https://github.com/argoproj/argo-cd/blob/v3.5.1/util/app/path/path.go.
func (s *Store) StrayLink(ctx context.Context, tree Tree) string {
	stray, _ := s.paths.GetContext(ctx, cache.Key("stray link", tree.Dir), func() (stray string, err error) {
		// What cannot be read is found by the app that needs it.
		_ = eachFile(ctx, tree.Dir, func(name string, entry fs.DirEntry) {
			if stray != "" || entry.Type() != fs.ModeSymlink {
				return
			}
			if target, err := os.Readlink(filepath.Join(tree.Dir, name)); err == nil && leadsOut(name, filepath.ToSlash(target)) {
				stray = name
			}
		})
		return stray, context.Cause(ctx)
	})
	return stray
}

// leadsOut goes by a symlink's text alone.
func leadsOut(name, target string) bool {
	return path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target))
}

// ignoredByGit returns what a working tree holds but will not commit. If git fails, that is nothing.
func ignoredByGit(ctx context.Context, dir string) map[string]bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return nil
	}
	output, _ := repository{dir: dir}.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for _, name := range splitListing(output) {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	return ignored
}
