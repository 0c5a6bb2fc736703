package fetch

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ListFiles returns the files and symlinks that a commit of the folder would hold, as sorted slash-separated paths.
// If the folder is the top of a Git working tree, what Git ignores is left out. It follows no symlinks below the folder.
func ListFiles(ctx context.Context, dir string) ([]string, error) {
	ignored := ignoredByGit(ctx, dir)
	var files []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isLeftOut := entry.Name() == ".git" || ignored[name]
		switch {
		case isLeftOut && entry.IsDir():
			return fs.SkipDir
		case !isLeftOut && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink):
			files = append(files, name)
		}
		return context.Cause(ctx)
	})
	slices.Sort(files)
	return files, err
}

// ignoredByGit returns what a working tree holds but will not commit. If git fails, that is nothing.
func ignoredByGit(ctx context.Context, dir string) map[string]bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return nil
	}
	output, _ := repository{dir: dir}.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(output, "\x00") {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	return ignored
}
