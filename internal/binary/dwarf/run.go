package dwarf

import (
	"slices"

	"github.com/proflens/proflens/profile"
)

// FramesOfRun sets frames[i] to what Frames gives for addresses[i], which must
// ascend. It reads the line program once, and neighbours with one position share
// a slice. It does nothing and returns false unless one function, named as the
// symbol is, and one sequence of lines cover both ends.
func (d *Data) FramesOfRun(frames [][]profile.Frame, addresses []uint64, symbol string) bool {
	first, last := addresses[0], addresses[len(addresses)-1]
	s := d.named(first, symbol)
	if s == nil || s != d.named(last, symbol) {
		return false
	}
	lines, calls := s.unit.lineTable(), s.callTree()
	sequence, lastSequence := lines.sequenceAt(first, s), lines.sequenceAt(last, s)
	if len(sequence) == 0 || len(lastSequence) == 0 || &sequence[0] != &lastSequence[0] {
		return false
	}
	m := lines.machineBefore(sequence, first)
	current := m.row
	more := m.next()
	var lastCall *call
	for i, address := range addresses {
		moved := i == 0
		for ; more && m.address <= address; more = m.next() {
			current, moved = m.row, true
		}
		if inner := calls.innermost(address); moved || inner != lastCall {
			position := lines.position(current.file, current.line, current.column, current.discriminator)
			frames[i], lastCall = s.framesFrom(position, inner), inner
		} else {
			frames[i] = frames[i-1]
		}
	}
	return true
}

// named returns the function of a symbol's name that covers an address, or nil.
func (d *Data) named(address uint64, symbol string) *subprogram {
	if !d.live(address) {
		return nil
	}
	for _, offset := range d.unitsAt(address) {
		found := d.appendSubprograms(nil, offset, address)
		if at := slices.IndexFunc(found, func(s *subprogram) bool { return names(symbol, s.declaration().name) }); at >= 0 {
			return found[at]
		}
	}
	return nil
}
