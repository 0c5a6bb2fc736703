package render

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"sync"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Cache keeps the renders of charts by the content of all that goes into them. It serves one run, during which
// no chart may change, and is safe for concurrent use. A file that cannot be read or written is only a miss.
type Cache struct {
	// Disk keeps renders between runs. If it is nil, they stay in memory.
	Disk *cache.Cache
	// Version is that of this program.
	Version string

	scans       parallel.Memo[string, *scannedChart]
	helmVersion parallel.Memo[struct{}, []byte]
	inMemory    sync.Map
}

// cachedRender has exported fields for gob.
type cachedRender struct {
	Output, Second []byte
	Notes          []finding.Note
}

func (c *Cache) scan(ctx context.Context, source string) (*scannedChart, error) {
	if c == nil {
		return scanChart(ctx, source)
	}
	return c.scans.Get(source, func() (*scannedChart, error) { return scanChart(ctx, source) })
}

// renderKey is the digest of all that goes into a render.
type renderKey [sha256.Size]byte

func (c *Cache) key(ctx context.Context, inputs [][]byte) (renderKey, error) {
	helm, err := c.helmVersion.Get(struct{}{}, func() ([]byte, error) {
		return helmCall{args: []string{"version"}, limit: manifest.DefaultMaxSize}.run(ctx)
	})
	digest := sha256.New()
	for _, input := range append(inputs, helm, []byte(c.Version)) {
		fmt.Fprintln(digest, len(input))
		digest.Write(input)
	}
	return renderKey(digest.Sum(nil)), err
}

// entry has a name that does not give the key away.
func (k renderKey) entry() cache.Entry {
	return cache.Entry{Area: cache.Renders, Key: cache.Key(string(k[:]))}
}

// cipher encrypts a render, which may hold Secrets, so that only those who have its inputs can read it.
func (k renderKey) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(k[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (c *Cache) get(key renderKey) (render cachedRender, found bool) {
	if kept, found := c.inMemory.Load(key); found {
		return kept.(cachedRender), true
	}
	if c.Disk == nil {
		return render, false
	}
	encrypted, found := c.Disk.Read(key.entry())
	aead, err := key.cipher()
	if !found || err != nil {
		return render, false
	}
	data, err := aead.Open(nil, nil, encrypted, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&render)
	}
	return render, err == nil
}

// put keeps a render for later runs too, if they would get the same from Helm.
func (c *Cache) put(key renderKey, render cachedRender, isRepeatable bool) {
	if c.Disk == nil || !isRepeatable || c.write(key, render) != nil {
		c.inMemory.Store(key, render)
	}
}

func (c *Cache) write(key renderKey, render cachedRender) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(render); err != nil {
		return err
	}
	aead, err := key.cipher()
	if err != nil {
		return err
	}
	return c.Disk.Write(key.entry(), aead.Seal(nil, nil, data.Bytes(), nil))
}
