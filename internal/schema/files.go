package schema

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/parallel"
)

// Files finds CRDs in files and folders. It parses only those that may define a kind that is asked for.
type Files struct {
	// KubeVersion is the version of the first snapshot among the paths, or "".
	KubeVersion string

	files     []*file
	snapshots int
	maxSize   int64
	scan      sync.Once
	scanErr   error
}

type file struct {
	path string
	// kinds holds every word that follows a "kind:" in the file.
	kinds []string

	mu     sync.Mutex
	stream *manifest.Stream
}

// OpenFiles lists the YAML and JSON files at or below the paths. Folders whose names start with a dot
// are passed over, which also spares the copies in a mounted ConfigMap.
func OpenFiles(paths []string, maxSize int64) (*Files, error) {
	f := &Files{maxSize: maxSize}
	for _, path := range paths {
		count := len(f.files) + f.snapshots
		if err := f.add(path); err != nil {
			return nil, fmt.Errorf("schemas: %w", err)
		}
		if len(f.files)+f.snapshots == count {
			return nil, fmt.Errorf("schemas: %s holds no .yaml, .yml or .json file", path)
		}
	}
	return f, nil
}

func (f *Files) add(root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		f.files = append(f.files, &file{path: root})
		return nil
	}
	// The separator makes the walk follow a root that is a link.
	return filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(path) != filepath.Clean(root):
			return filepath.SkipDir
		case entry.IsDir():
		case entry.Name() == SnapshotFile:
			header, err := ReadSnapshotHeader(path)
			if f.snapshots++; f.snapshots == 1 {
				f.KubeVersion = header.KubeVersion
			}
			return err
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			f.files = append(f.files, &file{path: path})
		}
		return nil
	})
}

// Find returns the CRDs of a kind, in the order of the paths.
func (f *Files) Find(kind kschema.GroupKind) ([]*CRD, error) {
	f.scan.Do(func() { f.scanErr = f.scanAll() })
	if f.scanErr != nil {
		return nil, fmt.Errorf("schemas: %w", manifest.InSetup(f.scanErr))
	}
	var found []*CRD
	for _, candidate := range f.files {
		if !mayDefine(candidate.kinds, kind.Kind) {
			continue
		}
		crds, err := candidate.find(kind, f.maxSize)
		if err != nil {
			return nil, fmt.Errorf("schemas: %w", manifest.InSetup(err))
		}
		found = append(found, crds...)
	}
	return found, nil
}

func (f *Files) scanAll() error {
	failures := make([]error, len(f.files))
	_ = parallel.Each(context.Background(), len(f.files), func(i int) { failures[i] = f.files[i].scan(f.maxSize) })
	return errors.Join(failures...)
}

func (f *file) find(kind kschema.GroupKind, maxSize int64) ([]*CRD, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.open(maxSize); err != nil {
		return nil, err
	}
	objects, err := f.stream.Candidates(func(text []byte) bool { return mayDefine(statedKinds(text, nil), kind.Kind) })
	var found []*CRD
	for _, o := range objects {
		if crd := NewCRD(o); crd != nil && crd.Kind == kind {
			found = append(found, crd)
		}
	}
	return found, err
}

func (f *file) open(maxSize int64) error {
	if f.stream != nil {
		return nil
	}
	source, err := manifest.ReadFile(f.path, maxSize)
	if err == nil {
		f.stream, err = manifest.Open(source)
	}
	return err
}
