package cache

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/preadmit/preadmit/internal/lib/lossless"
)

// Results keeps what was worked out, such as a render, by a digest of all that went into it.
// It is safe for concurrent use. A file that cannot be read or written is only a miss.
type Results struct {
	// Disk keeps results between runs. If it is nil or cannot be written, they stay in memory.
	Disk *Cache
	// Version is that of this program.
	Version string

	inMemory sync.Map
}

// Digest names a result. It is also the key that encrypts it: a result may hold Secrets, so only those who have its inputs can read it.
type Digest [sha256.Size]byte

// DigestOf returns the digest of a list of texts.
func DigestOf[Text ~string | ~[]byte](parts ...Text) Digest {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintln(hash, len(part))
		hash.Write([]byte(part))
	}
	return Digest(hash.Sum(nil))
}

// With returns the digest of this one and more texts.
func (d Digest) With(parts ...string) Digest {
	return DigestOf(append([]string{string(d[:])}, parts...)...)
}

// open returns the entry of a result, whose name does not give the key away, and its cipher.
func (r *Results) open(inputs Digest) (Entry, cipher.AEAD) {
	key := inputs.With(r.Version)
	block, _ := aes.NewCipher(key[:])              // The key has a valid length.
	aead, _ := cipher.NewGCMWithRandomNonce(block) // The block is AES.
	return Entry{Area: Renders, Key: Key(string(key[:]))}, aead
}

// Load returns what [Save] was given for these inputs.
func Load[T any](r *Results, inputs Digest) (result T, found bool) {
	return lossless.Decode[T](r.read(inputs))
}

func (r *Results) read(inputs Digest) []byte {
	if kept, found := r.inMemory.Load(inputs); found {
		return kept.([]byte)
	}
	if r.Disk == nil {
		return nil
	}
	entry, aead := r.open(inputs)
	encrypted, _ := r.Disk.Read(entry)
	data, _ := aead.Open(encrypted[:0], nil, encrypted, nil) // It gives nothing for what is missing or damaged.
	return data
}

// Save keeps a result, unless that would not come back the same.
func Save[T any](r *Results, inputs Digest, result T) {
	data, isLossless := lossless.Encode(result)
	if !isLossless {
		return
	}
	entry, aead := r.open(inputs)
	if r.Disk == nil || r.Disk.Write(entry, aead.Seal(nil, nil, data, nil)) != nil {
		r.inMemory.Store(inputs, data)
	}
}
