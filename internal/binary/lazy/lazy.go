// Package lazy computes values on first use. Its zero values are ready, and are
// safe for concurrent use.
package lazy

import "sync"

// A Value is computed once.
type Value[V any] struct {
	once     sync.Once
	value    V
	panicked any
}

// Get returns what compute gave the first time. If that panicked, as on a mapped
// file that has shrunk, so does every call: a zero value would pass for an answer.
func (l *Value[V]) Get(compute func() V) V {
	l.once.Do(func() {
		defer func() {
			l.panicked = recover()
			if l.panicked != nil {
				panic(l.panicked) // from here, the trace still shows the cause
			}
		}()
		l.value = compute()
	})
	if l.panicked != nil {
		panic(l.panicked)
	}
	return l.value
}

// A Map computes each key's value once, and different keys in parallel.
type Map[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*Value[V]
}

// Get is [Value.Get] for one key.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	m.mu.Lock()
	slot := m.values[key]
	if slot == nil {
		if m.values == nil {
			m.values = map[K]*Value[V]{}
		}
		slot = new(Value[V])
		m.values[key] = slot
	}
	m.mu.Unlock()
	return slot.Get(compute)
}

// Values returns all that was computed. No Get may be under way.
func (m *Map[K, V]) Values() (values []V) {
	for _, slot := range m.values {
		values = append(values, slot.value)
	}
	return values
}
