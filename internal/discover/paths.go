package discover

import (
	"iter"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/render"
)

func realPath(path string) (string, error) { return render.Root("").Resolve(path) }

func within(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

// display spells a real path from the working directory, where that is shorter.
func display(real string) string {
	if here, err := realPath("."); err == nil {
		if relative, err := filepath.Rel(here, real); err == nil && (filepath.IsLocal(relative) || len(relative) < len(real)) {
			return relative
		}
	}
	return real
}

// relativeIfBelow shortens an absolute path, since code hosts know files by their place in the checkout.
func relativeIfBelow(path string) string {
	if here, err := os.Getwd(); err == nil && within(here, path) {
		path, _ = filepath.Rel(here, path)
	}
	return path
}

// upwards yields path and the folders above it, as far as the top of its Git repository.
func upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && !isRepository(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
