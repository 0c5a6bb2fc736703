package cache

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// checksum covers the name too, so that one entry cannot pass for another.
func (e Entry) checksum(data []byte) []byte {
	hash := sha256.New()
	fmt.Fprintln(hash, e.Area, e.Key)
	hash.Write(data)
	return hash.Sum(nil)
}

// Read returns what Write was given, if that is there and undamaged.
func (c *Cache) Read(entry Entry) (data []byte, found bool) {
	if c.dir == "" {
		return nil, false
	}
	path := entry.in(c.dir)
	stored, err := os.ReadFile(path)
	if err != nil || len(stored) < sha256.Size {
		return nil, false
	}
	data = stored[sha256.Size:]
	if !bytes.Equal(stored[:sha256.Size], entry.checksum(data)) {
		return nil, false
	}
	markUsed(path)
	return data, true
}

// Write replaces a file of the cache in one step.
func (c *Cache) Write(entry Entry, data []byte) error {
	if err := c.prepare(); err != nil {
		return err
	}
	staged := filepath.Join(c.dir, staging, rand.Text())
	err := os.WriteFile(staged, append(entry.checksum(data), data...), 0o600)
	if err == nil {
		err = os.Rename(staged, entry.in(c.dir))
	}
	if err != nil {
		_ = os.Remove(staged)
	}
	return err
}

// markUsed sets the time that trim goes by. It fails in a cache that is read-only, which is not trimmed either.
func markUsed(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }
