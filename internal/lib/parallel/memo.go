package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Memo builds the value of each key once, and remembers a failure too. Different keys may be built at the same time.
// Its zero value is ready.
type Memo[K comparable, V any] struct {
	entries sync.Map
}

type memoEntry[V any] struct {
	// lock is a channel so that a caller can stop waiting for it.
	lock   chan struct{}
	isDone atomic.Bool
	value  V
	err    error
}

// Get returns the value of a key, and builds it if no call has done so.
func (m *Memo[K, V]) Get(key K, build func() (V, error)) (V, error) {
	return m.GetContext(context.Background(), key, build)
}

// GetContext is Get for a build that ctx can cancel. Nothing is remembered of a cancelled build, so the next caller starts again.
func (m *Memo[K, V]) GetContext(ctx context.Context, key K, build func() (V, error)) (V, error) {
	stored, found := m.entries.Load(key)
	if !found {
		stored, _ = m.entries.LoadOrStore(key, &memoEntry[V]{lock: make(chan struct{}, 1)})
	}
	entry := stored.(*memoEntry[V])
	if entry.isDone.Load() {
		return entry.value, entry.err
	}
	var none V
	select {
	case entry.lock <- struct{}{}:
		defer func() { <-entry.lock }()
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if !entry.isDone.Load() {
		entry.value, entry.err = build()
		if ctx.Err() != nil {
			return none, context.Cause(ctx)
		}
		entry.isDone.Store(true)
	}
	return entry.value, entry.err
}
