package emulate

const (
	lineSize = 64
	// missCost is how many instructions run in the time of a load from an outer cache.
	missCost = 150
	// x87Cost is what an x87 instruction adds. Most take three cycles or more, and wait for the one before.
	x87Cost = 1
	// mostStalled bounds the harm of guessing wrong: it is the share of a burst that misses may take.
	mostStalled = 0.8
)

// stall charges the burst for a load, if that is likely to be slow.
func (m *Machine) stall(address uint64) {
	if m.lines.misses(address) && m.stallsLeft > 0 {
		m.work, m.stallsLeft = m.work-missCost, m.stallsLeft-1
	}
}

// A lineCache guesses which loads are slow. Code that chases pointers gets more
// than its share of bursts, so its bursts must be shorter by as much. The cache
// lasts from one burst to the next, and so comes to hold what is always in use.
type lineCache [4096]uint32

// misses notes a load. A line next to a recent one counts as prefetched.
func (c *lineCache) misses(address uint64) bool {
	line := uint32(address / lineSize)
	if c.holds(line) {
		return false
	}
	c[line%uint32(len(c))] = line
	return !c.holds(line-1) && !c.holds(line+1)
}

func (c *lineCache) holds(line uint32) bool { return c[line%uint32(len(c))] == line }
