package execution

import (
	"cmp"
	"maps"
	"slices"
)

// A Context is what a function did when it was reached through one chain of calls.
// The root has no function, and its Callees are the functions whose callers are unknown.
type Context struct {
	Caller *Context
	Link
	Callees map[Link]*Context
	// Entries counts the calls that were seen to enter it.
	Entries uint64
	// Calls counts those that it made to functions that have no context under it.
	Calls  map[Link]uint64
	ranges map[stretch]uint64
}

// A Link is a call and the function that it reached. For a cold part, that is the part with the entry.
type Link struct {
	From   Instruction
	Callee *Function
}

// A stretch is a range by the indexes of its instructions.
type stretch struct {
	*Function
	first, last int
}

func (c *Context) callee(link Link) *Context {
	callee := c.Callees[link]
	if callee == nil {
		callee = &Context{Link: link}
		c.adopt(callee)
	}
	return callee
}

func (c *Context) adopt(callee *Context) {
	if c.Callees == nil {
		c.Callees = map[Link]*Context{}
	}
	callee.Caller, c.Callees[callee.Link] = c, callee
}

func count[K comparable](counts *map[K]uint64, key K, n uint64) {
	if *counts == nil {
		*counts = map[K]uint64{}
	}
	(*counts)[key] += n
}

// SortedCallees returns them by address.
func (c *Context) SortedCallees() []*Context {
	address := func(in Instruction) uint64 {
		if in.Function == nil {
			return 0
		}
		return in.Code[in.Index].Address
	}
	return slices.SortedFunc(maps.Values(c.Callees), func(a, b *Context) int {
		return cmp.Or(cmp.Compare(address(a.From), address(b.From)), cmp.Compare(a.Callee.Start, b.Callee.Start))
	})
}

// Ranges counts those of the context and of all below it.
func (c *Context) Ranges() (sum uint64) {
	for _, n := range c.ranges {
		sum += n
	}
	for _, callee := range c.Callees {
		sum += callee.Ranges()
	}
	return sum
}

// Runs says how often each instruction ran, for each part of the function that did.
func (c *Context) Runs() map[*Function][]uint64 {
	runs := map[*Function][]uint64{}
	for r, n := range c.ranges {
		if !r.passes(r.first, r.last) {
			continue
		}
		if runs[r.Function] == nil {
			runs[r.Function] = make([]uint64, len(r.Code))
		}
		for i := r.first; i <= r.last; i++ {
			runs[r.Function][i] += n
		}
	}
	return runs
}

// Promote forgets a context's callers, as the compiler does for a call that it does not
// inline. It returns the context under the root that now has its counts.
func (c *Context) Promote(root *Context) *Context {
	delete(c.Caller.Callees, c.Link)
	if c.Entries > 0 {
		count(&c.Caller.Calls, c.Link, c.Entries)
	}
	c.Link, c.Entries = Link{Callee: c.Callee}, 0
	return root.absorb(c)
}

func (c *Context) absorb(callee *Context) *Context {
	into := c.Callees[callee.Link]
	if into == nil {
		c.adopt(callee)
		return callee
	}
	into.Entries += callee.Entries
	for r, n := range callee.ranges {
		count(&into.ranges, r, n)
	}
	for link, n := range callee.Calls {
		count(&into.Calls, link, n)
	}
	for _, below := range callee.Callees {
		into.absorb(below)
	}
	return into
}
