// Package paths resolves and spells the paths of a checkout.
package paths

import (
	"iter"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/preadmit/preadmit/internal/input/render"
)

// Real makes a path absolute, and resolves the symlinks in as much of it as exists.
func Real(path string) (string, error) { return render.Root("").Resolve(path) }

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

// Display spells a real path from the working directory, where that is shorter.
func Display(real string) string {
	if here, err := Real("."); err == nil {
		if relative, err := filepath.Rel(here, real); err == nil && (filepath.IsLocal(relative) || len(relative) < len(real)) {
			return relative
		}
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

// IsRepository reports whether dir is the top of a Git checkout.
func IsRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// KustomizationFile returns the name of the kustomization in dir, or "".
func KustomizationFile(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if IsFile(filepath.Join(dir, name)) {
			return name
		}
	}
	return ""
}

// ChartFile marks a folder as a chart.
const ChartFile = "Chart.yaml"

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsWorkingDirectory reports whether path leads to it.
func IsWorkingDirectory(path string) bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(path)
	return hereErr == nil && thereErr == nil && os.SameFile(here, there)
}
