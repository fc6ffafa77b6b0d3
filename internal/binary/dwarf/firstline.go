package dwarf

import "strings"

// GCC does not say where the functions that it makes up are declared: lambdas, the bodies of coroutines and
// of OpenMP regions. It still counts their lines from there, and writes that line in a row at each entry point.

// firstLine returns that line for one copy of such a function, or 0.
func (u *unit) firstLine(offset int) int {
	if producer := u.rootText(atProducer); !strings.HasPrefix(producer, "GNU ") || strings.HasPrefix(producer, "GNU AS") {
		return 0
	}
	if line := u.lineAtEntry(offset); line != 0 {
		return line
	}
	return u.firstLinesOfCopies()[u.originOf(offset)]
}

// lineAtEntry reads the row at an entry point. Several rows may share an address, and the view says which is meant.
func (u *unit) lineAtEntry(offset int) int {
	var e entry
	if !u.entryAt(uint64(offset), &e) {
		return 0
	}
	address, found := u.address(e.values[atEntryPC])
	found = found && e.values[atEntryView].present()
	if e.tag == tagSubprogram {
		if ranges := u.appendRanges(nil, &e); len(ranges) > 0 {
			address, found = ranges[0].Start, true
		}
	}
	lines := u.lineTable()
	sequence := lines.sequenceAt(address, nil)
	if !found || sequence == nil {
		return 0
	}
	m, view := lines.machineBefore(sequence, address-1), e.values[atEntryView].number
	for more := true; more && m.address <= address; more = m.next() {
		if m.address < address {
			continue
		} else if view == 0 {
			return int(m.line)
		}
		view--
	}
	return 0
}

// An origin is the entry that all the copies of a function refer to.
type origin struct {
	unit   *unit
	offset uint64
}

func (u *unit) originOf(offset int) origin {
	var e entry
	o := origin{u, uint64(offset)}
	for hops := 0; o.unit != nil && hops < maxReferences && o.unit.entryAt(o.offset, &e) && e.values[atAbstractOrigin].present(); hops++ {
		o.unit, o.offset = o.unit.follow(e.values[atAbstractOrigin])
	}
	return o
}

// firstLinesOfCopies serves an inlined copy whose own entry point was optimized away.
func (u *unit) firstLinesOfCopies() map[origin]int {
	return u.firstLines.Get(func() map[origin]int {
		lines := map[origin]int{}
		note := func(offset int) {
			if o := u.originOf(offset); o.unit != nil && lines[o] == 0 {
				lines[o] = u.lineAtEntry(offset)
			}
		}
		for _, s := range u.functionTable().all {
			note(s.offset)
			for _, c := range s.callTree().all {
				note(c.offset)
			}
		}
		return lines
	})
}
