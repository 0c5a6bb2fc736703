package render

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Root is a folder that paths may not leave. The zero Root allows every path.
type Root string

// Resolve returns path as an absolute path without symlinks, or an error if that is outside the root.
// The path need not exist. Callers open the result, since that is what was checked.
func (r Root) Resolve(path string) (string, error) {
	resolved, err := realPath(path)
	if err != nil || r == "" {
		return resolved, err
	}
	root, err := realPath(string(r))
	if err != nil {
		return "", err
	}
	if !within(root, resolved) {
		return "", outside(path)
	}
	if holdsGitConfig(strings.TrimPrefix(resolved, root)) {
		return "", inputError(path, "this path leads to Git's own config, which may hold the checkout's credentials")
	}
	return resolved, nil
}

func holdsGitConfig(path string) bool {
	_, below, isInGit := strings.Cut(filepath.ToSlash(strings.ToLower(path))+"/", "/.git/")
	return isInGit && (below == "" || strings.HasPrefix(below, "modules/") || strings.HasPrefix(filepath.Base(below), "config"))
}

func outside(path string) error {
	return inputError(path, "this path leads outside the repository")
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
			return r.checkTree(displayPath(below), seen)
		}
		return nil
	})
}

// realPath resolves the symlinks in as much of path as exists.
func realPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		// ".." starts from the real working directory, and $PWD may name it through a symlink.
		dir, err := workingDirectory()
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, path)
	}
	var missing []string
	for path = filepath.Clean(path); ; path = filepath.Dir(path) {
		resolved, err := filepath.EvalSymlinks(path)
		// The library's error for a loop has no type, and names no file.
		if err != nil && strings.HasSuffix(err.Error(), "too many links") {
			return "", inputError(displayPath(path), "the symlinks in this path form a loop")
		}
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return filepath.Join(append([]string{resolved}, missing...)...), err
		}
		missing = slices.Insert(missing, 0, filepath.Base(path))
	}
}

func workingDirectory() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// displayPath shortens an absolute path for a message: the name of Argo CD's repository copy means nothing to users.
func displayPath(path string) string {
	if dir, err := workingDirectory(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && len(relative) < len(path) {
			return relative
		}
	}
	return path
}

// from returns path as seen from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readRegular reads a file, unless it is a pipe or a device, which might never end.
func readRegular(path string, limit int64) (manifest.Source, error) {
	if _, err := realPath(path); err != nil {
		return manifest.Source{}, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return manifest.Source{}, inputError(path, "this is not a regular file")
	}
	return manifest.ReadFile(path, limit)
}
