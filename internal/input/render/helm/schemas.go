package helm

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

const schemaFile = "values.schema.json"

// CheckSchemas looks at the values.schema.json of a chart and of its subcharts, packed or not. It returns the name of one
// that would make Helm download another. If the chart is confined, it fails on one that would make Helm read a local file.
func CheckSchemas(chart string, isConfined bool) (remote string, err error) {
	search := schemaSearch{isConfined: isConfined, seen: map[string]bool{}}
	err = search.folder(chart, "")
	return search.remote, err
}

// UncheckedValues is the note for a chart whose schemas were skipped to keep Helm off the network.
func UncheckedValues(file, schema string) finding.Note {
	message := "the chart's values were not checked against its schemas, since " + schema + " refers to a URL"
	return finding.Note{Kind: finding.Incomplete, File: file, Message: message}
}

// schemaSearch is the state of CheckSchemas. Its methods take a file's name below the chart, for messages.
type schemaSearch struct {
	isConfined bool
	remote     string
	seen       map[string]bool
	// unpacked counts the bytes taken from the current archive.
	unpacked int64
}

// folder skips what it cannot read, since Helm cannot either.
func (s *schemaSearch) folder(dir, name string) error {
	resolved, err := paths.Real(dir)
	if err != nil || s.seen[resolved] {
		return err
	}
	s.seen[resolved] = true
	if err := s.file(filepath.Join(resolved, schemaFile), path.Join(name, schemaFile)); err != nil {
		return err
	}
	for _, subchart := range subchartsOf(resolved) {
		below := filepath.Join(resolved, "charts", subchart.Name())
		search := s.file
		if paths.IsDir(below) {
			search = s.folder
		}
		if err := search(below, path.Join(name, "charts", subchart.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (s *schemaSearch) file(file, name string) error {
	if !paths.IsFile(file) {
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
	if path.Ext(name) == ".tgz" {
		return s.archive(content, name, depth)
	}
	if path.Base(name) != schemaFile {
		return nil
	}
	schema, err := manifest.Read(name, content, manifest.MaxObjectSize)
	if err != nil {
		return err
	}
	text, _ := schema.Text() // Helm also reads a schema that is not valid UTF-8.
	found := readReferences(text)
	if found.local != "" && s.isConfined {
		return paths.Errorf(redact.Line(name),
			`a %s leads to a local file, and Helm would look for it outside the repository; use "#/..." or an https URL`, found.local)
	}
	if found.remote {
		s.remote = redact.Line(name)
	}
	return nil
}

func (s *schemaSearch) archive(archive io.Reader, name string, depth int) error {
	for header, content := range archiveFiles(archive) {
		s.unpacked += min(header.Size, maxUnpacked) + 512
		if s.unpacked > maxUnpacked || depth > maxArchiveDepth {
			return paths.Errorf(name, "the archive unpacks to more than %d MiB, or nests more than %d archives", maxUnpacked>>20, maxArchiveDepth)
		}
		// Helm takes either separator.
		inner := path.Clean("/" + strings.ReplaceAll(header.Name, `\`, "/"))
		if err := s.content(content, name+redact.Line(path.Dir(inner))+"/"+path.Base(inner), depth+1); err != nil {
			return err
		}
	}
	return nil
}
