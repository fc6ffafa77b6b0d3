package unwind

import (
	"encoding/binary"

	"github.com/proflens/proflens/internal/binary/cfi"
)

const pageSize = 4096

// A frame is the registers of one function, and the stack that they point into.
type frame struct {
	Registers
	arch *Arch
	// bottom is the stack pointer of the sample.
	bottom uint64
	// stack is the memory from an address on. With read, it is the page that was last needed.
	stack []byte
	from  uint64
	read  func(address uint64, page []byte) bool
	page  *[pageSize]byte
	// roughSP is set while the stack pointer is only known to be no lower.
	roughSP bool
	// short is set by a read outside the stack.
	short    bool
	restored [cfi.Columns]uint64
}

// Word reads the copy of the stack.
func (f *frame) Word(address uint64) (value uint64, known bool) {
	if f.read != nil && address-f.from >= uint64(len(f.stack)) {
		if f.from, f.stack = address&^(pageSize-1), f.page[:]; !f.read(f.from, f.stack) {
			f.stack = nil
		}
	}
	at := address - f.from
	if at >= uint64(len(f.stack)) || uint64(len(f.stack))-at < 8 {
		f.short = true
		return 0, false
	}
	return binary.LittleEndian.Uint64(f.stack[at:]), true
}

// leave turns the registers into the caller's, and returns where that goes on.
func (f *frame) leave(r *rule, interrupted bool) (address uint64, failure End) {
	sp := f.values[f.arch.sp]
	f.short = false
	cfa, ok := f.cfa(r)
	// Only a function that has called nothing can have a frame without size.
	if ok && !r.Signal && !r.switches && (cfa < sp || cfa == sp && !interrupted) {
		return 0, NoRule
	}
	if ok {
		f.restore(r.Rule, cfa)
		address, ok = f.Register(uint64(r.Return))
	}
	switch {
	case ok:
		f.roughSP = f.arch.recordMoves && r.Rule == &f.arch.framePointer
		return address, Complete
	case f.short:
		return 0, ShortCopy
	}
	return 0, NoRule
}

func (f *frame) cfa(r *rule) (uint64, bool) {
	switch {
	case r.Computed:
		return r.Expressions.Evaluate(r.Offset, f)
	case f.roughSP && r.Signal:
		return f.findContext(r.Rule)
	case f.roughSP && r.Base == f.arch.sp:
		fp, known := f.Register(uint64(f.arch.fp))
		return fp - uint64(r.Of(f.arch.fp).Value), known && r.framed
	}
	base, known := f.Register(uint64(r.Base))
	return base + uint64(r.Offset), known
}

// findContext looks above a rough stack pointer for the frame of a signal. The
// frame pointer leads to a record that repeats two of that frame's registers.
func (f *frame) findContext(r *cfi.Rule) (sp uint64, found bool) {
	const alignment, farthest = 16, 1 << 16
	fp, place := f.values[f.arch.fp], uint64(r.Of(f.arch.fp).Value)
	record := func(address uint64) (words [2]uint64) {
		words[0], _ = f.Word(address)
		words[1], found = f.Word(address + 8)
		return words
	}
	want, lowest := record(fp), f.values[f.arch.sp]
	for sp = lowest; found && sp+place < fp && sp-lowest < farthest; sp += alignment {
		if record(sp+place) == want {
			return sp, found
		}
	}
	return 0, false
}

// restore reads every register before it sets any, since one may depend on another.
func (f *frame) restore(r *cfi.Rule, cfa uint64) {
	innermost, lost := f.values[f.arch.sp] == f.bottom, uint64(0)
	for i, saved := range r.Saved {
		value, known := f.saved(r, saved, cfa)
		// GCC's tables do not say that an epilogue has popped a register.
		if !known && innermost && saved.Kind == cfi.AtOffset && cfa+uint64(saved.Value) < f.bottom {
			value, known = f.Register(uint64(saved.Column))
			known = known && saved.Column != f.arch.pc
		}
		if f.restored[i] = value; !known {
			lost |= 1 << saved.Column
		}
	}
	f.Set(f.arch.sp, cfa)
	for i, saved := range r.Saved {
		f.Set(saved.Column, f.restored[i])
	}
	f.known &^= lost
}

func (f *frame) saved(r *cfi.Rule, saved cfi.Saved, cfa uint64) (value uint64, known bool) {
	switch saved.Kind {
	case cfi.AtOffset:
		return f.Word(cfa + uint64(saved.Value))
	case cfi.IsOffset:
		return cfa + uint64(saved.Value), true
	case cfi.IsRegister:
		return f.Register(uint64(saved.Value))
	case cfi.IsExpression:
		return r.Expressions.Evaluate(saved.Value, f, cfa)
	case cfi.AtExpression:
		if address, ok := r.Expressions.Evaluate(saved.Value, f, cfa); ok {
			return f.Word(address)
		}
	}
	return 0, false
}
