package render

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Downloads fetches what a source names outside its own repository. What it returns is only
// read, and must stay in place until the render ends. It must be safe for concurrent use.
type Downloads interface {
	// Chart returns the path of a .tgz. The repository is an http(s):// or oci:// URL, or "@" and
	// a name known to Helm. The version may be a range, or empty for the latest.
	Chart(ctx context.Context, repository, name, version string) (archive string, err error)
	// Git returns a tree without .git. An empty revision means the default branch.
	Git(ctx context.Context, repoURL, revision string) (dir string, err error)
	// File returns the path of what an http(s):// URL serves.
	File(ctx context.Context, url string) (path string, err error)
}

func downloadError(what string, err error) error {
	return fmt.Errorf("cannot download %s: %w", printable(what), err)
}

// downloadChart fetches a chart that the file listedIn names.
func downloadChart(ctx context.Context, downloads Downloads, listedIn string, chart dependency) (string, error) {
	repository := chart.Repository
	if alias, ok := strings.CutPrefix(repository, "alias:"); ok {
		repository = "@" + alias
	}
	if !isWeb(repository) && !strings.HasPrefix(repository, "oci://") && !strings.HasPrefix(repository, "@") {
		return "", inputError(listedIn, "the repository of the chart %q is not an https:// or oci:// URL; no Helm plugin is run", chart.Name)
	}
	archive, err := downloads.Chart(ctx, repository, chart.Name, chart.Version)
	if err != nil {
		return "", fmt.Errorf("%s: %w", listedIn, downloadError("the chart "+chart.Name+" "+chart.Version+" from the chart repository "+repository, err))
	}
	return archive, nil
}

// UnpackChart writes the files of a packed chart into dir, so that dir holds its Chart.yaml. It makes no links.
func UnpackChart(archive, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return inputError(archive, "this is not a packed chart: %v", err)
	}
	total := int64(0)
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) && holds(dir, chartFile) {
			return nil
		}
		if err != nil {
			return inputError(archive, "this is not a packed chart: %v", err)
		}
		if total += min(header.Size, maxUnpacked) + 4096; total > maxUnpacked {
			return inputError(archive, "the archive unpacks to more than %d MiB", maxUnpacked>>20)
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		_, below, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/")
		if !filepath.IsLocal(below) {
			return inputError(archive, "the archive has a file outside its chart")
		}
		if err := writeFile(filepath.Join(dir, below), files); err != nil {
			return err
		}
	}
}

func writeFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
