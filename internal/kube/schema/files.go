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

	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Files finds CRDs and other objects in files and folders. It parses only those that mention a kind that is asked for.
type Files struct {
	// SnapshotHeader is that of the first snapshot among the paths, or zero.
	SnapshotHeader

	// setting is the key that named the paths.
	setting string
	files   []*file
	// roots are the paths that are no snapshot.
	roots     []root
	snapshots int
	maxSize   int64
	scan      sync.Once
	scanErr   error
}

type root struct {
	path  string
	files []*file
}

type file struct {
	path string
	// kinds holds every word that follows a "kind:" in the file.
	kinds []string
	// describes is set for a file that is named as a JSON Schema. Its kind is in lower case.
	describes kschema.GroupVersionKind

	scanned sync.Once
	scanErr error

	mu     sync.Mutex
	stream *manifest.Stream
}

// OpenFiles lists the YAML and JSON files at or below the paths. Folders whose names start with a dot
// are skipped, which also spares the copies in a mounted ConfigMap.
func OpenFiles(setting string, paths []string, maxSize int64) (*Files, error) {
	f := &Files{setting: setting, maxSize: maxSize}
	for _, path := range paths {
		files, snapshots := len(f.files), f.snapshots
		if err := f.add(path); err != nil {
			return nil, fmt.Errorf("%s: %w", setting, err)
		}
		switch {
		case f.snapshots > snapshots:
		case len(f.files) == files:
			return nil, fmt.Errorf("%s: %s holds no .yaml, .yml or .json file", setting, path)
		default:
			f.roots = append(f.roots, root{path, f.files[files:]})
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
		f.files = append(f.files, f.newFile(root))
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
				f.SnapshotHeader = header
			}
			return err
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			f.files = append(f.files, f.newFile(path))
		}
		return nil
	})
}

func (f *Files) newFile(path string) *file {
	if f.setting != "schemas" {
		return &file{path: path}
	}
	return &file{path: path, describes: catalogKind(path)}
}

// WithoutSchemas returns the paths that hold neither a CRD, nor a JSON Schema, nor a snapshot.
func (f *Files) WithoutSchemas() []string {
	var paths []string
	for _, r := range f.roots {
		if !slices.ContainsFunc(r.files, func(candidate *file) bool { return candidate.mayHoldSchema(f.maxSize) }) {
			paths = append(paths, r.path)
		}
	}
	return paths
}

// mayHoldSchema is true of a file that cannot be read, which is an error once a kind is looked up.
func (f *file) mayHoldSchema(maxSize int64) bool {
	return !f.describes.Empty() || f.scanOnce(maxSize) != nil || mayDefine(f.kinds, CRDKind.Kind) || slices.Contains(f.kinds, CRDKind.Kind+"List")
}

func (f *file) scanOnce(maxSize int64) error {
	f.scanned.Do(func() { f.scanErr = f.scan(maxSize) })
	return f.scanErr
}

// Find returns the CRDs of a kind, in the order of the paths.
func (f *Files) Find(kind kschema.GroupKind) ([]*CRD, error) {
	objects, err := f.mentioning(kind.Kind)
	var found []*CRD
	for _, o := range objects {
		if crd := NewCRD(o); crd != nil && crd.Kind == kind {
			found = append(found, crd)
		}
	}
	return found, err
}

// Objects returns the objects of a kind, in the order of the paths.
func (f *Files) Objects(kind kschema.GroupKind) ([]*manifest.Object, error) {
	objects, err := f.mentioning(kind.Kind)
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return o.Kind().GroupKind() != kind || o.IsLocal() }), err
}

func (f *Files) mentioning(kind string) ([]*manifest.Object, error) {
	f.scan.Do(func() { f.scanErr = f.scanAll() })
	if f.scanErr != nil {
		return nil, fmt.Errorf("%s: %w", f.setting, manifest.InSetup(f.scanErr))
	}
	var found []*manifest.Object
	for _, candidate := range f.files {
		objects, err := candidate.mentioning(kind, f.maxSize)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.setting, manifest.InSetup(err))
		}
		found = append(found, objects...)
	}
	return found, nil
}

func (f *Files) scanAll() error {
	failures := make([]error, len(f.files))
	_ = parallel.Each(context.Background(), len(f.files), func(i int) { failures[i] = f.files[i].scanOnce(f.maxSize) })
	return errors.Join(failures...)
}

func (f *file) mentioning(kind string, maxSize int64) ([]*manifest.Object, error) {
	// The items of a typed List need not state their kind.
	hasTypedList := slices.Contains(f.kinds, kind+"List")
	if !hasTypedList && !mayDefine(f.kinds, kind) {
		return nil, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.open(maxSize); err != nil {
		return nil, err
	}
	return f.stream.Candidates(func(text []byte) bool { return hasTypedList || mayDefine(statedKinds(text, nil), kind) })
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
