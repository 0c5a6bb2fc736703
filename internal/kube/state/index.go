package state

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// index is the YAML and JSON files at or below some paths. It parses only the documents that mention a kind that is asked for.
type index struct {
	// setting names the config key that gave the paths, for errors.
	setting string
	maxSize int64
	files   []*file
	// plainRoots are the paths that contain no snapshot.
	plainRoots []root
	snapshots  []SnapshotHeader
	// scanned scans all files in parallel on its first call.
	scanned func()
}

type root struct {
	path  string
	files []*file
}

// openIndex lists the files. It skips folders whose names start with a dot, such as the copies in a mounted ConfigMap.
func openIndex(setting string, paths []string, maxSize int64) (*index, error) {
	x := &index{setting: setting, maxSize: maxSize}
	x.scanned = sync.OnceFunc(x.scanAll)
	for _, path := range paths {
		files, snapshots := len(x.files), len(x.snapshots)
		switch err := x.add(path); {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", setting, err)
		case len(x.snapshots) > snapshots:
		case len(x.files) == files:
			return nil, fmt.Errorf("%s: %s holds no .yaml, .yml or .json file", setting, path)
		default:
			x.plainRoots = append(x.plainRoots, root{path, x.files[files:]})
		}
	}
	return x, nil
}

func (x *index) add(root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		x.files = append(x.files, newFile(root, x.maxSize))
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
		case entry.Name() == config.SnapshotFile:
			header, err := ReadSnapshotHeader(path)
			x.snapshots = append(x.snapshots, header)
			return err
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			x.files = append(x.files, newFile(path, x.maxSize))
		}
		return nil
	})
}

// header returns that of the first snapshot among the paths, or the zero header.
func (x *index) header() SnapshotHeader {
	if len(x.snapshots) == 0 {
		return SnapshotHeader{}
	}
	return x.snapshots[0]
}

// scanAll leaves each error with its file.
func (x *index) scanAll() {
	_ = parallel.Each(context.Background(), len(x.files), func(i int) { _, _ = x.files[i].kinds() })
}

// mentioning returns the objects that may be of a kind or define it, in the order of the paths.
// A file that cannot be read hides no other.
func (x *index) mentioning(kind string) (found []*manifest.Object, firstErr error) {
	x.scanned()
	for _, f := range x.files {
		objects, err := f.mentioning(kind)
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("%s: %w", x.setting, manifest.InSetup(err))
		}
		found = append(found, objects...)
	}
	return found, firstErr
}

// crds returns the CRDs of a kind, in the order of the paths.
func (x *index) crds(kind kschema.GroupKind) ([]*schema.CRD, error) {
	objects, err := x.mentioning(kind.Kind)
	var found []*schema.CRD
	for _, o := range objects {
		if crd := schema.NewCRD(o); crd != nil && crd.Kind == kind {
			found = append(found, crd)
		}
	}
	return found, err
}
