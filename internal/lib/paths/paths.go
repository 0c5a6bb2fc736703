// Package paths resolves and spells the paths of a checkout. [Root] keeps untrusted input inside its repository.
package paths

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Errorf returns a *manifest.InputError about the file or folder at path.
func Errorf(path, format string, args ...any) error {
	return &manifest.InputError{Position: finding.Position{File: path}, Reason: fmt.Sprintf(format, args...)}
}

// Real makes a path absolute, and resolves the symlinks in as much of it as exists.
func Real(path string) (string, error) {
	if !filepath.IsAbs(path) {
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
			return "", Errorf(Display(path), "the symlinks in this path form a loop")
		}
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return filepath.Join(resolved, filepath.Join(missing...)), err
		}
		missing = slices.Insert(missing, 0, filepath.Base(path))
	}
}

// workingDirectory resolves the symlinks that $PWD may have, since ".." starts from the real folder.
func workingDirectory() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// From joins a relative path to dir, and leaves an absolute one as it is.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

// FromTop spells a path as Git does: from the real top of a checkout, and with slashes. It returns "" for a path that leads nowhere.
func FromTop(top, path string) string {
	real, _ := Real(path)
	below, _ := filepath.Rel(top, real)
	return filepath.ToSlash(below)
}

// Display spells a real path from the working directory, where that is shorter.
func Display(real string) string {
	here, err := workingDirectory()
	if err != nil {
		return real
	}
	if relative, err := filepath.Rel(here, real); err == nil && (filepath.IsLocal(relative) || len(relative) < len(real)) {
		return relative
	}
	return real
}

// RelativeIfBelow shortens an absolute path, since code hosts know files by their place in the checkout.
func RelativeIfBelow(path string) string {
	if here, err := os.Getwd(); err == nil && Within(here, path) {
		path, _ = filepath.Rel(here, path)
	}
	return path
}

// Upwards yields path and the folders above it, as far as the top of its Git repository.
func Upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && !IsRepository(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}

// RepositoryOf returns the top of the Git checkout that holds an absolute path.
func RepositoryOf(path string) (top string, found bool) {
	for dir := range Upwards(path) {
		top = dir
	}
	return top, IsRepository(top)
}
