package helm

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"sync"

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
	// renders has nil for a render that is on disk, or that cannot be shared.
	renders parallel.Memo[cacheKey, *Output]
}

func (c *Cache) scan(ctx context.Context, source string) (*scannedChart, error) {
	if c == nil {
		return scanChart(ctx, source)
	}
	return c.scans.GetContext(ctx, source, func() (*scannedChart, error) { return scanChart(ctx, source) })
}

// cacheKey is the digest of all that goes into a render.
type cacheKey [sha256.Size]byte

func (c *Cache) key(ctx context.Context, inputs [][]byte) (cacheKey, error) {
	helmVersion, err := c.helmVersion.GetContext(ctx, struct{}{}, func() ([]byte, error) {
		return Run(ctx, manifest.DefaultMaxSize, "version")
	})
	digest := sha256.New()
	for _, input := range append(inputs, helmVersion, []byte(c.Version)) {
		fmt.Fprintln(digest, len(input))
		digest.Write(input)
	}
	return cacheKey(digest.Sum(nil)), err
}

// get returns the output for a key from memory or disk, or else calls render.
func (c *Cache) get(ctx context.Context, key cacheKey, render func() (Output, error)) (Output, error) {
	keepInMemory := false
	load := sync.OnceValues(func() (Output, error) {
		if output, found := c.read(key); found {
			return output, nil
		}
		output, err := render()
		// An error is not shared, since it names the folder of one app.
		if err == nil && !output.lackedDependencies {
			isOnDisk := output.isRepeatable && c.write(key, output)
			keepInMemory = !isOnDisk
		}
		return output, err
	})
	shared, _ := c.renders.GetContext(ctx, key, func() (*Output, error) {
		if output, _ := load(); keepInMemory {
			return &output, nil
		}
		return nil, nil
	})
	if shared != nil {
		return *shared, nil
	}
	return load()
}

// entry has a name that does not give the key away.
func (k cacheKey) entry() cache.Entry {
	return cache.Entry{Area: cache.Renders, Key: cache.Key(string(k[:]))}
}

// cipher encrypts a render, which may hold Secrets, so that only those who have its inputs can read it.
func (k cacheKey) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(k[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (c *Cache) read(key cacheKey) (output Output, found bool) {
	if c.Disk == nil {
		return output, false
	}
	encrypted, found := c.Disk.Read(key.entry())
	aead, err := key.cipher()
	if !found || err != nil {
		return output, false
	}
	data, err := aead.Open(nil, nil, encrypted, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&output)
	}
	return output, err == nil
}

func (c *Cache) write(key cacheKey, output Output) (written bool) {
	var data bytes.Buffer
	aead, err := key.cipher()
	if c.Disk == nil || err != nil || gob.NewEncoder(&data).Encode(output) != nil {
		return false
	}
	return c.Disk.Write(key.entry(), aead.Seal(nil, nil, data.Bytes(), nil)) == nil
}
