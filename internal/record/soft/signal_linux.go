package soft

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
)

// reservedSignal is one that C libraries keep for themselves. They let no program
// block it, so none can find it pending, through sigwait or a signalfd.
const reservedSignal = unix.Signal(32)

// A sigaction is the kernel's.
type sigaction struct{ handler, flags, restorer, mask uint64 }

func changeAction(signal unix.Signal, change func(*sigaction)) error {
	const setSize = 8
	var action sigaction
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), setSize, 0, 0)
	if errno == 0 {
		change(&action)
		_, _, errno = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, setSize, 0, 0)
	}
	return errnoError(errno)
}

// ignoreReservedSignal makes our children start as those of glibc's posix_spawn do.
func ignoreReservedSignal() {
	const ignore = 1
	_ = changeAction(reservedSignal, func(action *sigaction) { action.handler = ignore }) // timerSignal sees how it went
}

// timerSignal is one that does nothing, if we die before taking it back. A library's
// handler of reservedSignal looks at who sent it. A pending SIGURG would absorb one of
// the program's own, and Go's scheduler cannot bear to lose any.
func timerSignal(s proc.Status) unix.Signal {
	const ampleRoom = 1000 // a full queue would turn the signal into a fatal SIGIO
	switch {
	case (s.Ignored | s.Caught).Has(reservedSignal) && s.QueueRoom > ampleRoom:
		return reservedSignal
	case s.Caught.Has(unix.SIGURG):
		return unix.SIGWINCH
	}
	return unix.SIGURG
}

// isTimerSignal tells the timer's signal from the program's own, which no file sends.
func (t *thread) isTimerSignal(signal unix.Signal) bool {
	const pollIn = 1
	isCandidate := signal == reservedSignal || signal == unix.SIGURG || signal == unix.SIGWINCH
	return t.signal != 0 && isCandidate && signalInfo(t.tid).code == pollIn
}

// unblockStuckSignal lets through a timer's signal that the thread has since
// blocked, before sigwait or a signalfd can find it. The thread stops for it at
// once, and restoreMask undoes this.
func (t *thread) unblockStuckSignal() {
	t.signalStuck = false
	var mask proc.SignalSet
	if proc.ReadStatus(t.tid).Pending.Has(t.signal) && ptracePointer(unix.PTRACE_GETSIGMASK, t.tid, 8, &mask) == nil {
		t.savedMask = mask
		mask &^= 1 << (t.signal - 1)
		_ = ptracePointer(unix.PTRACE_SETSIGMASK, t.tid, 8, &mask)
	}
}

func (t *thread) restoreMask() {
	if t.savedMask != 0 {
		_ = ptracePointer(unix.PTRACE_SETSIGMASK, t.tid, 8, &t.savedMask)
		t.savedMask = 0
	}
}
