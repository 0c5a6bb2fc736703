package render

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/parallel"
)

// DefaultCacheSize is the most bytes that cached renders take unless the user says otherwise.
const DefaultCacheSize = 512 << 20

// Cache keeps the renders of charts by the content of all that goes into them. It serves one run, during which
// no chart may change, and is safe for concurrent use. A file that cannot be read or written is only a miss.
type Cache struct {
	// Dir keeps renders between runs, for the user alone, since they may hold Secrets. If it is "", they stay in memory.
	Dir string
	// Size is what Trim leaves in Dir.
	Size int64
	// Version is that of this program.
	Version string

	scans       parallel.Memo[string, *scannedChart]
	helmVersion parallel.Memo[struct{}, []byte]
	inMemory    sync.Map
}

// cachedRender has exported fields for gob.
type cachedRender struct {
	Output, Second []byte
	Notes          []Note
}

func (c *Cache) scan(ctx context.Context, source string) (*scannedChart, error) {
	if c == nil {
		return scanChart(ctx, source)
	}
	return c.scans.Get(source, func() (*scannedChart, error) { return scanChart(ctx, source) })
}

// key returns the name of a render with these inputs.
func (c *Cache) key(ctx context.Context, inputs [][]byte) (string, error) {
	helm, err := c.helmVersion.Get(struct{}{}, func() ([]byte, error) {
		return helmCall{args: []string{"version"}, limit: manifest.DefaultMaxSize}.run(ctx)
	})
	digest := sha256.New()
	for _, input := range append(inputs, helm, []byte(c.Version)) {
		fmt.Fprintln(digest, len(input))
		digest.Write(input)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

func (c *Cache) get(key string) (render cachedRender, found bool) {
	if kept, found := c.inMemory.Load(key); found {
		return kept.(cachedRender), true
	}
	if c.Dir == "" {
		return render, false
	}
	path := filepath.Join(c.Dir, key)
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size || sha256.Sum256(data[sha256.Size:]) != [sha256.Size]byte(data) {
		return render, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return render, gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(&render) == nil
}

func (c *Cache) put(key string, render cachedRender) {
	if c.Dir == "" {
		c.inMemory.Store(key, render)
		return
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(render) != nil || os.MkdirAll(c.Dir, 0o700) != nil {
		return
	}
	// The checksum makes a file that is cut short, or that two runs write at once, a miss.
	checksum := sha256.Sum256(data.Bytes())
	_ = os.WriteFile(filepath.Join(c.Dir, key), append(checksum[:], data.Bytes()...), 0o600)
}

// IsWritable reports whether Dir can be made and written to, as it cannot in many containers.
func (c *Cache) IsWritable() bool {
	return c.Dir != "" && os.MkdirAll(c.Dir, 0o700) == nil && os.Chtimes(c.Dir, time.Time{}, time.Now()) == nil
}

// Trim removes the renders that were used longest ago until the rest fit into Size.
func (c *Cache) Trim() {
	entries, _ := os.ReadDir(c.Dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	total := int64(0)
	for _, file := range files {
		if total += file.Size(); total > c.Size {
			_ = os.Remove(filepath.Join(c.Dir, file.Name()))
		}
	}
}
