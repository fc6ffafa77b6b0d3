package soft

import (
	"debug/elf"
	"time"

	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/record/sampler"
)

// An architecture is all that the tracer knows of a processor. Each has a
// newArchitecture in a file of its own. It acts on the thread that was last read.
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
	// runBurst looks ahead from the stopped thread. Then it may go on, before
	// finishBurst gives the taken branches, oldest first, and why there are no more.
	runBurst(instructions int)
	finishBurst() (branches []sampler.Branch, end string)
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
