package cache

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// blockSize is the unit in which most file systems store a file.
	blockSize = 4096
	// abandonedAfter is the age at which staged work is taken to be a killed process's.
	abandonedAfter = 24 * time.Hour
	// trimLockName is the file that a run locks while it trims.
	trimLockName = "trim.lock"
)

func onDisk(size int64) int64 { return max(1, (size+blockSize-1)/blockSize) * blockSize }

// stored is an entry as trim sees it.
type stored struct {
	Entry
	size     int64
	lastUsed time.Time
}

// trim removes the entries that were used longest ago until the rest fit, except those that are spared or in use.
func (c *Cache) trim() {
	c.removeAbandoned()
	entries := c.list()
	excess := -c.size
	for _, entry := range entries {
		excess += entry.size
	}
	if excess <= 0 {
		return
	}
	lock, err := openTrimLock(c.dir)
	if err != nil {
		return
	}
	defer func() { _ = lock.Close() }()
	// Others hold it only while they trim, or for a rename.
	_ = lockExclusive(context.Background(), lock)
	slices.SortFunc(entries, func(a, b stored) int { return a.lastUsed.Compare(b.lastUsed) })
	for _, entry := range entries {
		if excess > 0 && !c.spared[entry.Entry] && discardUnused(entry.in(c.dir)) {
			excess -= entry.size
		}
	}
}

func openTrimLock(root string) (*os.File, error) {
	return os.OpenFile(filepath.Join(root, trimLockName), os.O_CREATE|os.O_RDWR, 0o600)
}

// delayTrimming keeps all runs from trimming until release.
func delayTrimming(ctx context.Context, root string) (release func(), err error) {
	lock, err := openTrimLock(root)
	if err != nil {
		return nil, err
	}
	if err := lockShared(ctx, lock); err != nil {
		_ = lock.Close()
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func (c *Cache) removeAbandoned() {
	dir := filepath.Join(c.dir, staging)
	leftovers, _ := os.ReadDir(dir)
	for _, leftover := range leftovers {
		if info, err := leftover.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(dir, leftover.Name()))
		}
	}
}

func (c *Cache) list() (entries []stored) {
	for _, area := range areas {
		found, _ := os.ReadDir(filepath.Join(c.dir, string(area)))
		for _, one := range found {
			info, err := one.Info()
			if err != nil {
				continue
			}
			entry := stored{Entry{area, one.Name()}, onDisk(info.Size()), info.ModTime()}
			if info.IsDir() {
				entry.size = sizeOfFolder(entry.in(c.dir))
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// sizeOfFolder asks the seal, and measures a folder that has none.
func sizeOfFolder(path string) (size int64) {
	text, _ := os.ReadFile(filepath.Join(path, sealName))
	if _, err := fmt.Sscan(string(text), &size); err == nil && size > 0 {
		return size
	}
	size = 0
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			size += onDisk(info.Size())
		}
		return nil
	})
	return size
}

// discardUnused leaves a folder that another run holds.
func discardUnused(path string) (isGone bool) {
	release, isFree := claim(filepath.Join(path, sealName))
	if !isFree {
		return false
	}
	defer release()
	return discard(path)
}
