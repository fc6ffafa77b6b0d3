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
	fd     int
	ring   []byte // its samples say when it fired
	period time.Duration
	fires  int
}

func newTimer(tid int, signal unix.Signal, period time.Duration) (*timer, error) {
	fd, err := pmu.Open(&unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_TASK_CLOCK, Size: unix.PERF_ATTR_SIZE_VER3,
		Sample: uint64(period), Sample_type: unix.PERF_SAMPLE_TIME, Clockid: unix.CLOCK_MONOTONIC,
		Bits: unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv | unix.PerfBitUseClockID,
	}, tid, -1, -1)
	if err != nil {
		return nil, err
	}
	t := &timer{fd: fd, period: period}
	// Mapped read-only, the ring overwrites itself and needs no draining.
	t.ring, err = unix.Mmap(fd, 0, 2*int(pageSize), unix.PROT_READ, unix.MAP_SHARED)
	if err == nil {
		err = t.direct(tid, signal)
	}
	if err != nil {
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

func (t *timer) setPeriod(period time.Duration) {
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(t.fd), unix.PERF_EVENT_IOC_PERIOD, uintptr(unsafe.Pointer(&period)))
	if errno == 0 {
		t.period = period
	}
}

// fired returns the time of the last sample, which is the ring's last word, or 0.
func (t *timer) fired() time.Duration {
	head := (*unix.PerfEventMmapPage)(unsafe.Pointer(&t.ring[0])).Data_head
	return time.Duration(binary.LittleEndian.Uint64(t.ring[pageSize+(head-8)%pageSize:]))
}

func (t *timer) close() {
	if t.ring != nil {
		_ = unix.Munmap(t.ring)
	}
	unix.Close(t.fd)
}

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

// rewind notes that a thread's timer has fired, and returns the CPU time that this stands for.
func (tr *tracer) rewind(t *thread) time.Duration {
	const firesPerPeriod = 4 // a change of period is dear
	period := t.timer.period
	if t.timer.fires == 0 {
		period = tr.pace.period()
	}
	if t.timer.fires%firesPerPeriod == 0 {
		t.timer.setPeriod(tr.pace.next())
	}
	t.timer.fires++
	tr.postponeLook(t)
	return period
}

func (t *thread) disarm() {
	if t.timer != nil {
		t.timer.close()
		t.timer = nil
	}
}
