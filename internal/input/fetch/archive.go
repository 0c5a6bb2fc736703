package fetch

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// eachInArchive calls visit for each entry of a tar file, compressed or not, that unpacks to at most limit bytes.
func eachInArchive(archive, what string, limit int64, visit func(header *tar.Header, content io.Reader) error) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	buffered := bufio.NewReader(file)
	unpacked := &io.LimitedReader{R: buffered, N: limit}
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked.R, err = gzip.NewReader(buffered)
	}
	for entries := tar.NewReader(unpacked); err == nil; {
		var header *tar.Header
		if header, err = entries.Next(); err == nil {
			err = visit(header, entries)
		}
	}
	switch {
	case unpacked.N == 0:
		return tooLarge(what+", unpacked,", limit)
	case errors.Is(err, io.EOF):
		return nil
	case is[*RefusedError](err) || is[*fs.PathError](err):
		return err
	}
	return refused("%s is not a valid archive: %v", what, err)
}

// checkChart keeps a login page or a cut-off download from being cached forever.
func checkChart(archive, what string, limit int64) error {
	hasMetadata := false
	err := eachInArchive(archive, what, limit, func(header *tar.Header, _ io.Reader) error {
		_, name, _ := strings.Cut(path.Clean(header.Name), "/")
		hasMetadata = hasMetadata || name == "Chart.yaml"
		return nil
	})
	if err == nil && !hasMetadata {
		return refused("%s has no Chart.yaml", what)
	}
	return err
}

type archiveLayout int

const (
	asPacked archiveLayout = iota
	// withinTopFolder drops the folder in which a chart's archive holds everything.
	withinTopFolder
)

// linkPolicy says what becomes of a symlink in an archive.
type linkPolicy bool

const (
	noLinks linkPolicy = false
	// innerLinks keeps those that stay inside.
	innerLinks linkPolicy = true
)

// unpack writes an archive's files into dir, and refuses devices.
func unpack(archive string, layout archiveLayout, links linkPolicy, dir, what string, limit int64) error {
	return writeTree(dir, what, limit, func(w *treeWriter) error {
		return eachInArchive(archive, what, limit, func(header *tar.Header, content io.Reader) error {
			if path.IsAbs(header.Name) || slices.Contains(strings.Split(header.Name, "/"), "..") {
				return refused("%s holds the unsafe path %q", what, header.Name)
			}
			name := path.Clean(header.Name)
			if layout == withinTopFolder {
				_, name, _ = strings.Cut(name, "/")
			}
			// Some charts were packed with their .git.
			isInGit := slices.Contains(strings.Split(name, "/"), ".git")
			switch {
			case name == "" || isInGit || header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
				return nil
			case header.Typeflag == tar.TypeSymlink && links == innerLinks && !leadsOut(name, header.Linkname):
				return w.symlink(name, strings.NewReader(header.Linkname))
			case header.Typeflag != tar.TypeReg:
				return refused("%s holds %q, which is a link or a special file", what, header.Name)
			}
			return w.file(name, content, false)
		})
	})
}
