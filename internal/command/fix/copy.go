package fix

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// copyApp copies what a kustomization is built from into the empty folder scratch, and returns where
// to build the copy. The files that edited names get that content.
func copyApp(a input.Source, scratch string, edited map[string][]byte, limit int64) (string, error) {
	contents := map[string][]byte{}
	for path, data := range edited {
		real, err := paths.Real(path)
		if err != nil {
			return "", err
		}
		contents[real] = data
	}
	// The copies keep their full paths, so that ../base still leads to the base.
	copyOf := func(path string) string { return filepath.Join(scratch, path[len(filepath.VolumeName(path)):]) }
	for _, p := range a.Parts {
		if p.IsAbsolute && p.Role == input.Resource {
			return "", errors.New("it names a resource by an absolute path")
		}
		if err := copyPart(p, copyOf(p.Real), contents, limit); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	if err := copySymlinks(a.Parts, copyOf); err != nil {
		return "", err
	}
	dir := filepath.Dir(a.Parts[0].Path)
	// Argo CD's overrides change the build too.
	if overrides := filepath.Join(dir, ".argocd-source.yaml"); paths.IsFile(overrides) {
		return copyOf(dir), copyFile(overrides, copyOf(overrides), limit)
	}
	return copyOf(dir), nil
}

func copyPart(p input.Part, to string, edited map[string][]byte, limit int64) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	switch data, isEdited := edited[p.Real]; {
	case p.Role == input.ChartHome:
		return os.CopyFS(to, os.DirFS(p.Real))
	case p.IsDir:
		return nil
	case isEdited:
		return os.WriteFile(to, data, 0o600)
	}
	return copyFile(p.Real, to, limit)
}

func copySymlinks(parts []input.Part, copyOf func(path string) string) error {
	for _, p := range parts {
		if p.Path == p.Real {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(copyOf(p.Path)), 0o700); err != nil {
			return err
		}
		if err := os.Symlink(copyOf(p.Real), copyOf(p.Path)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func copyFile(from, to string, limit int64) error {
	source, err := manifest.ReadFile(from, limit)
	if err != nil {
		return err
	}
	return os.WriteFile(to, source.Data, 0o600)
}
