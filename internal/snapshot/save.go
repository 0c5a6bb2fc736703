package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/atomicfile"
	"github.com/preadmit/preadmit/internal/schema"
)

// crdFolder is the part of a snapshot that each run replaces. Other files in the snapshot's folder are the user's.
const crdFolder = "crds"

// CheckDestination refuses a folder in which Save would replace something that no snapshot wrote.
func CheckDestination(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and a snapshot is a folder", dir)
	}
	if _, err := os.Lstat(filepath.Join(dir, crdFolder)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	_, err := schema.ReadSnapshotHeader(filepath.Join(dir, schema.SnapshotFile))
	if err != nil {
		return fmt.Errorf("%s has a %s folder but is not a snapshot, so nothing was written: %w", dir, crdFolder, err)
	}
	return nil
}

// Save writes the snapshot beside the old one and then swaps them, so that a failure leaves the old one whole.
func (s *Snapshot) Save(ctx context.Context, dir string) error {
	if err := CheckDestination(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// The dot hides what a killed run leaves from --schemas.
	staging, err := os.MkdirTemp(dir, ".staging-")
	if err != nil {
		return err
	}
	if err := s.write(ctx, staging); err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	undone, err := swap(dir, staging)
	if err != nil && !undone {
		return fmt.Errorf("%w; the old CRDs are in %s", err, staging)
	}
	return errors.Join(err, os.RemoveAll(staging))
}

func (s *Snapshot) write(ctx context.Context, dir string) error {
	if err := os.Mkdir(filepath.Join(dir, crdFolder), 0o755); err != nil {
		return err
	}
	for name, text := range s.CRDs {
		if err := errors.Join(context.Cause(ctx), atomicfile.Write(filepath.Join(dir, crdFolder, name+".yaml"), text)); err != nil {
			return err
		}
	}
	return atomicfile.Write(filepath.Join(dir, schema.SnapshotFile), s.Encode())
}

// swap moves the staged snapshot into place. If a move fails, it takes back the earlier ones.
func swap(dir, staging string) (undone bool, err error) {
	type move struct{ from, to string }
	current := filepath.Join(dir, crdFolder)
	moves := []move{
		{current, filepath.Join(staging, "old")},
		{filepath.Join(staging, crdFolder), current},
		{filepath.Join(staging, schema.SnapshotFile), filepath.Join(dir, schema.SnapshotFile)},
	}
	if _, err := os.Lstat(current); errors.Is(err, fs.ErrNotExist) {
		moves = moves[1:]
	}
	for i, next := range moves {
		if err := os.Rename(next.from, next.to); err != nil {
			undone = true
			for _, made := range slices.Backward(moves[:i]) {
				undone = os.Rename(made.to, made.from) == nil && undone
			}
			return undone, err
		}
	}
	return false, nil
}
