package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// area is a folder of the cache.
type area string

const (
	treesArea    area = "trees"    // commits and OCI artifacts, unpacked
	chartsArea   area = "charts"   // chart archives
	unpackedArea area = "unpacked" // the same, unpacked
	filesArea    area = "files"    // files from URLs, by content
	resolvedArea area = "resolved" // what each branch, range and URL last meant
	stagingArea  area = "staging"  // unfinished work
	locksArea    area = "locks"
)

// abandonedAfter is the age at which staged work is taken to be a killed process's.
const abandonedAfter = 24 * time.Hour

// cache holds entries that appear whole, by a rename, and never change.
type cache struct {
	root func() (string, error)
	// prepare makes the folders. A run that only reads never calls it.
	prepare func() error
}

func newCache(dir string) *cache {
	c := &cache{root: sync.OnceValues(func() (string, error) {
		if dir != "" {
			return filepath.Abs(dir)
		}
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("finding a folder for the cache: %w", err)
		}
		return filepath.Join(base, "preadmit"), nil
	})}
	c.prepare = sync.OnceValue(c.makeFolders)
	return c
}

// makeFolders makes each area private, since the root may be a folder that was already there.
func (c *cache) makeFolders() error {
	root, err := c.root()
	if err != nil {
		return err
	}
	for _, in := range []area{treesArea, chartsArea, unpackedArea, filesArea, resolvedArea, stagingArea, locksArea} {
		dir := filepath.Join(root, string(in))
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = os.Chmod(dir, 0o700)
		}
		if err != nil {
			return fmt.Errorf("making the cache: %w", err)
		}
	}
	staging := filepath.Join(root, string(stagingArea))
	leftovers, _ := os.ReadDir(staging)
	for _, leftover := range leftovers {
		if info, err := leftover.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(staging, leftover.Name()))
		}
	}
	return nil
}

// keyOf makes a file name of untrusted parts.
func keyOf(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

// lookup returns where an entry is, or would be.
func (c *cache) lookup(in area, key string) (path string, exists bool) {
	root, err := c.root()
	if err != nil {
		return "", false
	}
	path = filepath.Join(root, string(in), key)
	_, err = os.Lstat(path)
	return path, err == nil
}

// stage returns an empty folder, on the cache's file system, and a function that removes it.
func (c *cache) stage() (dir string, remove func(), err error) {
	if err := c.prepare(); err != nil {
		return "", nil, err
	}
	staging, _ := c.lookup(stagingArea, "")
	dir, err = os.MkdirTemp(staging, "")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// ensure returns an entry's folder, which fill makes if it is missing.
func (c *cache) ensure(ctx context.Context, in area, key string, fill func(dir string) error) (string, error) {
	path, exists := c.lookup(in, key)
	if exists {
		return path, nil
	}
	staged, remove, err := c.stage()
	if err != nil {
		return "", err
	}
	defer remove()
	lockPath, _ := c.lookup(locksArea, string(in)+"-"+key)
	unlock, err := lock(ctx, lockPath)
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, exists := c.lookup(in, key); exists {
		return path, nil
	}
	if err := fill(staged); err != nil {
		return "", err
	}
	if err := os.Rename(staged, path); err != nil {
		// Where there are no locks, another process may have finished first.
		if _, exists := c.lookup(in, key); !exists {
			return "", err
		}
	}
	return path, nil
}

// recall returns what a moving name last meant.
func (c *cache) recall(key string) (answer string, found bool) {
	path, _ := c.lookup(resolvedArea, key)
	text, err := os.ReadFile(path)
	return strings.TrimSpace(string(text)), err == nil && len(text) > 0
}

// remember is called once the answer's content is cached, so that an offline run finds both.
func (c *cache) remember(key, answer string) error {
	if last, _ := c.recall(key); last == answer {
		return nil
	}
	staged, remove, err := c.stage()
	if err != nil {
		return err
	}
	defer remove()
	file := filepath.Join(staged, key)
	if err := os.WriteFile(file, []byte(answer+"\n"), 0o600); err != nil {
		return err
	}
	path, _ := c.lookup(resolvedArea, key)
	return os.Rename(file, path)
}

// follow resolves a moving name, or offline recalls it, and passes the answer to obtain.
func (s *shared) follow(key, what string, resolve func() (string, error), obtain func(answer string) error) error {
	if s.options.Offline {
		answer, found := s.cache.recall(key)
		if !found {
			return notCached(what)
		}
		return obtain(answer)
	}
	answer, err := resolve()
	if err != nil {
		return err
	}
	if err := obtain(answer); err != nil {
		return err
	}
	return s.cache.remember(key, answer)
}

// download is ensure for an entry that needs the network.
func (s *shared) download(ctx context.Context, in area, key, what string, fill func(dir string) error) (string, error) {
	if _, exists := s.cache.lookup(in, key); !exists && s.options.Offline {
		return "", notCached(what)
	}
	return s.cache.ensure(ctx, in, key, fill)
}
