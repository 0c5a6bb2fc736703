// Package atomicfile replaces files so that no reader sees half of one, even after a crash or on a full disk.
package atomicfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/manifest"
)

// temporaryName has no extension that would make the file a manifest, should the process be killed.
const temporaryName = ".preadmit-*.tmp"

// Edit is a file with the content that it had when it was read, and the content that it is to get.
type Edit struct {
	Path          string
	Before, After []byte
}

// ReplaceAll first writes every new file beside the old one, and only then renames them. So a full
// disk, the end of ctx or a file that has changed since it was read leaves all files as they were.
// Modes and symlinks are kept, and owners where the system allows it.
func ReplaceAll(ctx context.Context, edits []Edit) error {
	var targets, temporaries []string
	defer func() {
		for _, path := range temporaries {
			_ = os.Remove(path) // It is gone already if it was renamed.
		}
	}()
	untouched := func(path string, err error) error {
		return fmt.Errorf("%s: %w; no file was changed", path, withoutPath(err))
	}
	for _, edit := range edits {
		target, err := filepath.EvalSymlinks(edit.Path)
		if err != nil {
			return untouched(edit.Path, err)
		}
		file, err := os.CreateTemp(filepath.Dir(target), temporaryName)
		if err != nil {
			return untouched(edit.Path, err)
		}
		targets = append(targets, target)
		temporaries = append(temporaries, file.Name())
		if err := fill(file, target, edit.After); err != nil {
			return untouched(edit.Path, err)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	for i, edit := range edits {
		if err := checkUnchanged(targets[i], edit.Before); err != nil {
			return untouched(edit.Path, err)
		}
	}
	for i, edit := range edits {
		if err := os.Rename(temporaries[i], targets[i]); err != nil {
			return fmt.Errorf("%s: %w; %d of %d files were changed, and each is whole", edit.Path, withoutPath(err), i, len(edits))
		}
	}
	return nil
}

// Write creates or replaces one file. A new one may be read by all.
func Write(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), temporaryName)
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }() // It is gone already if it was renamed.
		err = fill(file, path, content)
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	return nil
}

// fill writes and closes the file that is to take the place of target, with the mode and owner of target if that exists.
func fill(file *os.File, target string, content []byte) error {
	mode := fs.FileMode(0o644)
	if old, err := os.Stat(target); err == nil {
		mode = old.Mode()
		keepOwner(file, old)
	}
	_, err := file.Write(content)
	return cmp.Or(err, file.Chmod(mode), file.Sync(), file.Close())
}

func checkUnchanged(path string, before []byte) error {
	current, err := manifest.ReadFile(path, int64(len(before)))
	_, hasGrown := errors.AsType[*manifest.InputError](err)
	if hasGrown || (err == nil && !bytes.Equal(current.Data, before)) {
		return errors.New("something else changed the file in the meantime")
	}
	return err
}

// withoutPath drops the name of a temporary file, which means nothing to the user.
func withoutPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	if cause, ok := errors.AsType[*os.LinkError](err); ok {
		return cause.Err
	}
	return err
}
