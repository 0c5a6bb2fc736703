package parallel

import "sync"

// Memo builds the value of each key once, and lets different keys be built at the same time. Its zero value is ready.
type Memo[K comparable, V any] struct {
	entries sync.Map
}

// Get returns the value of a key, and builds it if no call has done so.
func (m *Memo[K, V]) Get(key K, build func() (V, error)) (V, error) {
	entry, known := m.entries.Load(key)
	if !known {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValues(build))
	}
	return entry.(func() (V, error))()
}
