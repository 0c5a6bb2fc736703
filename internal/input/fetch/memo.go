package fetch

import (
	"context"
	"sync"
)

// memo works out each key's value once, failures included, however many callers ask at a time.
type memo[T any] struct {
	mu      sync.Mutex
	entries map[string]*memoEntry[T]
}

type memoEntry[T any] struct {
	// turn is a lock that a cancelled caller can stop waiting for.
	turn   chan struct{}
	isDone bool
	value  T
	err    error
}

func (m *memo[T]) get(ctx context.Context, key string, compute func() (T, error)) (T, error) {
	var none T
	entry := m.entry(key)
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if !entry.isDone {
		value, err := compute()
		// One caller's cancellation is no answer for the next.
		if ctx.Err() != nil {
			return none, context.Cause(ctx)
		}
		entry.value, entry.err, entry.isDone = value, err, true
	}
	return entry.value, entry.err
}

func (m *memo[T]) entry(key string) *memoEntry[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[string]*memoEntry[T]{}
	}
	if m.entries[key] == nil {
		m.entries[key] = &memoEntry[T]{turn: make(chan struct{}, 1)}
	}
	return m.entries[key]
}
