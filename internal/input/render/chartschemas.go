package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	schemaFile = "values.schema.json"
	// maxUnpacked bounds all that one archive holds, nested ones included. Helm allows each 100 MiB.
	maxUnpacked     = 256 << 20
	maxArchiveDepth = 16
)

// schemaSearch visits the values.schema.json of a chart and of its subcharts, packed or not.
type schemaSearch struct {
	visit func(manifest.Source) error
	seen  map[string]bool
	// unpacked counts the bytes taken from the current archive.
	unpacked int64
}

// eachSchema names each schema by its path below the chart.
func eachSchema(chart string, visit func(manifest.Source) error) error {
	return (&schemaSearch{visit: visit, seen: map[string]bool{}}).folder(chart, "")
}

// folder skips what it cannot read, since Helm cannot either.
func (s *schemaSearch) folder(dir, name string) error {
	resolved, err := realPath(dir)
	if err != nil || s.seen[resolved] {
		return err
	}
	s.seen[resolved] = true
	if err := s.file(filepath.Join(resolved, schemaFile), path.Join(name, schemaFile)); err != nil {
		return err
	}
	if !isDir(filepath.Join(resolved, "charts")) {
		return nil
	}
	subcharts, _ := os.ReadDir(filepath.Join(resolved, "charts"))
	for _, subchart := range subcharts {
		search, below := s.file, filepath.Join(resolved, "charts", subchart.Name())
		if isDir(below) {
			search = s.folder
		}
		if err := search(below, path.Join(name, "charts", subchart.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (s *schemaSearch) file(file, name string) error {
	if !isRegular(file) {
		return nil
	}
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	s.unpacked = 0
	return s.content(content, name, 0)
}

func (s *schemaSearch) content(content io.Reader, name string, depth int) error {
	switch {
	case path.Base(name) == schemaFile:
		source, err := manifest.Read(name, content, manifest.MaxObjectSize)
		if err != nil {
			return err
		}
		source.Data = bytes.TrimPrefix(source.Data, []byte("\uFEFF"))
		return s.visit(source)
	case path.Ext(name) == ".tgz":
		return s.archive(content, name, depth)
	}
	return nil
}

func (s *schemaSearch) archive(content io.Reader, name string, depth int) error {
	unzipped, err := gzip.NewReader(content)
	if err != nil {
		return nil //nolint:nilerr // Helm reports a broken archive, unless it ignores the file.
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return nil //nolint:nilerr // As above, or the end.
		}
		if s.unpacked += min(header.Size, maxUnpacked) + 512; s.unpacked > maxUnpacked || depth > maxArchiveDepth {
			return inputError(name, "the archive unpacks to more than %d MiB, or nests more than %d archives", maxUnpacked>>20, maxArchiveDepth)
		}
		// Helm takes either separator.
		inner := path.Clean("/" + strings.ReplaceAll(header.Name, `\`, "/"))
		if err := s.content(files, name+printable(path.Dir(inner))+"/"+path.Base(inner), depth+1); err != nil {
			return err
		}
	}
}
