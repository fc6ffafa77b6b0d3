package soft

import (
	"encoding/binary"
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
)

// A timer signals a thread when it has used some CPU time, and only while it
// is in user code, so that no system call is ever interrupted.
type timer struct {
	*clock
	// lead runs a little faster, and takes the glimpses. It may be nil.
	lead   *clock
	period time.Duration
	fires  int
}

func newTimer(tid int, signal unix.Signal, period time.Duration) (*timer, error) {
	c, err := newClock(tid, period, 0)
	if err != nil {
		return nil, err
	}
	t := &timer{clock: c, period: period}
	if err := t.direct(tid, signal); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *timer) direct(tid int, signal unix.Signal) error {
	owner := struct{ kind, id int32 }{0, int32(tid)} // F_OWNER_TID
	if _, _, errno := unix.RawSyscall(unix.SYS_FCNTL, uintptr(t.fd), unix.F_SETOWN_EX, uintptr(unsafe.Pointer(&owner))); errno != 0 {
		return errno
	}
	if _, err := unix.FcntlInt(uintptr(t.fd), unix.F_SETSIG, int(signal)); err != nil {
		return err
	}
	_, err := unix.FcntlInt(uintptr(t.fd), unix.F_SETFL, unix.O_ASYNC)
	return err
}

// fired returns the time of the last sample, or 0.
func (t *timer) fired() time.Duration { return time.Duration(binary.LittleEndian.Uint64(t.newest(8))) }

// arm gives a thread a timer, if it would take the signal.
func (tr *tracer) arm(t *thread, s proc.Status) bool {
	signal := timerSignal(s)
	if tr.noTimers || t.noTimer || t.signalStuck || t.savedMask != 0 || s.Blocked.Has(signal) || t.signalBacklog() > freeSignals/2 {
		return false
	}
	timer, err := newTimer(t.tid, signal, tr.pace.first())
	if err != nil {
		t.noTimer, tr.noTimers = true, errors.Is(err, pmu.ErrForbidden)
		return false
	}
	t.timer, t.signal = timer, signal
	return true
}

// firesPerPeriod is more than 1 because a change of period is dear.
const firesPerPeriod = 3

// rewind notes that a thread's timer has fired, and returns the CPU time that this stands for.
func (tr *tracer) rewind(t *thread) time.Duration {
	period := t.timer.period
	if t.timer.fires == 0 {
		period = tr.pace.period()
	}
	if t.timer.fires%firesPerPeriod == 0 {
		tr.setPeriod(t, tr.pace.next())
	}
	t.timer.fires++
	tr.postponeLook(t)
	return period
}

// setPeriod starts a stopped thread's clocks together. With each period, the glimpse then comes earlier.
func (tr *tracer) setPeriod(t *thread, period time.Duration) {
	if t.timer.setPeriod(period) {
		t.timer.period = period
	}
	lead := period - tr.interruptCost - shortestAge(tr.interruptCost)
	if t.timer.lead != nil {
		t.timer.lead.setPeriod(lead)
	} else if tr.interruptCost > 0 {
		t.timer.lead, _ = newClock(t.tid, lead, glimpsedRegisters) // without it, speeds are assumed
	}
}

func (t *thread) disarm() {
	if t.timer != nil {
		t.timer.close()
		t.timer.lead.close()
		t.timer = nil
	}
}
