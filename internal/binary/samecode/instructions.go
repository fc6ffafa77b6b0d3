package samecode

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/proflens/proflens/internal/binary/arm64"
	"github.com/proflens/proflens/internal/binary/x86"
)

// A body is a function's instructions, without padding.
type body struct {
	start, end   uint64
	instructions []instruction
}

func (b body) holds(address uint64) bool { return b.start <= address && address < b.end }

// index counts the instructions before an address.
func (b body) index(address uint64) int {
	i, _ := slices.BinarySearchFunc(b.instructions, address, func(in instruction, at uint64) int { return cmp.Compare(in.address, at) })
	return i
}

type instruction struct {
	address uint64
	// shape is all but the operands. For arm64, and for bytes that are no
	// instruction, it has the bits in Imm.
	shape    x86.Inst
	operands [2]operand
}

type operand struct {
	kind  operandKind
	value uint64
}

type operandKind uint8

const (
	// A number may still be an address, in a program that is linked at a fixed one.
	number operandKind = iota
	reference
)

var decoders = map[elf.Machine]func(code []byte, address uint64) []instruction{elf.EM_X86_64: decodeX86, elf.EM_AARCH64: decodeARM64}

func decodeX86(code []byte, address uint64) (all []instruction) {
	for at := 0; at < len(code); {
		here := address + uint64(at)
		in, err := x86.Decode(code[at:])
		if err != nil {
			all = append(all, instruction{address: here, shape: x86.Inst{Imm: int64(code[at]), Len: 1}})
			at++
			continue
		}
		at += int(in.Len)
		if !in.IsPadding() {
			all = append(all, splitX86(in, here))
		}
	}
	return all
}

func splitX86(in x86.Inst, address uint64) instruction {
	operands := [2]operand{{number, uint64(in.Imm)}, {number, uint64(in.Disp)}}
	if target, ok := in.Target(address); ok {
		operands[0] = operand{reference, target}
		// How far a jump goes decides between its short and its long form.
		switch {
		case in.Branch == x86.Jump:
			in = x86.Inst{Branch: x86.Jump}
		case in.Branch == x86.Conditional && in.Opcode < 0xe0:
			in = x86.Inst{Branch: x86.Conditional, Opcode: in.Opcode & 0xf}
		}
	}
	if target, ok := in.RIPRelative(address); ok {
		operands[1] = operand{reference, target}
	}
	if in.Segment == x86.SegmentFS && in.Base == x86.NoRegister {
		operands[1].value = 0 // the place of a thread's own variable
	}
	in.Imm, in.Disp, in.Len, in.ShortDisp = 0, 0, 0, false
	return instruction{address, in, operands}
}

// decodeARM64 follows the page that adrp puts in a register to the instructions that complete the address.
func decodeARM64(code []byte, address uint64) (all []instruction) {
	var pages [32]struct {
		page  uint64
		known bool
	}
	for here, in := range arm64.Instructions(code, address) {
		if in == arm64.Nop {
			continue
		}
		split := instruction{address: here}
		page, setsPage := in.Page(here)
		target, rest, relative := in.Relative(here)
		base, offset, withoutOffset, offsets := in.Offset()
		switch {
		case setsPage:
			rest = in.WithoutPage()
		case relative:
			split.operands[0] = operand{reference, target}
		case offsets && pages[base].known:
			split.operands[0], rest = operand{reference, pages[base].page + offset}, withoutOffset
		default:
			rest = in
		}
		if setsPage || in.MayWriteRegister() {
			pages[in.Register()].page, pages[in.Register()].known = page, setsPage
		}
		split.shape.Imm = int64(rest)
		all = append(all, split)
	}
	return all
}
