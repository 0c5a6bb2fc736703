package fix

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// copyApp copies what a kustomization is built from into the empty folder scratch, and returns where
// to build the copy. The files that edited names get that content.
func copyApp(a app.App, scratch string, edited map[string][]byte, limit int64) (string, error) {
	contents := map[string][]byte{}
	for path, data := range edited {
		real, err := paths.Real(path)
		if err != nil {
			return "", err
		}
		contents[real] = data
	}
	// The copies keep their whole paths, so that ../base still leads to the base.
	copyOf := func(path string) string { return filepath.Join(scratch, path[len(filepath.VolumeName(path)):]) }
	for _, p := range a.Parts {
		if p.IsAbsolute && p.Role == app.Resource {
			return "", errors.New("it names a resource by an absolute path")
		}
		if err := os.MkdirAll(filepath.Dir(copyOf(p.Real)), 0o700); err != nil {
			return "", err
		}
		var err error
		switch data, isEdited := contents[p.Real]; {
		case p.Role == app.ChartHome:
			err = os.CopyFS(copyOf(p.Real), os.DirFS(p.Real))
		case p.IsDir:
		case isEdited:
			err = os.WriteFile(copyOf(p.Real), data, 0o600)
		default:
			err = copyFile(p.Real, copyOf(p.Real), limit)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	for _, p := range a.Parts {
		if p.Path == p.Real {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(copyOf(p.Path)), 0o700); err != nil {
			return "", err
		}
		if err := os.Symlink(copyOf(p.Real), copyOf(p.Path)); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	dir := filepath.Dir(a.Parts[0].Path)
	// Argo CD's overrides change the build too.
	if overrides := filepath.Join(dir, ".argocd-source.yaml"); paths.IsFile(overrides) {
		return copyOf(dir), copyFile(overrides, copyOf(overrides), limit)
	}
	return copyOf(dir), nil
}

func copyFile(from, to string, limit int64) error {
	source, err := manifest.ReadFile(from, limit)
	if err != nil {
		return err
	}
	return os.WriteFile(to, source.Data, 0o600)
}
