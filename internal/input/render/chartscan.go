package render

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

// scannedChart is what the text of a chart, or of one of its dependencies, tells without rendering it.
type scannedChart struct {
	digest [sha256.Size]byte
	traits Traits
	// templates has the files and definitions that call others, or draw random values, or read the clock.
	templates []templateUse
}

// chartScan reads every file of a folder or archive, packed subcharts included.
type chartScan struct {
	scannedChart
	ctx    context.Context
	hash   hash.Hash
	budget int64
}

func scanChart(ctx context.Context, source string) (*scannedChart, error) {
	s := &chartScan{ctx: ctx, hash: sha256.New(), budget: maxUnpacked}
	name := ""
	if !isDir(source) {
		name = "chart.tgz"
	}
	err := s.walk(source, name, 0)
	s.hash.Sum(s.digest[:0])
	return &s.scannedChart, err
}

// walk follows symlinks, as Helm does.
func (s *chartScan) walk(file, name string, depth int) error {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return err
	case s.ctx.Err() != nil:
		return stopped(s.ctx)
	case depth > manifest.MaxDepth/10:
		return inputError(file, "the chart's folders nest too deeply")
	case info.Mode().IsRegular():
		source, err := manifest.ReadFile(file, s.budget)
		if err != nil {
			return err
		}
		fmt.Fprintf(s.hash, "%q %d\n", name, len(source.Data))
		s.hash.Write(source.Data)
		return s.read(name, source.Data, 0)
	case !info.IsDir() || info.Name() == ".git":
		return nil
	}
	entries, err := os.ReadDir(file)
	for _, entry := range entries {
		if err == nil {
			err = s.walk(filepath.Join(file, entry.Name()), path.Join(name, entry.Name()), depth+1)
		}
	}
	return err
}

func (s *chartScan) read(name string, text []byte, depth int) error {
	if s.budget -= int64(len(text)) + 512; s.budget < 0 || depth > maxArchiveDepth {
		return manifest.TooLarge(name, maxUnpacked)
	}
	switch {
	case path.Ext(name) == ".tgz":
		return s.unpack(text, depth)
	case strings.EqualFold(path.Ext(name), ".md"), path.Base(name) == schemaFile, path.Base(name) == "NOTES.txt":
	// Helm runs no template there, though one may read the file and run it.
	case strings.Contains("/"+name, "/crds/") && !bytes.Contains(text, []byte("{{")):
		s.traits.noteKinds(text)
	default:
		s.traits.note(text)
		s.templates = append(s.templates, templateUses(name, text)...)
	}
	return nil
}

func (s *chartScan) unpack(archive []byte, depth int) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil //nolint:nilerr // Helm reports a broken archive, unless it ignores the file.
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return nil //nolint:nilerr // As above, or the end.
		}
		text := make([]byte, min(header.Size, s.budget+1))
		n, _ := io.ReadFull(files, text)
		if err := s.read(header.Name, text[:n], depth+1); err != nil {
			return err
		}
	}
}

// scanWithDependencies scans a chart and the dependencies that a render would add. whole is false if those are not known.
func scanWithDependencies(ctx context.Context, dir string, options Options) (parts []*scannedChart, whole bool, err error) {
	if err := options.Root.CheckTree(dir); err != nil {
		return nil, false, err
	}
	sources, whole := []string{dir}, true
	if plainlyLacksDependencies(dir, options) {
		var more []string
		if more, whole, err = dependencySources(ctx, dir, options); err != nil {
			return nil, false, err
		}
		sources = append(sources, more...)
	}
	for _, source := range sources {
		part, err := options.Cache.scan(ctx, source)
		if err != nil {
			return nil, false, err
		}
		parts = append(parts, part)
	}
	return parts, whole, nil
}

func dependencySources(ctx context.Context, dir string, options Options) (sources []string, whole bool, err error) {
	downloads := options.dependencyDownloads(dir)
	if downloads == nil {
		return nil, false, nil
	}
	pinned, err := pinnedDependencies(dir, options)
	resolved, resolveErr := realPath(dir)
	if err = cmp.Or(err, resolveErr); err != nil {
		return nil, false, err
	}
	for _, d := range pinned.Dependencies {
		source, isLocal := strings.CutPrefix(d.Repository, "file://")
		switch {
		case isLocal:
			source = from(resolved, source)
			err = checkLocalDependency(dir, source, options.Root)
		case d.Repository == "":
			continue
		default:
			source, err = downloadChart(ctx, downloads, pinned.path, d)
		}
		if err != nil {
			return nil, false, err
		}
		sources = append(sources, source)
	}
	return sources, true, nil
}
