package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Root is a folder that paths may not leave. The zero Root allows every path.
type Root string

// Resolve returns path as an absolute path without symlinks, or an error if that is outside the root.
// The path need not exist. Callers open the result, since that is what was checked.
func (r Root) Resolve(path string) (string, error) {
	resolved, err := Real(path)
	if err != nil || r == "" {
		return resolved, err
	}
	// A root that starts a path with no symlinks has none itself.
	root := string(r)
	if !strings.HasPrefix(resolved, root+string(filepath.Separator)) {
		if root, err = Real(root); err != nil {
			return "", err
		}
	}
	if !Within(root, resolved) {
		return "", Outside(path)
	}
	if holdsGitConfig(strings.TrimPrefix(resolved, root)) {
		return "", Errorf(path, "this path leads to Git's own config, which may hold the checkout's credentials")
	}
	return resolved, nil
}

// Read is [ReadRegular] for a file inside the root.
func (r Root) Read(path string, limit int64) (manifest.Source, error) {
	// Most files that are looked for are not there, and resolving takes a call for each folder.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return manifest.Source{}, err
	}
	if _, err := r.Resolve(path); err != nil {
		return manifest.Source{}, err
	}
	return ReadRegular(path, limit)
}

func holdsGitConfig(path string) bool {
	_, below, isInGit := strings.Cut(filepath.ToSlash(strings.ToLower(path))+"/", "/.git/")
	return isInGit && (below == "" || strings.HasPrefix(below, "modules/") || strings.HasPrefix(filepath.Base(below), "config"))
}

// Outside is the error for a path that leaves its repository.
func Outside(path string) error {
	return Errorf(path, "this path leads outside the repository")
}

// CheckTree fails if path, or a symlink at any depth below it, leads outside the root.
func (r Root) CheckTree(path string) error {
	if r == "" {
		return nil
	}
	return r.checkTree(path, map[string]bool{})
}

func (r Root) checkTree(path string, seen map[string]bool) error {
	resolved, err := r.Resolve(path)
	if err != nil || seen[resolved] {
		return err
	}
	seen[resolved] = true
	return filepath.WalkDir(resolved, func(below string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			return r.checkTree(Display(below), seen)
		}
		return nil
	})
}
