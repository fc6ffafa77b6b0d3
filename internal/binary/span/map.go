package span

import (
	"iter"
	"math/rand/v2"
)

// A Map holds values for ranges that do not overlap. Each operation takes
// logarithmic time, and a clone shares all that neither changes, as a forked
// process does. The zero value is empty.
//
// It is a treap. A B-tree would copy several times as many bytes for a child's first change.
type Map[T any] struct {
	root *node[T]
	// owner marks the nodes that no clone shares.
	owner *byte
}

type node[T any] struct {
	Range
	value       T
	left, right *node[T]
	owner       *byte
	priority    uint32
}

// Clone returns an independent copy, in constant time.
func (m *Map[T]) Clone() Map[T] {
	m.owner = nil
	return *m
}

// Empty reports whether the map holds nothing.
func (m *Map[T]) Empty() bool { return m.root == nil }

// At returns the range that holds an address, and its value.
func (m *Map[T]) At(address uint64) (r Range, value T, ok bool) {
	for n := m.root; n != nil; {
		switch {
		case address < n.Start:
			n = n.left
		case address >= n.End:
			n = n.right
		default:
			return n.Range, n.value, true
		}
	}
	return r, value, false
}

// Overlapping yields, in order, the entries that share an address with r.
func (m *Map[T]) Overlapping(r Range) iter.Seq2[Range, T] {
	return func(yield func(Range, T) bool) { m.root.visit(r, yield) }
}

func (n *node[T]) visit(r Range, yield func(Range, T) bool) bool {
	return n == nil ||
		(n.Start <= r.Start || n.left.visit(r, yield)) &&
			(n.End <= r.Start || n.Start >= r.End || yield(n.Range, n.value)) &&
			(n.End >= r.End || n.right.visit(r, yield))
}

// Set puts a value on top of what was there. A range that it covers in part
// keeps the rest, with the value that trim gives for that.
func (m *Map[T]) Set(r Range, value T, trim func(old T, rest Range) T) {
	if r.Start >= r.End {
		return
	}
	if m.owner == nil {
		m.owner = new(byte)
	}
	first, firstValue, cutsFirst := m.At(r.Start)
	last, lastValue, cutsLast := m.At(r.End - 1)
	from := r.Start
	if cutsFirst {
		from = first.Start
	}
	below, rest := m.split(m.root, from)
	_, above := m.split(rest, r.End)
	add := func(r Range, value T) {
		below = m.join(below, &node[T]{Range: r, value: value, owner: m.owner, priority: rand.Uint32()})
	}
	if rest := (Range{first.Start, r.Start}); cutsFirst && rest.Size() > 0 {
		add(rest, trim(firstValue, rest))
	}
	add(r, value)
	if rest := (Range{r.End, last.End}); cutsLast && rest.Size() > 0 {
		add(rest, trim(lastValue, rest))
	}
	m.root = m.join(below, above)
}

func (m *Map[T]) own(n *node[T]) *node[T] {
	if n.owner != m.owner {
		n = new(*n)
		n.owner = m.owner
	}
	return n
}

// split parts the entries that start below an address from the others.
func (m *Map[T]) split(n *node[T], address uint64) (below, rest *node[T]) {
	if n == nil {
		return nil, nil
	}
	if n = m.own(n); n.Start < address {
		n.right, rest = m.split(n.right, address)
		return n, rest
	}
	below, n.left = m.split(n.left, address)
	return below, n
}

func (m *Map[T]) join(below, above *node[T]) *node[T] {
	switch {
	case below == nil:
		return above
	case above == nil:
		return below
	case below.priority > above.priority:
		below = m.own(below)
		below.right = m.join(below.right, above)
		return below
	}
	above = m.own(above)
	above.left = m.join(below, above.left)
	return above
}
