package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
)

// These are the parts of a snapshot that each run replaces. Other files in the snapshot's folder are the user's.
const (
	crdFolder       = "crds"
	admissionFolder = "guards"
)

// CheckDestination refuses a folder in which Save would replace something that no snapshot wrote.
func CheckDestination(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and a snapshot is a folder", dir)
	}
	for _, folder := range []string{crdFolder, admissionFolder} {
		if !exists(filepath.Join(dir, folder)) {
			continue
		}
		header, err := state.ReadSnapshotHeader(filepath.Join(dir, config.SnapshotFile))
		if err != nil {
			return fmt.Errorf("%s has a %s folder but is not a snapshot, so nothing was written: %w", dir, folder, err)
		}
		// The first format had neither this folder nor complete kinds.
		if folder == admissionFolder && len(header.CompleteKinds) == 0 {
			return fmt.Errorf("%s has a %s folder that no snapshot wrote, so nothing was written; give it another name", dir, folder)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Save writes the snapshot beside the old one and then swaps them, so that a failure leaves the old one intact.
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
		return fmt.Errorf("%w; the old files are in %s", err, staging)
	}
	return errors.Join(err, os.RemoveAll(staging))
}

func (s *Snapshot) write(ctx context.Context, dir string) error {
	for folder, files := range map[string]map[string][]byte{crdFolder: s.CRDs, admissionFolder: s.AdmissionObjects} {
		if folder == admissionFolder && len(files) == 0 {
			continue
		}
		if err := os.Mkdir(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
		for name, text := range files {
			if err := errors.Join(context.Cause(ctx), atomicfile.Write(filepath.Join(dir, folder, name+".yaml"), text)); err != nil {
				return err
			}
		}
	}
	return atomicfile.Write(filepath.Join(dir, config.SnapshotFile), s.Encode())
}

// swap moves the staged snapshot into place. If a move fails, it takes back the earlier ones.
func swap(dir, staging string) (undone bool, err error) {
	type move struct{ from, to string }
	var moves []move
	for _, folder := range []string{crdFolder, admissionFolder} {
		current := filepath.Join(dir, folder)
		moves = append(moves, move{current, filepath.Join(staging, "old-"+folder)}, move{filepath.Join(staging, folder), current})
	}
	moves = slices.DeleteFunc(moves, func(m move) bool { return !exists(m.from) })
	moves = append(moves, move{filepath.Join(staging, config.SnapshotFile), filepath.Join(dir, config.SnapshotFile)})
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
