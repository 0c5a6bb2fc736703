package discover

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/manifest"
)

// CopyTo copies what a kustomization is built from into the empty folder scratch, and returns where
// to build the copy. The files that edited names get that content.
func (a App) CopyTo(scratch string, edited map[string][]byte, limit int64) (string, error) {
	contents := map[string][]byte{}
	for path, data := range edited {
		real, err := realPath(path)
		if err != nil {
			return "", err
		}
		contents[real] = data
	}
	// The copies keep their whole paths, so that ../base still leads to the base.
	copyOf := func(path string) string { return filepath.Join(scratch, path[len(filepath.VolumeName(path)):]) }
	for _, p := range a.parts {
		if p.isAbsolute && p.role == resource {
			return "", errors.New("it names a resource by an absolute path")
		}
		if err := os.MkdirAll(filepath.Dir(copyOf(p.real)), 0o700); err != nil {
			return "", err
		}
		var err error
		switch data, isEdited := contents[p.real]; {
		case p.role == chartHome:
			err = os.CopyFS(copyOf(p.real), os.DirFS(p.real))
		case p.isDir:
		case isEdited:
			err = os.WriteFile(copyOf(p.real), data, 0o600)
		default:
			err = copyFile(p.real, copyOf(p.real), limit)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	for _, p := range a.parts {
		if p.path == p.real {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(copyOf(p.path)), 0o700); err != nil {
			return "", err
		}
		if err := os.Symlink(copyOf(p.real), copyOf(p.path)); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return copyOf(filepath.Dir(a.parts[0].path)), nil
}

func copyFile(from, to string, limit int64) error {
	source, err := manifest.ReadFile(from, limit)
	if err != nil {
		return err
	}
	return os.WriteFile(to, source.Data, 0o600)
}
