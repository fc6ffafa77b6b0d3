package unwind

import (
	"debug/elf"

	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/pclntab"
	"github.com/proflens/proflens/internal/binary/x86"
)

const (
	rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp = 0, 1, 2, 3, 4, 5, 6, 7
	rip                                    = 16
	// gregsOffset is where the registers are in a struct ucontext.
	gregsOffset = 40
)

// AMD64 is x86-64.
var AMD64 = &Arch{
	PerfMask: 0xff01ff,
	machine:  elf.EM_X86_64, sp: rsp, fp: rbp, pc: rip,
	fromPerf: []uint8{rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, rip, // then the flags and six segments
		unused, unused, unused, unused, unused, unused, unused, 8, 9, 10, 11, 12, 13, 14, 15},
	framePointer: x86Rule(rbp, 16, -16),
	sigreturn:    "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", // mov $15, %rax; syscall
	signal:       signalRule(rsp, rip, gregsOffset, []uint8{8, 9, 10, 11, 12, 13, 14, 15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip}),
	goRule:       x86GoRule,
	stubRule:     x86StubRule,
	deduce:       x86Deduce,
	endsInCall:   x86EndsInCall,
}

// x86Rule has the caller's frame pointer at an offset from the CFA or, if that is 0, still in its register.
func x86Rule(base uint8, offset, framePointerAt int32) cfi.Rule {
	rule := cfi.Rule{Base: base, Offset: offset, Return: rip, Saved: []cfi.Saved{at(rip, -8), at(rbp, framePointerAt)}}
	if framePointerAt == 0 {
		rule.Saved = rule.Saved[:1]
	}
	return rule
}

func x86GoRule(step pclntab.Step, _ bool) cfi.Rule {
	if step.Depth == 0 {
		return x86Rule(rsp, 8, 0)
	}
	return x86Rule(rsp, step.Depth+8, -16)
}

// x86StubRule counts the pushes of lazy binding: one in a stub, and another in the table's header.
func x86StubRule(section *elf.Section, code []byte, at uint64) cfi.Rule {
	const stubSize, pushImmediate, group5, push = 16, 0x68, 0xff, 6
	start, size := at&^(stubSize-1), int32(8)
	for address, in := range x86.Instructions(code[start:], start) {
		inHeader := start == 0 && section.Name == ".plt" && in.Opcode == group5 && in.Reg == push
		if inHeader {
			size += 8
		}
		if address >= at {
			break
		}
		if inHeader || in.Map == x86.MapOneByte && in.Opcode == pushImmediate {
			size += 8
		}
	}
	return x86Rule(rsp, size, 0)
}

func x86EndsInCall(code []byte) bool {
	for start := range code {
		if in, err := x86.Decode(code[start:]); err == nil && in.Branch.IsCall() && int(in.Len) == len(code)-start {
			return true
		}
	}
	return false
}
