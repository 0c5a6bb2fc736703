package cache

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// An entry that is a folder holds these two. It appears complete, by a rename, and never changes.
const (
	contentName = "content"
	sealName    = "seal"
)

// openFolder is an entry that this run uses. The lock on its seal keeps other runs from trimming it.
type openFolder struct {
	content string
	seal    *os.File
}

// Find returns an entry's folder, if it is there and undamaged. It stays until Close, and must not be written to.
func (c *Cache) Find(ctx context.Context, entry Entry) (dir string, found bool) {
	c.mu.Lock()
	folder, isInUse := c.inUse[entry]
	c.mu.Unlock()
	if isInUse || c.dir == "" {
		return folder.content, isInUse
	}
	return c.use(ctx, entry, c.dir, func(content string) (seal, error) { return sealOf(ctx, entry, content) })
}

// sealFunc returns the seal that the folder of an entry's content should have.
type sealFunc func(content string) (seal, error)

// use locks an entry, and keeps the lock if the entry has the seal that is expected of its content.
func (c *Cache) use(ctx context.Context, entry Entry, root string, expected sealFunc) (dir string, isIntact bool) {
	path := entry.in(root)
	file, err := os.Open(filepath.Join(path, sealName))
	if err != nil {
		return "", false
	}
	folder := openFolder{content: filepath.Join(path, contentName), seal: file}
	if lockShared(ctx, file) != nil || !isInPlace(file) || !folder.matches(expected) {
		_ = file.Close()
		return "", false
	}
	markUsed(path)
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, isInUse := c.inUse[entry]; isInUse {
		_ = file.Close()
		return earlier.content, true
	}
	c.inUse[entry] = folder
	return folder.content, true
}

// isInPlace is false for a file that was trimmed while its lock was waited for.
func isInPlace(file *os.File) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(file.Name())
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

func (f openFolder) matches(expected sealFunc) bool {
	stored, err := io.ReadAll(f.seal)
	if err != nil {
		return false
	}
	wanted, err := expected(f.content)
	return err == nil && string(stored) == wanted.String()
}

// Ensure is Find, and has fill make the folder if that finds none.
func (c *Cache) Ensure(ctx context.Context, entry Entry, fill func(dir string) error) (string, error) {
	if dir, found := c.Find(ctx, entry); found {
		return dir, nil
	}
	root, err := c.writableRoot()
	if err != nil {
		return "", err
	}
	unlock, err := awaitTurn(ctx, Entry{locks, string(entry.Area) + "-" + entry.Key}.in(root))
	if err != nil {
		return "", err
	}
	defer unlock()
	if dir, found := c.Find(ctx, entry); found {
		return dir, nil
	}
	staged, remove, err := c.Stage()
	if err != nil {
		return "", err
	}
	defer remove()
	made, err := build(ctx, entry, staged, fill)
	if err != nil {
		return "", err
	}
	return c.publish(ctx, entry, staged, root, made)
}

// awaitTurn waits for another run that is making the same entry. That only saves work, so it need not be airtight.
func awaitTurn(ctx context.Context, path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lockExclusive(ctx, file); err != nil {
		_ = file.Close()
		return nil, err
	}
	return func() {
		_ = file.Close()
		_ = os.Remove(path)
	}, nil
}

func build(ctx context.Context, entry Entry, staged string, fill func(dir string) error) (seal, error) {
	content := filepath.Join(staged, contentName)
	if err := os.Mkdir(content, 0o700); err != nil {
		return seal{}, err
	}
	if err := fill(content); err != nil {
		return seal{}, err
	}
	made, err := sealOf(ctx, entry, content)
	if err != nil {
		return seal{}, err
	}
	return made, os.WriteFile(filepath.Join(staged, sealName), []byte(made.String()), 0o600)
}

// publish moves a staged entry into its place, and locks it for this run.
func (c *Cache) publish(ctx context.Context, entry Entry, staged, root string, made seal) (string, error) {
	// Without this lock, another run could trim the entry before it is locked.
	release, err := delayTrimming(ctx, root)
	if err != nil {
		return "", err
	}
	defer release()
	path := entry.in(root)
	if os.Rename(staged, path) != nil {
		// What is already there is damaged, unless another run has just finished.
		if dir, found := c.Find(ctx, entry); found {
			return dir, nil
		}
		if err := context.Cause(ctx); err != nil {
			return "", err
		}
		discard(path)
		if err := os.Rename(staged, path); err != nil {
			return "", fmt.Errorf("replacing a damaged entry of the cache: %w", err)
		}
	}
	dir, isInUse := c.use(ctx, entry, root, func(string) (seal, error) { return made, nil })
	if !isInUse {
		return "", fmt.Errorf("%s was removed from the cache as it was made", path)
	}
	return dir, nil
}

// discard takes an entry away in one step. What cannot be deleted stays under a name that nothing asks for.
func discard(path string) (isGone bool) {
	aside := filepath.Join(filepath.Dir(path), "discarded-"+rand.Text())
	if os.Rename(path, aside) != nil {
		return false
	}
	_ = os.RemoveAll(aside)
	return true
}
