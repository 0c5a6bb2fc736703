package paths

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// ChartFile marks a folder as a chart.
const ChartFile = "Chart.yaml"

// KustomizationFiles are the names that kustomize looks for, in its order.
var KustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// KustomizationFile returns the name of the kustomization in dir, or "".
func KustomizationFile(dir string) string {
	for _, name := range KustomizationFiles {
		if IsFile(filepath.Join(dir, name)) {
			return name
		}
	}
	return ""
}

// HasManifestExtension reports whether path is named as YAML or JSON. As in Argo CD, case matters.
func HasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsRepository reports whether dir is the top of a Git checkout.
func IsRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// IsWorkingDirectory reports whether path leads to the working directory.
func IsWorkingDirectory(path string) bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(path)
	return hereErr == nil && thereErr == nil && os.SameFile(here, there)
}

// ReadRegular reads a file of at most limit bytes. It refuses a pipe or a device, which might never end.
func ReadRegular(path string, limit int64) (manifest.Source, error) {
	switch info, err := os.Stat(path); {
	case err == nil && !info.Mode().IsRegular():
		return manifest.Source{}, Errorf(path, "this is not a regular file")
	case err != nil:
		if _, err := Real(path); err != nil { // It has the better words for a loop.
			return manifest.Source{}, err
		}
	}
	return manifest.ReadFile(path, limit)
}
