// Package machine finds the instructions and branches in x86-64 and arm64 code.
package machine

import (
	"debug/elf"
	"fmt"

	"github.com/proflens/proflens/internal/binary/arm64"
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
	instructions := make([]Instruction, 0, len(code)/arm64.Size)
	for here, in := range arm64.Instructions(code, address) {
		branch, target := in.Branch(here)
		instructions = append(instructions, Instruction{
			Address: here, Target: target, Size: arm64.Size, Branch: branch, Padding: in == arm64.Nop,
			SetsFrame: in.SetsFrame(), LeavesFrame: in.LeavesFrame(),
		})
	}
	return instructions
}
