package rule

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/preadmit/preadmit/internal/lib/lossless"
)

// Memory keeps what is costly to work out about the objects of one app, for the other revision and for later runs.
// It is safe for concurrent use.
type Memory struct {
	lock sync.Mutex
	// Answers are encoded, by a digest of their question.
	Answers map[[sha256.Size]byte][]byte
	// HasNews says that an answer was added.
	HasNews bool
}

// Remember returns what work gives for the object as it is now. That may depend on nothing else but the cluster's version
// and what the question spells out. So it is kept only for a built-in kind, whose schema is the program's own.
func Remember[T any](p *Pass, question string, work func() T) T {
	if !p.Kind().Builtin {
		return work()
	}
	return RememberAnyKind(p, question, work)
}

// RememberAnyKind is [Remember] for a question that spells out the schema too.
func RememberAnyKind[T any](p *Pass, question string, work func() T) T {
	m := p.Memory
	if m == nil {
		return work()
	}
	key := sha256.Sum256(fmt.Append(nil, question, p.Object.Fingerprint(), p.Object.Kind(), p.Cluster.KubeVersion))
	m.lock.Lock()
	text := m.Answers[key]
	m.lock.Unlock()
	if answer, isKnown := lossless.Decode[T](text); isKnown {
		return answer
	}
	answer := work()
	if text, isLossless := lossless.Encode(answer); isLossless {
		m.lock.Lock()
		defer m.lock.Unlock()
		m.Answers[key], m.HasNews = text, true
	}
	return answer
}
