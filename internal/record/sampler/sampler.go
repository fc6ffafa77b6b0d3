// Package sampler is what package record and its software sampler share: the
// program to watch, and the sink that takes what is seen of it.
package sampler

import (
	"os"
	"os/exec"
)

// A Target is a command to start, or else running processes to attach to.
type Target struct {
	// Command is not yet started. A sampler reaps the process itself, and
	// leaves Wait, which finishes copying its streams, to the caller.
	Command *exec.Cmd
	// Signals are to be sent on to the command.
	Signals <-chan os.Signal
	PIDs    []int
}

// A Branch is one taken branch.
type Branch struct{ From, To uint64 }

// A Sample is a thread's place in user code.
type Sample struct {
	PID, TID int
	IP       uint64
	// Period is the CPU time that the sample stands for, in nanoseconds.
	Period uint64
	// Callers are return addresses, innermost first, without IP.
	Callers []uint64
	// Chain stands for IP and Callers if the thread was unwound. It is as a record holds it.
	Chain []uint64
	// Branches are newest first, as hardware gives them.
	Branches []Branch
}

// A Sink writes the recording. It stamps each call with the time, and reads
// names and mappings from /proc as it needs them, so a sample must arrive
// while its process lives and before its next Exec. Calls must not overlap. It
// keeps no argument. When it cannot write, it drops what it is given.
type Sink interface {
	// Begin comes first, once the command has been executed or the processes
	// are attached. Until then an earlier recording is untouched.
	Begin() error
	// Exec says that a process has a new program. The command's first counts.
	Exec(pid int)
	// Fork says that a thread made a thread or a process.
	Fork(parentPID, parentTID, pid, tid int)
	// Exit says that a thread has ended.
	Exit(pid, tid int)
	Sample(*Sample)
}
