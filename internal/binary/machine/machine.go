// Package machine finds the instructions and branches in x86-64 and arm64 code.
package machine

import (
	"debug/elf"
	"encoding/binary"
	"fmt"

	"github.com/proflens/proflens/internal/binary/x86"
)

// An Instruction is what a profile needs to know of one.
type Instruction struct {
	Address uint64
	// Target is where a direct branch goes.
	Target uint64
	Size   uint8
	// Branch uses x86's kinds, which fit arm64 too.
	Branch  x86.Branch
	Padding bool
	// SetsFrame marks the instruction that points the frame pointer at a new frame.
	SetsFrame bool
	// LeavesFrame marks the one that restores the caller's frame pointer.
	LeavesFrame bool
}

// End is the address of the next instruction.
func (in *Instruction) End() uint64 { return in.Address + uint64(in.Size) }

// A Decoder splits code that starts at address. It skips bytes that are no instruction.
type Decoder func(code []byte, address uint64) []Instruction

// For returns the decoder of an architecture.
func For(arch elf.Machine) (Decoder, error) {
	switch arch {
	case elf.EM_X86_64:
		return decodeX86, nil
	case elf.EM_AARCH64:
		return decodeARM64, nil
	}
	return nil, fmt.Errorf("its code is for %s, and only x86-64 and arm64 can be decoded", arch)
}

func decodeX86(code []byte, address uint64) []Instruction {
	instructions := make([]Instruction, 0, len(code)/4+1)
	for at := 0; at < len(code); {
		in, err := x86.Decode(code[at:])
		if err != nil {
			at++
			continue
		}
		here := address + uint64(at)
		target, _ := in.Target(here)
		text := code[at : at+int(in.Len)]
		instructions = append(instructions, Instruction{
			Address: here, Target: target, Size: in.Len, Branch: in.Branch, Padding: in.IsPadding(),
			SetsFrame:   string(text) == "\x48\x89\xe5" || string(text) == "\x48\x8b\xec", // mov %rsp,%rbp
			LeavesFrame: string(text) == "\x5d" || string(text) == "\xc9",                 // pop %rbp; leave
		})
		at += len(text)
	}
	return instructions
}

func decodeARM64(code []byte, address uint64) []Instruction {
	instructions := make([]Instruction, len(code)/4)
	for i := range instructions {
		word := binary.LittleEndian.Uint32(code[4*i:])
		in := Instruction{Address: address + 4*uint64(i), Size: 4, Padding: word == 0xd503201f}
		var distance int32
		if in.Branch, distance = branchOfARM64(word); in.Branch.IsDirect() {
			in.Target = in.Address + 4*uint64(distance)
		}
		const framePointer, stackPointer = 29, 31
		// add or sub x29, sp, #n
		in.SetsFrame = word&0xbf8003ff == 0x91000000|stackPointer<<5|framePointer
		// ldp, ldr or ldur into x29
		in.LeavesFrame = word&0x1f == framePointer && (word&0xfe400000 == 0xa8400000 || word&0xfec00000 == 0xf8400000)
		instructions[i] = in
	}
	return instructions
}

// branchOfARM64 returns a direct branch's distance in instructions.
func branchOfARM64(word uint32) (kind x86.Branch, distance int32) {
	field := func(low, width int) int32 { return int32(word<<(32-low-width)) >> (32 - width) }
	switch {
	case word&0xfc000000 == 0x14000000: // b
		return x86.Jump, field(0, 26)
	case word&0xfc000000 == 0x94000000: // bl
		return x86.Call, field(0, 26)
	case word&0xff000000 == 0x54000000, word&0x7e000000 == 0x34000000: // b.cond, cbz, cbnz
		return x86.Conditional, field(5, 19)
	case word&0x7e000000 == 0x36000000: // tbz, tbnz
		return x86.Conditional, field(5, 14)
	case word&0xfe000000 == 0xd6000000: // to a register, with or without pointer authentication
		switch word >> 21 & 7 {
		case 0:
			return x86.IndirectJump, 0
		case 1:
			return x86.IndirectCall, 0
		}
		return x86.Return, 0
	}
	return x86.NotBranch, 0
}
