// Package cache keeps downloads, revisions and renders between runs, in one folder of a bounded size.
//
// An entry is a file ([Cache.Read], [Cache.Write]) or a folder ([Cache.Find], [Cache.Ensure]). Each has a checksum,
// and one that does not match it counts as missing. Runs may share the cache: file locks keep one run from
// trimming a folder that another uses.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// DefaultSize is the most bytes that the cache takes unless the user says otherwise.
const DefaultSize = 512 << 20

// Area is a folder of the cache.
type Area string

// The areas.
const (
	Trees    Area = "trees"    // commits and OCI artifacts, unpacked
	Charts   Area = "charts"   // chart archives
	Unpacked Area = "unpacked" // the same, unpacked
	Files    Area = "files"    // files from URLs, by content
	Resolved Area = "resolved" // what each branch, range and URL last meant
	Catalogs Area = "catalogs" // catalogs of schemas, packed
	Renders  Area = "renders"  // renders and verdicts; see Results
	locks    Area = "locks"    // a file for each entry that is being made
)

var areas = []Area{Trees, Charts, Unpacked, Files, Resolved, Catalogs, Renders, locks}

// staging holds unfinished work.
const staging = "staging"

// Entry names a file or a folder of the cache.
type Entry struct {
	Area Area
	Key  string
}

func (e Entry) in(root string) string { return filepath.Join(root, string(e.Area), e.Key) }

// layout is part of every key, so that a release that lays entries out differently never meets these.
const layout = 2

// Key makes a file name of untrusted parts.
func Key(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q", layout, parts))
	return hex.EncodeToString(sum[:16])
}

// Cache serves one run, and is safe for concurrent use.
type Cache struct {
	dir  string
	size int64
	// prepare makes the areas. A run that only reads never calls it.
	prepare func() error

	mu sync.Mutex
	// temporary stands in for a dir that cannot be written, once it is needed.
	temporary string
	inUse     map[Entry]openFolder
	spared    map[Entry]bool
}

// UserDir returns the folder "preadmit" in the user's cache folder, or "" if the user has none.
func UserDir() string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "preadmit")
}

// New returns the cache in dir, an absolute path that is made when first needed. Close trims it to size bytes.
// If dir is "" or cannot be written, as in many containers, new folders last only until Close.
func New(dir string, size int64) *Cache {
	c := &Cache{dir: dir, size: size, inUse: map[Entry]openFolder{}, spared: map[Entry]bool{}}
	c.prepare = sync.OnceValue(func() error {
		if dir == "" {
			return errors.New("there is no folder for the cache")
		}
		return makeAreas(dir)
	})
	return c
}

// makeAreas makes each area private, since the root may be a folder that was already there.
func makeAreas(root string) error {
	for _, area := range append([]Area{staging}, areas...) {
		dir := filepath.Join(root, string(area))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := os.Chmod(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// writableRoot returns where new folders go.
func (c *Cache) writableRoot() (string, error) {
	if c.prepare() == nil {
		return c.dir, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.temporary == "" {
		dir, err := os.MkdirTemp("", "preadmit-cache-")
		if err != nil {
			return "", fmt.Errorf("making the cache: %w", errors.Join(c.prepare(), err))
		}
		c.temporary = dir
	}
	return c.temporary, makeAreas(c.temporary)
}

// Stage returns an empty folder, on the cache's file system, and a function that removes it.
func (c *Cache) Stage() (dir string, remove func(), err error) {
	root, err := c.writableRoot()
	if err != nil {
		return "", nil, err
	}
	dir, err = os.MkdirTemp(filepath.Join(root, staging), "")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// Spare keeps Close from removing an entry, whatever its size. It is for what an offline run could not make again.
func (c *Cache) Spare(entry Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spared[entry] = true
}

// Close ends the use of all folders, and trims the cache.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, folder := range c.inUse {
		_ = folder.seal.Close()
	}
	clear(c.inUse)
	if c.temporary != "" {
		_ = os.RemoveAll(c.temporary)
	}
	if c.dir != "" {
		c.trim()
	}
}
