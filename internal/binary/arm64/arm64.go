// Package arm64 recognizes the few instructions that matter to a profile.
//
// It tests bits instead of calling x/arch's arm64asm, which is about 100 times
// slower and does not know the branches that authenticate pointers.
package arm64

import (
	"encoding/binary"
	"iter"

	"github.com/proflens/proflens/internal/binary/x86"
)

// An Inst is one instruction.
type Inst uint32

// Size is the length of every instruction.
const Size = 4

// Instructions with fixed operands.
const (
	Nop     Inst = 0xd503201f
	JumpX17 Inst = 0xd61f0220
)

const framePointer, stackPointer = 29, 31

// Instructions yields each instruction of code that starts at address.
func Instructions(code []byte, address uint64) iter.Seq2[uint64, Inst] {
	return func(yield func(uint64, Inst) bool) {
		for at := 0; at+Size <= len(code); at += Size {
			if !yield(address+uint64(at), Inst(binary.LittleEndian.Uint32(code[at:]))) {
				return
			}
		}
	}
}

// signed returns a field of bits, extended by its sign.
func (in Inst) signed(low, width int) uint64 {
	return uint64(int32(in<<(32-low-width)) >> (32 - width))
}

// IsCall reports whether it is bl, or blr with or without pointer authentication.
func (in Inst) IsCall() bool { return in&0xfc000000 == 0x94000000 || in&0xfefff000 == 0xd63f0000 }

// Branch returns the kind of branch, for which x86's kinds fit, and the target of a direct one.
func (in Inst) Branch(address uint64) (kind x86.Branch, target uint64) {
	switch {
	case in&0xfc000000 == 0x14000000: // b
		return x86.Jump, address + Size*in.signed(0, 26)
	case in&0xfc000000 == 0x94000000: // bl
		return x86.Call, address + Size*in.signed(0, 26)
	case in&0xff000000 == 0x54000000, in&0x7e000000 == 0x34000000: // b.cond, cbz, cbnz
		return x86.Conditional, address + Size*in.signed(5, 19)
	case in&0x7e000000 == 0x36000000: // tbz, tbnz
		return x86.Conditional, address + Size*in.signed(5, 14)
	case in.IsCall():
		return x86.IndirectCall, 0
	case in&0xfee00000 == 0xd6000000: // br, with or without pointer authentication
		return x86.IndirectJump, 0
	case in&0xfe000000 == 0xd6000000:
		return x86.Return, 0
	}
	return x86.NotBranch, 0
}

// SetsFrame reports whether it is "add x29, sp, #n" or the same with sub.
func (in Inst) SetsFrame() bool { return in&0xbf8003ff == 0x91000000|stackPointer<<5|framePointer }

// LeavesFrame reports whether it is ldp, ldr or ldur into x29.
func (in Inst) LeavesFrame() bool {
	return in&0x1f == framePointer && (in&0xfe400000 == 0xa8400000 || in&0xfec00000 == 0xf8400000)
}

// StubPage returns the page of "adrp x16, PAGE", with which a stub finds its slot.
func (in Inst) StubPage(address uint64) (page uint64, ok bool) {
	page, ok = in.Page(address)
	return page, ok && in.Register() == 16
}

// StubOffset returns the offset of "ldr x17, [x16, OFFSET]", with which a stub reads its slot.
func (in Inst) StubOffset() (offset uint64, ok bool) {
	return 8 * uint64(in>>10&0xfff), in&0xffc003ff == 0xf9400211
}
