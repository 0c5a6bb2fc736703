package pipeline

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/utils/dump"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/manifest"
)

// maxSetupSize is the most schemas or live objects that are read only to see whether they have changed. A catalog has more.
const maxSetupSize = 64 << 20

// inputsOf returns a digest of all that the members' records depend on. If some of that cannot be told, it is one that no run has again.
func (p *Pipeline) inputsOf(members []*Member, setting cache.Digest) (inputs cache.Digest, isKeepable bool) {
	if p.Results == nil {
		return cache.DigestOf(rand.Text()), false
	}
	inputs = setting.With("records", kyverno.FindProgram().Stamp, fmt.Sprint(p.Clusters.Catalog != nil))
	for _, m := range members {
		app, texts := m.App, textsOf(&m.App)
		app.Deployer, app.Sources = nil, slices.Clone(app.Sources)
		for i := range app.Sources {
			app.Sources[i].Data = nil
		}
		inputs = inputs.With(m.Cluster, fmt.Sprint(m.Base != nil), string(texts[:]), dump.ForHash(app))
		for _, path := range slices.Concat(app.Settings.Schemas, app.Settings.Cluster) {
			files, err := p.setupFiles.Get(path, func() (cache.Digest, error) { return digestOfFiles(path) })
			if err != nil {
				return cache.DigestOf(rand.Text()), false
			}
			inputs = inputs.With(string(files[:]))
		}
	}
	return inputs, true
}

func textsOf(app *deploy.App) cache.Digest {
	texts := make([][]byte, len(app.Sources))
	for i, source := range app.Sources {
		texts[i] = source.Data
	}
	return cache.DigestOf(texts...)
}

var errNotKeepable = errors.New("the files cannot be read twice, or are too large")

// digestOfFiles covers a file, or what package state reads of a folder. It does not open a pipe, which can be read only once.
func digestOfFiles(root string) (digest cache.Digest, err error) {
	sizes := map[string]int64{}
	total := int64(0)
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += string(filepath.Separator) // That makes the walk follow a root that is a link.
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || (entry.IsDir() && (path == root || !strings.HasPrefix(entry.Name(), "."))) {
			return err
		}
		if entry.IsDir() {
			return filepath.SkipDir
		}
		info, err := os.Stat(path)
		if err != nil || info.IsDir() {
			return err
		}
		sizes[path] = info.Size()
		total += info.Size()
		if total > maxSetupSize || !info.Mode().IsRegular() {
			return errNotKeepable
		}
		return nil
	})
	for _, path := range slices.Sorted(maps.Keys(sizes)) {
		if err == nil {
			var file manifest.Source
			file, err = manifest.ReadFile(path, sizes[path])
			digest = cache.DigestOf(digest[:], []byte(path), file.Data)
		}
	}
	return digest, err
}
