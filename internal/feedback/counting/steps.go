package counting

import (
	"math/bits"

	"github.com/proflens/proflens/profile"
)

// A tally is how often something was seen.
type tally struct {
	Count int64
	// Judged counts the times that the hardware said whether it had predicted
	// the branch.
	Judged, Mispredicted int64
	// Stacks is a lower bound on the number of samples that saw it. Entries of
	// one sample are not independent evidence.
	Stacks int64
	// Excess is what weighing by period would add to Count, in parts of 1. It is 0 under a fixed period.
	Excess int64
}

// include adds a tally that may come from the same samples.
func (t *tally) include(other tally) {
	stacks := max(t.Stacks, other.Stacks)
	t.add(other)
	t.Stacks = stacks
}

// add adds a tally from other samples.
func (t *tally) add(other tally) {
	t.Count += other.Count
	t.Judged += other.Judged
	t.Mispredicted += other.Mispredicted
	t.Stacks += other.Stacks
	t.Excess += other.Excess
}

// A stepTable is an open-addressed hash table. Every recorded branch passes
// through it, and Go's map takes several times as long for a key of this size.
type stepTable struct {
	entries []stepEntry
	index   []uint32 // 1 + a position in entries, or 0
}

type stepEntry struct {
	step
	lastStack uint32
	// periods sums that of each sighting.
	periods float64
	tally
}

func (s *step) hash() uint64 {
	high, low := bits.Mul64(s.from^s.next<<32^0x9e3779b97f4a7c15, s.to^uint64(s.toSlot)<<48^0xd6e8feb86659fd93)
	return high ^ low
}

func (t *stepTable) count(s *step, branch *profile.Branch, stack uint32, period float64) {
	entry := t.find(s)
	entry.Count++
	entry.periods += period
	if entry.lastStack != stack {
		entry.lastStack = stack
		entry.Stacks++
	}
	if branch.Mispredicted {
		entry.Mispredicted++
		entry.Judged++
	} else if branch.Predicted {
		entry.Judged++
	}
}

func (t *stepTable) find(s *step) *stepEntry {
	if 4*len(t.entries) >= len(t.index) {
		t.grow()
	}
	mask := uint64(len(t.index) - 1)
	for i := s.hash() & mask; ; i = (i + 1) & mask {
		if t.index[i] == 0 {
			t.entries = append(t.entries, stepEntry{step: *s})
			t.index[i] = uint32(len(t.entries))
		}
		e := &t.entries[t.index[i]-1]
		if e.from == s.from && e.to == s.to && e.next == s.next &&
			e.fromSlot == s.fromSlot && e.toSlot == s.toSlot && e.nextSlot == s.nextSlot {
			return e
		}
	}
}

func (t *stepTable) grow() {
	t.index = make([]uint32, max(4096, 2*len(t.index)))
	mask := uint64(len(t.index) - 1)
	for n := range t.entries {
		i := t.entries[n].hash() & mask
		for t.index[i] != 0 {
			i = (i + 1) & mask
		}
		t.index[i] = uint32(n + 1)
	}
}
