package helm

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// scannedChart is what the text of a chart, or of one of its dependencies, tells without rendering it.
type scannedChart struct {
	digest [sha256.Size]byte
	traits Traits
	// templates has the files and definitions that call others, or use random values or the clock.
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
	if !paths.IsDir(source) {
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
		return renderer.Stopped(s.ctx)
	case depth > manifest.MaxDepth/10:
		return paths.Errorf(file, "the chart's folders nest too deeply")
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

// read notes one file, which is inside depth archives.
func (s *chartScan) read(name string, text []byte, depth int) error {
	s.budget -= int64(len(text)) + 512
	if s.budget < 0 || depth > maxArchiveDepth {
		return manifest.TooLarge(name, maxUnpacked)
	}
	switch {
	case path.Ext(name) == ".tgz":
		return s.unpack(text, depth)
	case strings.EqualFold(path.Ext(name), ".md"), path.Base(name) == schemaFile, path.Base(name) == "NOTES.txt":
		// These give no manifests.
	case strings.Contains("/"+name, "/crds/") && !bytes.Contains(text, []byte("{{")):
		// Helm does not template crds/. A file there with "{{" still counts as a template, since the chart may pass it to tpl.
		s.traits.noteKinds(text)
	default:
		s.traits.note(text)
		s.templates = append(s.templates, templateUses(name, text)...)
	}
	return nil
}

func (s *chartScan) unpack(archive []byte, depth int) error {
	for header, content := range archiveFiles(bytes.NewReader(archive)) {
		text := make([]byte, min(header.Size, s.budget+1))
		n, _ := io.ReadFull(content, text)
		if err := s.read(header.Name, text[:n], depth+1); err != nil {
			return err
		}
	}
	return nil
}

// scan scans the chart and the dependencies that a render would add. isComplete is false if only Helm can fetch those.
func (c Chart) scan(ctx context.Context) (parts []*scannedChart, isComplete bool, err error) {
	if err := c.Root.CheckTree(c.Dir); err != nil {
		return nil, false, err
	}
	var added []string
	isComplete = !c.hasTooFewSubcharts()
	if !isComplete {
		if added, isComplete, err = c.locateDependencies(ctx); err != nil {
			return nil, false, err
		}
	}
	for _, source := range append([]string{c.Dir}, added...) {
		part, err := c.Cache.scan(ctx, source)
		if err != nil {
			return nil, false, err
		}
		parts = append(parts, part)
	}
	return parts, isComplete, nil
}

// locateDependencies returns the folder or archive of each dependency that is not in charts/.
func (c Chart) locateDependencies(ctx context.Context) (sources []string, found bool, err error) {
	downloads := c.dependencyDownloads()
	if downloads == nil {
		return nil, false, nil
	}
	pinned, err := c.pinnedDependencies()
	if err != nil {
		return nil, false, err
	}
	for _, d := range pinned.Dependencies {
		var source string
		switch {
		case d.Repository == "":
			continue
		case d.isLocal():
			source, err = c.localFolder(d)
		default:
			source, err = Download(ctx, downloads, pinned.path, d)
		}
		if err != nil {
			return nil, false, err
		}
		sources = append(sources, source)
	}
	return sources, true, nil
}
