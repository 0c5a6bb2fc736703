package helm

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

const (
	// maxUnpacked bounds all that one archive holds, nested ones included. Helm allows each 100 MiB.
	maxUnpacked     = 256 << 20
	maxArchiveDepth = 16
)

// archiveFiles yields the files of a .tgz, and stops silently at damage. Helm reports that, unless it ignores the archive.
func archiveFiles(archive io.Reader) iter.Seq2[*tar.Header, io.Reader] {
	return func(yield func(*tar.Header, io.Reader) bool) {
		unzipped, err := gzip.NewReader(archive)
		if err != nil {
			return
		}
		files := tar.NewReader(unzipped)
		for {
			if header, err := files.Next(); err != nil || !yield(header, files) {
				return
			}
		}
	}
}

// visitUnpacked visits a file that is inside depth archives, or if it is one, its files. Those take their size from the budget.
func visitUnpacked(name string, content io.Reader, budget *int64, depth int, visit func(string, io.Reader) error) error {
	if path.Ext(name) != ".tgz" {
		return visit(name, content)
	}
	for header, inner := range archiveFiles(content) {
		*budget -= min(header.Size, maxUnpacked) + 512
		if *budget < 0 || depth > maxArchiveDepth {
			const reason = "the archive unpacks to more than %d MiB, or nests more than %d archives"
			return paths.Errorf(redact.Line(name), reason, maxUnpacked>>20, maxArchiveDepth)
		}
		// Helm takes either separator.
		below := path.Clean("/" + strings.ReplaceAll(header.Name, `\`, "/"))
		if err := visitUnpacked(name+below, inner, budget, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// Unpack writes the files of a packed chart into dir, so that dir holds its Chart.yaml. It makes no links.
func Unpack(archive, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return paths.Errorf(archive, "this is not a packed chart: %v", err)
	}
	total := int64(0)
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) && paths.IsFile(filepath.Join(dir, paths.ChartFile)) {
			return nil
		}
		if err != nil {
			return paths.Errorf(archive, "this is not a packed chart: %v", err)
		}
		total += min(header.Size, maxUnpacked) + 4096
		if total > maxUnpacked {
			return paths.Errorf(archive, "the archive unpacks to more than %d MiB", maxUnpacked>>20)
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		_, below, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/")
		if !filepath.IsLocal(below) {
			return paths.Errorf(archive, "the archive has a file outside its chart")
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

// Copy copies a chart as Helm would see it, without .git and following symlinks. The system ends a loop of those with an error.
func Copy(ctx context.Context, source, target string) error {
	if ctx.Err() != nil {
		return renderer.Stopped(ctx)
	}
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return copyFile(source, target)
	case !info.IsDir() || info.Name() == ".git":
		return nil
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(target, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := Copy(ctx, filepath.Join(source, entry.Name()), filepath.Join(target, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	return writeFile(target, in)
}
