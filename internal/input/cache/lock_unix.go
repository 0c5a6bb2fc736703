//go:build unix

package cache

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A lock ends when its file is closed or its process dies. A file system without locks is no error.

func lockShared(ctx context.Context, file *os.File) error { return await(ctx, file, unix.LOCK_SH) }

func lockExclusive(ctx context.Context, file *os.File) error { return await(ctx, file, unix.LOCK_EX) }

func await(ctx context.Context, file *os.File, how int) error {
	for !tryLock(file, how) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func tryLock(file *os.File, how int) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), how|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// claim locks a file unless another run holds it. No run holds one that cannot be opened.
func claim(path string) (release func(), isFree bool) {
	// NFS gives an exclusive lock only to a writer.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		if file, err = os.Open(path); err != nil {
			return func() {}, true
		}
	}
	if !tryLock(file, unix.LOCK_EX) {
		_ = file.Close()
		return nil, false
	}
	return func() { _ = file.Close() }, true
}
