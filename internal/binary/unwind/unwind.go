// Package unwind recovers a thread's callers from its registers and a copy of
// its stack, on x86-64 and arm64.
//
// Start with [Walker.Walk]. Each binary has a [Table], which compiles a
// function's rules on first use: from .eh_frame, .debug_frame or Go's tables,
// or else from the instructions. Generated code is followed by frame pointers.
package unwind

// A State is a thread at the moment of a sample.
type State struct {
	Arch      *Arch
	Registers Registers
	// Stack is its memory from the stack pointer up.
	Stack []byte
	// Read, if set, reads the memory of a thread that stands still, and Stack is not used.
	Read func(address uint64, page []byte) bool
	// Chain, if known, holds the return addresses to which the frame pointers led.
	// They reach beyond Stack, and are believed where the tables bear them out.
	Chain []uint64
}

// Code is what a range of a process's addresses holds. The zero value is no code.
type Code struct {
	Start, End uint64
	// Table is nil for generated code, and where the binary is Missing.
	Table   *Table
	Missing bool
	// Base is where the file's first byte would lie.
	Base uint64
}

// A Space returns the code at an address.
type Space func(address uint64) Code

// A Caller is one frame above the sampled instruction.
type Caller struct {
	Address uint64
	// Return is unset where Address follows no call, as after a signal.
	Return bool
}

// An End says why a walk ended. Recordings store the numbers, so they never change.
type End uint8

// The ends.
const (
	// Complete means that the last caller is the one with which the thread began.
	Complete End = iota
	ShortCopy
	NoBinary
	NoRule
	NoCode
	TooDeep
	NoState
	OtherArch
)

// Reason words a broken stack's end, and is empty for a complete one.
func (e End) Reason() string {
	switch e {
	case Complete:
		return ""
	case ShortCopy:
		return "the stack goes on beyond the part that was copied; --call-graph dwarf,65528 copies the most, " +
			"and 'proflens record -g --branch-source software' has no limit"
	case NoBinary:
		return "a binary on the stack is missing, or is not proven to be the one that ran"
	case NoRule:
		return "some code has neither unwind tables nor frame pointers"
	case NoCode:
		return "an address on the stack lies in no known code"
	case TooDeep:
		return "the stack has too many frames"
	case NoState:
		return "no stack could be copied, as while a process starts or ends"
	case OtherArch:
		return "only 64-bit x86 and Arm code can be unwound"
	}
	return "a later release of proflens knows why"
}
