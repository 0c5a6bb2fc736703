package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// seal records the size and checksum that a folder had when it was made.
type seal struct {
	// size spares trim a walk through the folder.
	size     int64
	checksum []byte
}

func (s seal) String() string { return fmt.Sprintf("%d %x\n", s.size, s.checksum) }

// sealOf covers the name and type of everything in a folder, the bytes of each file and the target of each link.
// It leaves out times and permissions, which a CI system changes when it restores a cache.
func sealOf(ctx context.Context, entry Entry, dir string) (seal, error) {
	var members []member
	err := filepath.WalkDir(dir, func(path string, found fs.DirEntry, err error) error {
		if err == nil {
			members = append(members, member{path: path, kind: found.Type()})
		}
		return err
	})
	if err != nil {
		return seal{}, err
	}
	errs := make([]error, len(members))
	stopped := parallel.Each(ctx, len(members), func(i int) { errs[i] = members[i].read() })
	if err := cmp.Or(stopped, cmp.Or(errs...)); err != nil {
		return seal{}, err
	}
	// The entry's own folder and its seal take a block each.
	size := int64(2 * blockSize)
	var listing []byte
	for _, m := range members {
		size += onDisk(m.size)
		listing = fmt.Appendf(listing, "%q %d %x\n", m.path[len(dir):], m.kind, m.content)
	}
	return seal{size, entry.checksum(listing)}, nil
}

// member is a file, link or folder within an entry.
type member struct {
	path string
	kind fs.FileMode
	size int64
	// content is a file's digest, or a link's target.
	content []byte
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (m *member) read() error {
	if m.kind == fs.ModeSymlink {
		target, err := os.Readlink(m.path)
		m.content = []byte(target)
		return err
	}
	if !m.kind.IsRegular() {
		return nil
	}
	file, err := os.Open(m.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	hash := sha256.New()
	// A bare file would copy itself, with a new buffer each time.
	m.size, err = io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:])
	m.content = hash.Sum(nil)
	return err
}
