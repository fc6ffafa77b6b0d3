package soft

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
)

// The values of rax that say how a system call ended.
const (
	resultInterrupted = ^uint64(unix.EINTR) + 1
	resultAgain       = ^uint64(unix.EAGAIN) + 1
	resultNotYet      = ^uint64(unix.ENOSYS) + 1
	// resultRestart, ERESTARTNOHAND, becomes EINTR only if a handler runs.
	resultRestart = ^uint64(514) + 1
	// resultRepeat, ERESTARTNOINTR, never does.
	resultRepeat = ^uint64(513) + 1
)

// A timedWait is a restarted call, whose own timeout has begun again. Unless
// we ended it, a steady stream of ignored signals would keep it waiting for ever.
type timedWait struct {
	number, stack uint64
	deadline      time.Duration
	result        uint64 // on timeout
}

// hideInterruption takes back an EINTR that only a traced thread would get:
// from our interrupt, or from a signal that it ignores.
func (tr *tracer) hideInterruption(t *thread, regs *registers) {
	if !regs.inSystemCall() || regs.Rax != resultInterrupted || regs.is64Bit() && regs.Orig_rax == unix.SYS_CLOSE {
		t.restarted = t.restarted && regs.Rax == resultRestart
		return
	}
	regs.Rax, t.restarted = resultRestart, true
	regs.write(t.tid)
	if t.wait != nil || !regs.is64Bit() {
		return
	}
	tr.remote.use(t.tid)
	if timeout, result := tr.remote.timeout(regs); timeout > 0 {
		t.wait = &timedWait{regs.Orig_rax, regs.Rsp, now() + timeout, result}
		tr.pollBy(t.wait.deadline)
	}
}

// repeatShortRead starts again a read of zeros or random bytes that our
// interrupt cut short. Programs such as dd count on these being whole.
func (t *thread) repeatShortRead(regs *registers) {
	done, short := int64(regs.Rax), false
	switch {
	case !regs.is64Bit() || done <= 0:
	case regs.Orig_rax == unix.SYS_GETRANDOM:
		short = done < int64(regs.Rsi)
	case regs.Orig_rax == unix.SYS_READ && done < int64(regs.Rdx):
		device, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", t.tid, regs.Rdi))
		short = device == "/dev/zero" || device == "/dev/urandom" || device == "/dev/random"
	}
	if short {
		regs.Rax = resultRepeat
		regs.write(t.tid)
		t.wait = &timedWait{number: regs.Orig_rax, stack: regs.Rsp, deadline: math.MaxInt64} // so it is left in peace
	}
}

// keepInterruption preserves the EINTR that job control gives any thread, traced or not.
func (t *thread) keepInterruption() {
	var regs registers
	if regs.read(t.tid) && regs.inSystemCall() && (regs.Rax == resultInterrupted || t.restarted && regs.Rax == resultRestart) {
		regs.Rax, regs.Orig_rax = resultInterrupted, ^uint64(0)
		regs.write(t.tid)
	}
	t.restarted, t.wait = false, nil
}

// afterSuspension returns the signal to pass on. Ctrl-Z stops us too, so a
// program's handler may get to hear of it only after fg. If it then stopped
// itself, as editors do, nothing would ever continue it.
func (t *thread) afterSuspension(signal unix.Signal) unix.Signal {
	if signal < unix.SIGSTOP || signal > unix.SIGTTOU {
		return signal
	}
	if info := signalInfo(t.tid); t.overtaken && info.code <= 0 && int(info.sender) == t.pid {
		t.overtaken = false
		return 0
	}
	s := proc.ReadStatus(t.tid)
	t.overtaken = s.Caught.Has(signal) && s.PendingForProcess.Has(unix.SIGCONT)
	return signal
}

// followWait handles the entry to or the exit from a system call.
func (t *thread) followWait() {
	var regs registers
	t.restarted = false
	switch {
	case t.wait == nil || !regs.read(t.tid):
	case regs.Orig_rax != t.wait.number || regs.Rsp != t.wait.stack: // a handler has run
		t.wait = nil
	case regs.Rax == resultNotYet:
	case regs.Rax != resultInterrupted:
		t.wait = nil
	case now() >= t.wait.deadline:
		regs.Rax, t.wait = t.wait.result, nil
		regs.write(t.tid)
	}
}

// timeout returns how long a system call may wait, and its result if it does.
func (r *remote) timeout(regs *registers) (time.Duration, uint64) {
	switch regs.Orig_rax {
	case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT:
		return time.Duration(int32(regs.R10)) * time.Millisecond, 0
	case unix.SYS_EPOLL_PWAIT2:
		return r.timespec(regs.R10), 0
	case unix.SYS_IO_GETEVENTS:
		return r.timespec(regs.R8), 0
	case unix.SYS_RT_SIGTIMEDWAIT:
		return r.timespec(regs.Rdx), resultAgain
	case unix.SYS_SEMTIMEDOP:
		return r.timespec(regs.R10), resultAgain
	}
	return 0, 0
}

func (r *remote) timespec(address uint64) time.Duration {
	const forever = 1 << 30 // seconds
	var spec [16]byte
	if address == 0 || !r.ReadMemory(address, spec[:]) || binary.LittleEndian.Uint64(spec[:]) > forever {
		return 0
	}
	return time.Duration(binary.LittleEndian.Uint64(spec[:]))*time.Second + time.Duration(binary.LittleEndian.Uint64(spec[8:]))
}
