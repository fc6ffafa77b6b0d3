package soft

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/record/sampler"
)

// alarmSignal is a real-time signal that Go's handler discards.
const alarmSignal = 61

// An alarm gives wait4 a timeout, by interrupting the thread that made it.
// Waiting anywhere else would add a second wake-up to every stop.
type alarm struct{ id int32 }

func newAlarm() (*alarm, error) {
	const restart, toThread, setSize = 0x10000000, 4, 8 // SA_RESTART, SIGEV_THREAD_ID
	if err := changeAction(alarmSignal, func(action *sigaction) { action.flags &^= restart }); err != nil {
		return nil, err
	}
	mask := uint64(1) << (alarmSignal - 1)
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_UNBLOCK, uintptr(unsafe.Pointer(&mask)), 0, setSize, 0, 0)
	if errno != 0 {
		return nil, errno
	}
	event := struct {
		value               uint64
		signal, notify, tid int32
		_                   [11]int32
	}{signal: alarmSignal, notify: toThread, tid: int32(unix.Gettid())}
	a := new(alarm)
	_, _, errno = unix.RawSyscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC,
		uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&a.id)))
	return a, errnoError(errno)
}

// set makes the alarm ring at a time, and then repeatedly, in case the thread
// was just about to wait.
func (a *alarm) set(at time.Duration) {
	const absolute = 1
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(at)), Interval: unix.NsecToTimespec(int64(time.Millisecond))}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMER_SETTIME, uintptr(a.id), absolute, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
}

func (a *alarm) close() { _, _, _ = unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(a.id), 0, 0) }

func now() time.Duration { return time.Duration(sampler.Now()) }

func ownCPUTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // every kernel has this clock
	return time.Duration(t.Nano())
}
