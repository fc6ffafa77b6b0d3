package dwarf

import (
	"sync/atomic"

	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/warn"
)

// A scope is the entry of a function, or of a call that was inlined.
type scope struct {
	offset   int
	ranges   []Range
	declared atomic.Pointer[declaration]
}

func (s *scope) declarationIn(u *unit) *declaration {
	d := s.declared.Load()
	if d == nil {
		d = u.declaration(s.offset)
		// Without a name, the declaration is in a file that is missing, and may be on another line.
		if d.line == 0 && d.name != "" {
			d.line = u.firstLine(s.offset)
		}
		s.declared.Store(d)
	}
	return d
}

// A subprogram is a function that has live code.
type subprogram struct {
	scope
	unit  *unit
	calls lazy.Value[*callTree]
}

func (s *subprogram) declaration() *declaration { return s.declarationIn(s.unit) }

// A functionTable holds a unit's functions, in the order of their entries.
type functionTable struct {
	all   []*subprogram
	index span.Index[int]
}

func (u *unit) functionTable() *functionTable {
	return u.functions.Get(func() *functionTable {
		table := &functionTable{}
		c := u.file.data.cursor(u.info, uint64(u.first))
		if !u.file.data.spend(int(c.left())) {
			return table
		}
		var e entry
		for isC := u.isC(); c.more(); {
			offset := c.pos
			switch a := u.nextAbbrev(&c); {
			case a == nil:
			case a.tag == tagSubprogram && a.hasCode:
				u.readEntry(&c, a, &e)
				if ranges := u.appendRanges(nil, &e); len(ranges) > 0 && !c.failed {
					table.add(&subprogram{scope: scope{offset: offset, ranges: ranges}, unit: u})
				}
			case holdsNoFunction(a.tag, isC) && u.jumpToSibling(&c, a):
			default:
				u.skipEntry(&c, a)
			}
		}
		if c.failed {
			u.file.data.faults.Add(warn.DamagedEntries.New(u))
		}
		table.index.Sort()
		return table
	})
}

func (t *functionTable) add(s *subprogram) {
	for _, r := range s.ranges {
		t.index.Add(r, len(t.all))
	}
	t.all = append(t.all, s)
}

// holdsNoFunction says which entries' children need no look. Most may hold a
// definition: GCC puts a lambda's code in a class inside another function.
func holdsNoFunction(tag uint16, isC bool) bool {
	switch tag {
	case tagArrayType, tagEnumerationType, tagSubroutineType, tagCallSite, tagGNUCallSite:
		return true
	case tagStructureType, tagUnionType:
		return isC
	}
	return false
}

// A call is a function that was inlined, and the place where it was called.
type call struct {
	scope
	// parent is the call that this one lies in, or nil.
	parent                            *call
	depth                             int
	file, line, column, discriminator uint32
}

// A callTree holds the calls inlined into one function, each before those within it.
type callTree struct {
	all   []*call
	index span.Index[int]
}

// maxInlineDepth bounds the frames of one address. Compilers stop far sooner.
const maxInlineDepth = 1024

func (s *subprogram) callTree() *callTree { return s.calls.Get(s.readCalls) }

func (s *subprogram) readCalls() *callTree {
	tree, u := &callTree{}, s.unit
	c := u.file.data.cursor(u.info, uint64(s.offset))
	a := u.nextAbbrev(&c)
	if a == nil || !a.children || !u.file.data.spend(0) {
		return tree
	}
	u.skipEntry(&c, a)
	// An open entry is one whose children are being read.
	type open struct {
		call *call
		// foreign is set within a nested function, whose calls are its own.
		foreign bool
	}
	for stack := make([]open, 1, 32); len(stack) > 0 && c.more(); {
		offset, inner := c.pos, stack[len(stack)-1]
		a = u.nextAbbrev(&c)
		switch {
		case a == nil:
			stack = stack[:len(stack)-1]
			continue
		case a.tag == tagInlinedSubroutine && !inner.foreign:
			inner.call = tree.read(u, &c, a, offset, inner.call)
		case (a.tag == tagSubprogram || holdsNoFunction(a.tag, true)) && u.jumpToSibling(&c, a):
			continue
		default:
			inner.foreign = inner.foreign || a.tag == tagSubprogram
			u.skipEntry(&c, a)
		}
		if a.children {
			stack = append(stack, inner)
		}
	}
	u.file.data.spend(c.pos - s.offset)
	tree.index.Sort()
	return tree
}

// read adds the call whose entry c stands in, and returns it.
func (t *callTree) read(u *unit, c *cursor, a *abbrev, offset int, parent *call) *call {
	var e entry
	u.readEntry(c, a, &e)
	next := &call{
		scope:  scope{offset: offset, ranges: u.appendRanges(nil, &e)},
		parent: parent, depth: 1,
		file: uint32(e.values[atCallFile].number), line: uint32(e.values[atCallLine].number),
		column: uint32(e.values[atCallColumn].number), discriminator: uint32(e.values[atDiscriminator].number),
	}
	if parent != nil {
		next.depth += parent.depth
	}
	if c.failed || next.depth > maxInlineDepth {
		return parent
	}
	for _, r := range next.ranges {
		t.index.Add(r, len(t.all))
	}
	t.all = append(t.all, next)
	return next
}

// innermost returns the last call that covers an address, or nil. Its parents
// need not cover it: GCC's ranges do not always nest.
func (t *callTree) innermost(address uint64) *call {
	last := -1
	for i := range t.index.Covering(address) {
		last = max(last, i)
	}
	if last < 0 {
		return nil
	}
	return t.all[last]
}
