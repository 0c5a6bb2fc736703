package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/dump"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// maxSetupSize is the most schemas or live objects that are read only to see whether they have changed. A catalog has more.
const maxSetupSize = 64 << 20

// addKeys names each member's entry in the cache. It returns false if some of what a verdict depends on cannot be told.
func (p *Pipeline) addKeys(g *Group) bool {
	if g.Base != nil && !g.Base.hasKeys {
		return false
	}
	setting := g.Setting.With("verdict", kyverno.FindProgram().Stamp, fmt.Sprint(p.Clusters.Catalog != nil, g.Copy != ""))
	portable, namesakes := g.portable(), map[cache.Digest]int{}
	for _, m := range g.Members {
		terms, err := p.termsOf(m, portable)
		if err != nil {
			return false
		}
		m.terms = setting.With(terms...)
		key := m.terms.With(string(m.texts[:]), fmt.Sprint(m.App.Unstable, m.Base != nil))
		for _, source := range m.App.Sources {
			key = key.With(portable.Replace(source.Name), fmt.Sprint(source.Route))
		}
		// Of two apps that are alike, the second may be told of the first.
		m.key = key.With(strconv.Itoa(namesakes[key]))
		namesakes[key]++
	}
	g.hasKeys = true
	return true
}

// termsOf spells out all that is known of an app apart from its render.
func (p *Pipeline) termsOf(m *Member, portable *strings.Replacer) ([]string, error) {
	app := m.App
	app.Deployer, app.Sources, app.Unstable = nil, nil, nil
	terms := []string{m.Cluster, m.Terms, portable.Replace(dump.ForHash(app))}
	for _, path := range slices.Concat(app.Settings.Schemas, app.Settings.Cluster) {
		files, err := p.setupFiles.Get(path, func() (cache.Digest, error) { return digestOfFiles(path) })
		if err != nil {
			return nil, err
		}
		terms = append(terms, string(files[:]))
	}
	return terms, nil
}

// spellings returns the ways in which the group's copy is named.
func (g *Group) spellings() []string {
	if g.Copy == "" {
		return nil
	}
	return []string{paths.Display(g.Copy), g.Copy}
}

// portable takes the name of the group's copy out of a text, so that all copies share their entries.
func (g *Group) portable() *strings.Replacer {
	return replacer(g.spellings(), []string{"\x00", "\x01"})
}

func replacer(olds, news []string) *strings.Replacer {
	var pairs []string
	for i, old := range olds {
		pairs = append(pairs, old, news[i])
	}
	return strings.NewReplacer(pairs...)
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
			digest = cache.DigestOf(digest[:], []byte(strings.TrimPrefix(path, root)), file.Data)
		}
	}
	return digest, err
}
