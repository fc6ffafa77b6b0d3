package unwind

import (
	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/x86"
)

// Code without tables still says where its return address is: by what it does
// to the stack pointer on its way to a return. That holds in a prologue and an
// epilogue too, and whether or not the function keeps a frame pointer.

// maxFollowed bounds the instructions that are read for one address.
const maxFollowed = 2000

// The registers' numbers in an instruction.
const encodedSP, encodedFP = 4, 5

// A value is what a register held at the start, plus an offset.
type value struct {
	base   uint8
	offset int32
}

var unknown = value{base: unused}

func (v value) plus(n int64) value { return value{v.base, v.offset + int32(n)} }

// A path is one way onwards from the start.
type path struct {
	address uint64
	sp, fp  value
	// pushed is where the path put the frame pointer of the start, and popped
	// where it took another from.
	pushed, popped value
}

func x86Deduce(code func(address uint64) []byte, address uint64) (cfi.Rule, bool) {
	pending, seen := []path{{address, value{base: rsp}, value{base: rbp}, unknown, unknown}}, map[uint64]bool{}
	for len(pending) > 0 && len(seen) < maxFollowed {
		p := pending[0]
		pending = pending[1:]
		for afterCall := false; !seen[p.address] && len(seen) < maxFollowed; {
			seen[p.address] = true
			in, err := x86.Decode(code(p.address))
			// After a call that never returns comes padding, and then another function.
			if err != nil || afterCall && in.IsPadding() || in.Branch == x86.IndirectJump || stops(&in) {
				break
			}
			if in.Branch == x86.Return {
				return p.rule()
			}
			target, _ := in.Target(p.address)
			p.address, afterCall = p.address+uint64(in.Len), in.Branch.IsCall()
			switch in.Branch {
			case x86.Jump:
				p.address = target
			case x86.Conditional:
				pending = append(pending, path{target, p.sp, p.fp, p.pushed, p.popped})
			case x86.NotBranch:
				p.execute(&in)
			}
		}
	}
	return cfi.Rule{}, false
}

// stops reports whether an instruction is int3, hlt or ud2.
func stops(in *x86.Inst) bool {
	return in.Encoding == x86.Legacy &&
		(in.Map == x86.MapOneByte && (in.Opcode == 0xcc || in.Opcode == 0xf4) || in.Map == x86.Map0F && in.Opcode == 0x0b)
}

func (p *path) rule() (cfi.Rule, bool) {
	cfa, framePointerAt := p.sp.plus(8), int32(0)
	if p.popped.base == cfa.base {
		framePointerAt = p.popped.offset - cfa.offset
	}
	return x86Rule(cfa.base, cfa.offset, framePointerAt), cfa.base != unused && cfa.offset >= 8
}

// execute follows what an instruction does to the stack and frame pointers.
func (p *path) execute(in *x86.Inst) {
	const add, subtract, compare, push = 0, 5, 7, 6
	if in.Encoding != x86.Legacy || in.Map != x86.MapOneByte {
		return
	}
	switch op := in.Opcode; {
	case op&^7 == 0x50, op == 0x68, op == 0x6a, op == 0x9c, op == 0xff && in.Reg&7 == push:
		p.sp = p.sp.plus(-8)
		if op == 0x55 && in.Reg == encodedFP && p.fp == (value{base: rbp}) {
			p.pushed = p.sp
		}
	case op&^7 == 0x58, op == 0x8f, op == 0x9d:
		p.pop(op == 0x5d && in.Reg == encodedFP)
	case op == 0xc9: // leave
		p.sp = p.fp
		p.pop(true)
	case (op == 0x81 || op == 0x83) && !in.Memory && in.Reg&7 == add:
		p.set(in.RM, p.get(in.RM).plus(in.Imm))
	case (op == 0x81 || op == 0x83) && !in.Memory && in.Reg&7 == subtract:
		p.set(in.RM, p.get(in.RM).plus(-in.Imm))
	case (op == 0x81 || op == 0x83) && !in.Memory && in.Reg&7 != compare, op < 0x38 && op&7 == 1 && !in.Memory:
		p.set(in.RM, unknown)
	case op == 0x89 && !in.Memory:
		p.set(in.RM, p.get(in.Reg))
	case op == 0x8b && !in.Memory:
		p.set(in.Reg, p.get(in.RM))
	case op == 0x8d && in.Index == x86.NoRegister:
		p.set(in.Reg, p.get(in.Base).plus(int64(in.Disp)))
	case op == 0x8b, op == 0x8d, op < 0x38 && op&7 == 3:
		p.set(in.Reg, unknown)
	}
}

func (p *path) pop(framePointer bool) {
	switch {
	case !framePointer:
	case p.sp == p.pushed:
		p.fp = value{base: rbp}
	default:
		p.fp, p.popped = unknown, p.sp
	}
	p.sp = p.sp.plus(8)
}

func (p *path) get(register uint8) value {
	switch register {
	case encodedSP:
		return p.sp
	case encodedFP:
		return p.fp
	}
	return unknown
}

func (p *path) set(register uint8, v value) {
	switch register {
	case encodedSP:
		p.sp = v
	case encodedFP:
		p.fp = v
	}
}
