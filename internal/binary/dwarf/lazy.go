package dwarf

import "sync"

// A memo computes each key's value once, and different keys in parallel.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*lazy[V]
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	slot := m.values[key]
	if slot == nil {
		if m.values == nil {
			m.values = map[K]*lazy[V]{}
		}
		slot = new(lazy[V])
		m.values[key] = slot
	}
	m.mu.Unlock()
	return slot.get(compute)
}

// A lazy is a value that is computed on first use.
type lazy[V any] struct {
	once  sync.Once
	value V
}

func (l *lazy[V]) get(compute func() V) V {
	l.once.Do(func() { l.value = compute() })
	return l.value
}
