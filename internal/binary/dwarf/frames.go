package dwarf

import (
	"cmp"
	"strings"

	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/profile"
)

// Frames returns the source positions of a link-time address, innermost first,
// or nil if nothing describes it. Where only a line table does, as in assembly
// code, the one frame has no Function.
//
// Where the linker folded several functions into one, the one that symbol names
// is chosen, and otherwise the first.
func (d *Data) Frames(address uint64, symbol string) []profile.Frame {
	if !d.live(address) {
		return nil
	}
	frames := d.framesAmong(d.listed(), address, symbol)
	if frames == nil {
		// .debug_aranges may be absent, or leave out some compilers' units.
		frames = d.framesAmong(d.declared(), address, symbol)
	}
	return frames
}

func (d *Data) framesAmong(units span.Index[int], address uint64, symbol string) []profile.Frame {
	offsets := numbersAt(units, address, make([]int, 0, 4))
	var first *subprogram
	for _, offset := range offsets {
		for _, s := range d.appendSubprograms(make([]*subprogram, 0, 4), offset, address) {
			if symbol == "" || names(symbol, s.declaration().name) {
				return s.frames(address)
			}
			first = cmp.Or(first, s)
		}
	}
	if first != nil {
		return first.frames(address)
	}
	for _, offset := range offsets {
		if u := d.main.unitAt(offset); u != nil {
			if frame, found := u.lineTable().frame(address, nil); found {
				return []profile.Frame{frame}
			}
		}
	}
	return nil
}

// appendSubprograms appends the functions of one unit that cover an address.
func (d *Data) appendSubprograms(found []*subprogram, unitOffset int, address uint64) []*subprogram {
	u := d.main.unitAt(unitOffset)
	if u == nil {
		return found
	}
	table := u.full().functionTable()
	for _, i := range numbersAt(table.index, address, make([]int, 0, 4)) {
		found = append(found, table.all[i])
	}
	return found
}

// names reports whether a symbol is a function's, with or without a suffix such
// as ".cold" or a version.
func names(symbol, function string) bool {
	suffix, found := strings.CutPrefix(symbol, function)
	return found && function != "" && (suffix == "" || suffix[0] == '.' || suffix[0] == '@')
}

func (t *lineTable) frame(address uint64, function *subprogram) (profile.Frame, bool) {
	r, found := t.find(address, function)
	if !found {
		return profile.Frame{}, false
	}
	return t.position(r.file, r.line, r.column, r.discriminator), true
}

func (t *lineTable) position(file, line, column, discriminator uint32) profile.Frame {
	return profile.Frame{File: t.path(uint64(file)), Line: int(line), Column: int(column), Discriminator: discriminator}
}

func (s *subprogram) frames(address uint64) []profile.Frame {
	position, _ := s.unit.lineTable().frame(address, s)
	return s.framesFrom(position, s.callTree().innermost(address))
}

// framesFrom lists the frames of a position within an inlined call, which may be nil.
func (s *subprogram) framesFrom(position profile.Frame, inner *call) []profile.Frame {
	lines, depth := s.unit.lineTable(), 0
	if inner != nil {
		depth = inner.depth
	}
	frames := make([]profile.Frame, 0, depth+1)
	for ; inner != nil; inner = inner.parent {
		frames = append(frames, inner.declarationIn(s.unit).at(position))
		position = lines.position(inner.file, inner.line, inner.column, inner.discriminator)
	}
	return append(frames, s.declaration().at(position))
}

func (d *declaration) at(position profile.Frame) profile.Frame {
	position.Function, position.StartLine, position.Unit = d.name, d.line, d.unit
	return position
}
