package state

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// OpenCatalog returns the files of a catalog. version is "" for one whose files may change, and else stands for all of them.
type OpenCatalog func() (files fs.FS, version string, err error)

// Catalog has the schemas of kinds that no other source describes. It is opened when the first such kind is judged.
// It is safe for concurrent use, and a nil *Catalog has nothing.
type Catalog struct {
	assumed apiserver.Assumptions
	files   *trailedFiles
	entries parallel.Memo[kschema.GroupVersionKind, CatalogEntry]
}

// CatalogEntry is what a catalog has for a kind.
type CatalogEntry struct {
	// File is that of the schema, or "". Digest stands for its content.
	File, Digest string
	// Load is set if File is. It parses the schema on its first call, or says why that cannot be used.
	Load func() (*apiserver.CatalogKind, error)
	// Neighbour is the file of what may have been meant by a kind that the catalog lacks.
	Neighbour string
}

// NewCatalog does not open it yet.
func NewCatalog(open OpenCatalog, assumed apiserver.Assumptions) *Catalog {
	return &Catalog{assumed: assumed, files: &trailedFiles{open: open, trail: Trail{}}}
}

// Find returns the zero entry if the catalog cannot be opened.
func (c *Catalog) Find(name kschema.GroupVersionKind) CatalogEntry {
	if c == nil || c.Err() != nil {
		return CatalogEntry{}
	}
	entry, _ := c.entries.Get(name, func() (CatalogEntry, error) {
		catalog := schema.Catalog{Files: c.files}
		file, readErr := catalog.Find(name)
		if file.Name == "" {
			return CatalogEntry{Neighbour: catalog.Neighbour(name)}, nil
		}
		load := sync.OnceValues(func() (*apiserver.CatalogKind, error) {
			root, err := schema.ReadCatalogFile(file)
			if err := cmp.Or(readErr, err); err != nil {
				return nil, err
			}
			return apiserver.NewCatalogKind(name, root, c.assumed), nil
		})
		return CatalogEntry{File: file.Name, Digest: cmp.Or(c.files.version, c.files.noted(file.Name)), Load: load}, nil
	})
	return entry
}

// Err opens the catalog, and says why that fails.
func (c *Catalog) Err() error {
	if c == nil {
		return nil
	}
	c.files.once.Do(c.files.start)
	return c.files.err
}

// Trail has a digest of each file and folder of a catalog that was read, and under "" how opening it went.
type Trail map[string]string

// Trail returns all that the entries so far depend on. It is nil if the catalog was never needed.
func (c *Catalog) Trail() Trail {
	if c == nil {
		return nil
	}
	c.files.lock.Lock()
	defer c.files.lock.Unlock()
	if len(c.files.trail) == 0 {
		return nil
	}
	return maps.Clone(c.files.trail)
}

// Matches reports whether the catalog still is as an earlier run found it.
func (c *Catalog) Matches(earlier Trail) bool {
	if c == nil || len(earlier) == 0 {
		return len(earlier) == 0
	}
	_ = c.Err() // The trail has it.
	if c.files.noted("") != earlier[""] {
		return false
	}
	for name, digest := range earlier {
		switch dir, isDir := strings.CutSuffix(name, "/"); {
		case c.files.noted(name) != "":
		case isDir:
			c.files.List(dir)
		default:
			_, _ = c.files.Read(name) // The trail has that too.
		}
		if c.files.noted(name) != digest {
			return false
		}
	}
	return true
}

// trailedFiles is a [schema.CatalogFiles] that keeps a [Trail].
type trailedFiles struct {
	open    OpenCatalog
	once    sync.Once
	files   fs.FS
	version string
	err     error

	listings parallel.Memo[string, []string]
	lock     sync.Mutex
	trail    Trail
}

func (t *trailedFiles) start() {
	t.files, t.version, t.err = t.open()
	if t.err == nil && t.version == "" && !slices.ContainsFunc(t.List("."), schema.MayHoldSchemas) {
		t.err = errors.New("it has no folder that is named for an API group")
	}
	t.note("", []byte(t.version), t.err)
}

func (t *trailedFiles) note(name string, content []byte, err error) {
	if name != "" && t.version != "" {
		return
	}
	digest := fmt.Sprintf("%x %v", sha256.Sum256(content), err)
	t.lock.Lock()
	defer t.lock.Unlock()
	t.trail[name] = digest
}

func (t *trailedFiles) noted(name string) string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.trail[name]
}

func (t *trailedFiles) List(dir string) []string {
	names, _ := t.listings.Get(dir, func() (names []string, _ error) {
		// Opening a pipe would wait for ever.
		if info, err := fs.Stat(t.files, dir); err == nil && info.IsDir() {
			entries, _ := fs.ReadDir(t.files, dir) // A folder that cannot be read has nothing.
			for _, entry := range entries {
				names = append(names, entry.Name())
			}
		}
		t.note(dir+"/", []byte(strings.Join(names, "/")), nil)
		return names, nil
	})
	return names
}

func (t *trailedFiles) Read(name string) (data []byte, err error) {
	defer func() { t.note(name, data, err) }()
	info, err := fs.Stat(t.files, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New(name + " is not a regular file")
	case info.Size() > schema.MaxCatalogFile:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, schema.MaxCatalogFile>>20)
	}
	return fs.ReadFile(t.files, name)
}
