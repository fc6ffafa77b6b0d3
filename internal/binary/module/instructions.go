package module

import (
	"debug/elf"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// maxDecoded bounds the work on one function.
const maxDecoded = 1 << 20

// What is known about a byte of code.
const (
	undecoded = iota
	within
	instructionStart
)

// Misaligned returns those of a function's addresses that lie within an
// instruction. It is empty where the code cannot be decoded.
func (m *Module) Misaligned(function *profile.Symbol, addresses []uint64) []uint64 {
	if m.File == nil || m.File.Machine != elf.EM_X86_64 {
		return nil
	}
	code := m.Code(function.Start, min(function.Size, maxDecoded))
	marks := markInstructions(code)
	var misaligned []uint64
	for _, address := range addresses {
		if at := address - function.Start; at < uint64(len(marks)) && marks[at] == within {
			misaligned = append(misaligned, address)
		}
	}
	return misaligned
}

// markInstructions decodes from the start and from every branch target, since
// code may jump over a prefix, or over data.
func markInstructions(code []byte) []byte {
	marks := make([]byte, len(code))
	for pending := []uint64{0}; len(pending) > 0; {
		from := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if from >= uint64(len(code)) || marks[from] == instructionStart {
			continue
		}
		for at, in := range x86.Instructions(code[from:], from) {
			if marks[at] == instructionStart {
				break
			}
			marks[at] = instructionStart
			for i := at + 1; i < at+uint64(in.Len); i++ {
				marks[i] = max(marks[i], within)
			}
			if target, direct := in.Target(at); direct {
				pending = append(pending, target)
			}
		}
	}
	return marks
}
