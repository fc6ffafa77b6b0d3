package unwind

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/proflens/proflens/internal/binary/arm64"
	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/pclntab"
	"github.com/proflens/proflens/internal/binary/x86"
)

const (
	x29, x30, armSP, armPC = 29, 30, 31, 32
	// armRegsOffset is where x0 is in a struct rt_sigframe: after the siginfo,
	// the head of the ucontext, and the address of the fault.
	armRegsOffset = 128 + 176 + 8
)

// armColumns is the order of perf's registers, and of a signal's.
var armColumns = func() (columns []uint8) {
	for column := range uint8(armPC + 1) {
		columns = append(columns, column)
	}
	return columns
}()

// ARM64 is AArch64.
var ARM64 = &Arch{
	PerfMask: 1<<(armPC+1) - 1,
	machine:  elf.EM_AARCH64, sp: armSP, fp: x29, pc: armPC,
	fromPerf:     armColumns,
	addressBits:  []int{48, 52, 47, 42, 39},
	framePointer: cfi.Rule{Base: x29, Offset: 16, Return: x30, Saved: []cfi.Saved{at(x30, -8), at(x29, -16)}},
	recordMoves:  true,
	sigreturn:    "\x68\x11\x80\xd2\x01\x00\x00\xd4", // mov x8, #139; svc #0
	signal:       signalRule(armSP, armPC, armRegsOffset, armColumns),
	mend:         armCountStubPush,
	goRule:       armGoRule,
	stubRule:     armStubRule,
	deduce:       armDeduce,
	endsInCall:   func(code []byte) bool { return len(code) >= arm64.Size && armAt(code[len(code)-arm64.Size:]).IsCall() },
}

// armLeaf is the rule of code that has not touched the stack.
var armLeaf = cfi.Rule{Base: armSP, Return: x30}

func armAt(code []byte) arm64.Inst { return arm64.Inst(binary.LittleEndian.Uint32(code)) }

// armGoRule follows Go's layout: the return address is at the stack pointer, and the frame pointer beneath it.
func armGoRule(step pclntab.Step, injected bool) cfi.Rule {
	switch depth := step.Depth; {
	case injected && depth == 0:
		return cfi.Rule{Base: armSP, Offset: 16, Return: armPC,
			Saved: []cfi.Saved{{Column: armPC, Kind: cfi.IsRegister, Value: x30}, at(x30, -16)}}
	case injected: // the runtime has pushed the link register of the code that it interrupted
		return cfi.Rule{Base: armSP, Offset: depth + 16, Return: armPC, Saved: []cfi.Saved{at(armPC, -depth-16), at(x30, -16)}}
	case depth > 0:
		return cfi.Rule{Base: armSP, Offset: depth, Return: x30, Saved: []cfi.Saved{at(x30, -depth), at(x29, -depth-8)}}
	}
	return armLeaf
}

// armStubPush is the size of what the header of a procedure linkage table pushes: x16, and then the link register.
const armStubPush = 16

// armCountStubPush mends glibc's lazy binding. Its table leaves that push out of the frame, and so has
// the return address above the CFA, and the caller's stack pointer too low.
func armCountStubPush(rows []cfi.Row) {
	if !slices.ContainsFunc(rows, func(r cfi.Row) bool {
		return r.Base == armSP && !r.Computed && !r.Signal && r.Of(x30) == at(x30, armStubPush-8)
	}) {
		return
	}
	for i := range rows {
		row := &rows[i]
		if row.Computed {
			continue
		}
		row.Offset, row.Saved = row.Offset+armStubPush, slices.Clone(row.Saved)
		for j, saved := range row.Saved {
			if saved.Kind == cfi.AtOffset {
				row.Saved[j].Value -= armStubPush
			}
		}
	}
}

// armStubRule knows that only the table's header pushes, and leaves the link register as it is.
func armStubRule(_ *elf.Section, code []byte, at uint64) cfi.Rule {
	const headerSize, pushX16X30 = 32, 0xa9bf7bf0
	rule := armLeaf
	if at < headerSize {
		for _, in := range arm64.Instructions(code[:at], 0) {
			if in == pushX16X30 {
				rule.Offset = armStubPush
			}
		}
	}
	return rule
}

// armDeduce finds code that is outside its frame record: it reaches a return,
// or makes the record, before it calls or takes one down.
func armDeduce(code func(address uint64) []byte, address uint64) (cfi.Rule, bool) {
	const (
		longest               = 256
		pairMask, pushRecord  = 0xffc07fff, 0xa9807bfd // stp x29, x30, [sp, #-n]!
		loadMask, loadsReturn = 0x3e407c00, 0x28407800 // ldp of anything and x30
	)
	for range longest {
		next := code(address)
		if len(next) < arm64.Size {
			break
		}
		in := armAt(next)
		kind, target := in.Branch(address)
		address += arm64.Size
		switch {
		case kind == x86.Return, in&pairMask == pushRecord:
			return armLeaf, true
		case kind == x86.Jump:
			address = target
		case kind.AlwaysTaken(), in&loadMask == loadsReturn, kind == x86.NotBranch && armNamesSP(in):
			return cfi.Rule{}, false
		}
	}
	return cfi.Rule{}, false
}

// armNamesSP reports whether an instruction may move the stack pointer: a sum that ends in it, or an access through it.
func armNamesSP(in arm64.Inst) bool {
	adds, accesses := in&0x3f000000 == 0x11000000 || in&0x3f200000 == 0x0b200000, in&0x0a000000 == 0x08000000
	return adds && in&31 == armSP || accesses && in>>5&31 == armSP
}
