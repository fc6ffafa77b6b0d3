package soft

import (
	"debug/elf"
	"time"

	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/record/sampler"
)

// An architecture is all that the tracer knows of a processor. Each has a
// newArchitecture, a standardBurst and glimpsedRegisters in files of its own.
// It acts on the thread that was last read.
type architecture interface {
	// elfMachine is the kind of program whose branches it can predict.
	elfMachine() elf.Machine
	// read fails if the thread has been killed.
	read(tid int) (regs registers, ok bool)
	// state returns the registers and the memory, for an unwinder.
	state() *unwind.State
	// write changes the number and the result of the thread's system call.
	write(call int64, result uint64)
	// timeout returns how long that call may wait, and its result if it does.
	timeout() (time.Duration, uint64)
	// beginBurst looks ahead from the stopped thread. The glimpse may be nil.
	beginBurst(instructions int, earlier *glimpse) burst
	// isOwnTrap reports whether the thread has stopped with a SIGTRAP that a burst has caused.
	isOwnTrap(tid int) bool
}

// A burst finds the branches that a thread takes next.
type burst interface {
	// advance is called at the first stop, and at each of its own traps until the burst is over.
	advance() (over bool)
	// abandon is called at any other stop before then.
	abandon()
	// outcome need not keep the thread waiting.
	outcome() outcome
}

type outcome struct {
	// branches are those taken, oldest first.
	branches []sampler.Branch
	// end says why there are no more.
	end string
	// instructions is an estimate of the burst's time, as so many that wait for nothing.
	instructions int
	// age is that of the glimpse, or 0. before counts the branches since then, and is 0 if that could not be done.
	age    time.Duration
	before float64
}

// complete is the end of a burst that ran its full length.
const complete = "complete"

// registers are those that every architecture has.
type registers struct {
	ip, stack, frame uint64
	is64Bit          bool
	// call is the number of the thread's system call, or negative in user code.
	call   int64
	args   [3]uint64
	result uint64
}

func (r *registers) inSystemCall() bool { return r.call >= 0 }
