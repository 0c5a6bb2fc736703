// Package atomicfile replaces files so that a reader, a crash or a full disk never meets half of one.
package atomicfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/manifest"
)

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
		// The name has no extension that would make it a manifest, should the process be killed.
		file, err := os.CreateTemp(filepath.Dir(target), ".preadmit-*.tmp")
		if err != nil {
			return untouched(edit.Path, err)
		}
		targets, temporaries = append(targets, target), append(temporaries, file.Name())
		err = fill(file, target, edit.After)
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
		if err != nil {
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

func fill(file *os.File, target string, content []byte) error {
	old, err := os.Stat(target)
	if err != nil {
		return err
	}
	if _, err := file.Write(content); err != nil {
		return err
	}
	keepOwner(file, old)
	if err := file.Chmod(old.Mode()); err != nil {
		return err
	}
	return file.Sync()
}

func checkUnchanged(path string, before []byte) error {
	current, err := manifest.ReadFile(path, int64(len(before)))
	if _, hasGrown := errors.AsType[*manifest.InputError](err); hasGrown || (err == nil && !bytes.Equal(current.Data, before)) {
		return errors.New("something else changed the file in the meantime")
	}
	return err
}

// withoutPath drops the name of a temporary file, which means nothing to the user.
func withoutPath(err error) error {
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.Err
	}
	if fault, ok := errors.AsType[*os.LinkError](err); ok {
		return fault.Err
	}
	return err
}
