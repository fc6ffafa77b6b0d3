package unwind

import (
	"debug/elf"
	"encoding/binary"
	"math/bits"

	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/pclntab"
)

// An Arch is all that differs between processors. Registers go by their DWARF numbers.
type Arch struct {
	// PerfMask asks perf_event_open for the registers that a walk may need.
	PerfMask uint64

	machine    elf.Machine
	sp, fp, pc uint8
	// fromPerf holds the number of each of perf's registers, or unused.
	fromPerf []uint8
	// addressBits lists the widths that an address may have beneath a signature, if it can be signed.
	addressBits []int

	// framePointer is the rule of a function that keeps a frame record: its
	// caller's frame pointer, and then the return address.
	framePointer cfi.Rule
	// recordMoves is set if that record may lie anywhere in a frame, and so does not give the CFA.
	recordMoves bool
	// sigreturn is the code to which a signal's handler returns, and signal its rule.
	sigreturn string
	signal    cfi.Rule

	// mend, if set, corrects the rows of a function whose table is known to be wrong.
	mend func(rows []cfi.Row)
	// goRule is for a Go function at some depth. One that is injected has interrupted its caller.
	goRule func(step pclntab.Step, injected bool) cfi.Rule
	// stubRule is for an address within a procedure linkage table.
	stubRule func(section *elf.Section, code []byte, at uint64) cfi.Rule
	// deduce reads a rule from the instructions at an address.
	deduce func(code func(address uint64) []byte, address uint64) (cfi.Rule, bool)
	// endsInCall reports whether the last instruction of some code may be a call.
	endsInCall func(code []byte) bool
}

const unused = 0xff

// ArchOf takes a name as uname or Go spells it. It returns nil for a processor that cannot be unwound.
func ArchOf(name string) *Arch {
	switch name {
	case "x86_64", "amd64":
		return AMD64
	case "aarch64", "arm64":
		return ARM64
	}
	return nil
}

// ArchByMask tells the processor from the registers that perf asks for on it, or returns nil.
func ArchByMask(mask uint64) *Arch {
	const x86Segments = 0x7f << 9
	switch {
	case mask&^x86Segments == AMD64.PerfMask:
		return AMD64
	case mask&ARM64.PerfMask == ARM64.PerfMask:
		return ARM64
	}
	return nil
}

// Registers holds those that are known. The zero value knows none.
type Registers struct {
	values [cfi.Columns]uint64
	known  uint64
}

// Set gives a value to the register of a DWARF number. The program counter's is 16 on x86-64, and 32 on arm64.
func (r *Registers) Set(column uint8, value uint64) {
	r.values[column], r.known = value, r.known|1<<column
}

// Register returns the value of one.
func (r *Registers) Register(column uint64) (value uint64, known bool) {
	if column >= cfi.Columns {
		return 0, false
	}
	return r.values[column], r.known>>column&1 != 0
}

// SetFromPerf takes the registers of a sample: a little-endian word for each bit of mask.
func (s *State) SetFromPerf(mask uint64, words []byte) {
	s.Registers.known = 0
	for ; mask != 0 && len(words) >= 8; mask, words = mask&(mask-1), words[8:] {
		if bit := bits.TrailingZeros64(mask); bit < len(s.Arch.fromPerf) && s.Arch.fromPerf[bit] != unused {
			s.Registers.Set(s.Arch.fromPerf[bit], binary.LittleEndian.Uint64(words))
		}
	}
}

// SetInOrder takes all the general registers, in the order of their DWARF numbers, and then the program counter.
func (s *State) SetInOrder(values ...uint64) {
	s.Registers.known = 1<<copy(s.Registers.values[:], values) - 1
}

// PC returns the instruction that the thread was at.
func (s *State) PC() uint64 { return s.Registers.values[s.Arch.pc] }

func at(column uint8, offset int32) cfi.Saved {
	return cfi.Saved{Column: column, Kind: cfi.AtOffset, Value: offset}
}

// signalRule is for a context that lies at the stack pointer, with registers in this order from an offset.
func signalRule(sp, pc uint8, offset int32, columns []uint8) cfi.Rule {
	rule := cfi.Rule{Base: sp, Return: pc, Signal: true}
	for i, column := range columns {
		rule.Saved = append(rule.Saved, at(column, offset+8*int32(i)))
	}
	return rule
}
