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

// The results that say how a system call ended.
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
	call     int64
	stack    uint64
	deadline time.Duration
	result   uint64 // on timeout
}

// hideInterruption takes back an EINTR that only a traced thread would get:
// from our interrupt, or from a signal that it ignores.
func (tr *tracer) hideInterruption(t *thread, regs *registers) {
	if !regs.inSystemCall() || regs.result != resultInterrupted || regs.is64Bit && regs.call == unix.SYS_CLOSE {
		t.restarted = t.restarted && regs.result == resultRestart
		return
	}
	tr.arch.write(regs.call, resultRestart)
	t.restarted = true
	if t.wait != nil || !regs.is64Bit {
		return
	}
	if timeout, result := tr.arch.timeout(); timeout > 0 {
		t.wait = &timedWait{regs.call, regs.stack, now() + timeout, result}
		tr.pollBy(t.wait.deadline)
	}
}

// repeatShortRead starts again a read of zeros or random bytes that our
// interrupt cut short. Programs such as dd count on these being whole.
func (tr *tracer) repeatShortRead(t *thread, regs *registers) {
	done, short := int64(regs.result), false
	switch {
	case !regs.is64Bit || done <= 0:
	case regs.call == unix.SYS_GETRANDOM:
		short = done < int64(regs.args[1])
	case regs.call == unix.SYS_READ && done < int64(regs.args[2]):
		device, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", t.tid, regs.args[0]))
		short = device == "/dev/zero" || device == "/dev/urandom" || device == "/dev/random"
	}
	if short {
		tr.arch.write(regs.call, resultRepeat)
		t.wait = &timedWait{call: regs.call, stack: regs.stack, deadline: math.MaxInt64} // so it is left in peace
	}
}

// keepInterruption preserves the EINTR that job control gives any thread, traced or not.
func (tr *tracer) keepInterruption(t *thread) {
	regs, ok := tr.arch.read(t.tid)
	if ok && regs.inSystemCall() && (regs.result == resultInterrupted || t.restarted && regs.result == resultRestart) {
		tr.arch.write(-1, resultInterrupted)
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
func (tr *tracer) followWait(t *thread) {
	regs, ok := tr.arch.read(t.tid)
	t.restarted = false
	switch {
	case t.wait == nil || !ok:
	case regs.call != t.wait.call || regs.stack != t.wait.stack: // a handler has run
		t.wait = nil
	case regs.result == resultNotYet:
	case regs.result != resultInterrupted:
		t.wait = nil
	case now() >= t.wait.deadline:
		tr.arch.write(regs.call, t.wait.result)
		t.wait = nil
	}
}

func (r *remote) timespec(address uint64) time.Duration {
	const forever = 1 << 30 // seconds
	var spec [16]byte
	if address == 0 || !r.ReadMemory(address, spec[:]) || binary.LittleEndian.Uint64(spec[:]) > forever {
		return 0
	}
	return time.Duration(binary.LittleEndian.Uint64(spec[:]))*time.Second + time.Duration(binary.LittleEndian.Uint64(spec[8:]))
}
