package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A lane is one process group among those that take turns.
type lane struct {
	process *process
	// run executes the process on the caller's thread.
	run func() error
	// weight gives it more turns, so that all lanes end together.
	weight float64

	// granted is the sum of its turns so far.
	granted time.Duration
	started bool
	// expire ends the process as timed out.
	expire func()
	done   chan struct{}
	err    error
	tether tether
}

// takeTurns runs the lanes on one CPU, one at a time, until all have ended.
func takeTurns(lanes []*lane, turn time.Duration, cpu int) error {
	for target := time.Duration(0); slices.ContainsFunc(lanes, (*lane).unfinished); {
		// Turns of one length could keep step with a timer, whose cost one lane would then bear.
		length := turn*3/4 + rand.N(turn/2) //nolint:gosec // jitter is no secret
		target += length
		for _, l := range lanes {
			// Each turn has a cost. Longer turns for a slower lane would give all the same cost, and so shrink the gap.
			for time.Duration(float64(target)*l.weight)-l.granted >= length/2 && l.unfinished() {
				l.takeTurn(length, cpu)
			}
		}
	}
	for _, l := range lanes {
		if l.err != nil {
			return l.err
		}
	}
	return nil
}

func (l *lane) unfinished() bool {
	select {
	case <-l.done:
		return false
	default:
		return true
	}
}

func (l *lane) takeTurn(length time.Duration, cpu int) {
	begun, timeout := time.Now(), l.process.timeout
	if l.started {
		_ = unix.Kill(-l.process.pid, unix.SIGCONT) // it may have been killed
	} else {
		l.start(cpu)
	}
	if timeout > 0 {
		length = min(length, timeout-l.granted)
	}
	select {
	case <-l.done:
		return
	case <-time.After(length - time.Since(begun)):
	}
	if !l.unfinished() {
		return
	}
	_ = unix.Kill(-l.process.pid, unix.SIGSTOP)
	if l.granted += time.Since(begun); timeout > 0 && l.granted >= timeout {
		l.expire()
		<-l.done
	}
}

// start gives the lane a thread of its own, since a child inherits the counters
// and the affinity of the thread that starts it.
func (l *lane) start(cpu int) {
	l.started, l.done = true, make(chan struct{})
	running := make(chan struct{})
	var tetherErr error
	l.process.started = func(expire func()) {
		l.expire = expire
		if tetherErr = l.tether.tie(l.process.pid); tetherErr != nil {
			expire()
			return
		}
		close(running)
	}
	go func() {
		defer close(l.done)
		defer l.tether.release()
		runtime.LockOSThread() // for good, so that the pinned thread ends with the goroutine
		var one unix.CPUSet
		one.Set(cpu)
		if err := unix.SchedSetaffinity(0, &one); err != nil {
			l.err = fmt.Errorf("--slice: cannot pin a command to CPU %d: %w", cpu, err)
		} else if l.err = l.run(); tetherErr != nil {
			l.err = fmt.Errorf("--slice: cannot arrange for a command to end with proflens: %w", tetherErr)
		}
	}()
	select {
	case <-running:
	case <-l.done:
	}
}

// A tether has the kernel kill a process group when this process ends, however
// it ends. It is a pipe whose ends each send the group SIGKILL when the other
// closes. The signal on a parent's death would reach only the group's leader,
// and leave its children stopped for ever.
type tether [2]*os.File

func (t *tether) tie(group int) error {
	var ends [2]int
	err := unix.Pipe2(ends[:], unix.O_CLOEXEC)
	if err != nil {
		return err
	}
	for i, end := range ends {
		t[i] = os.NewFile(uintptr(end), "tether")
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			_, failed := unix.FcntlInt(uintptr(end), setting[0], setting[1])
			err = errors.Join(err, failed)
		}
	}
	return err
}

func (t *tether) release() {
	for _, end := range t {
		_ = end.Close() // nil if it was never tied
	}
}

// currentCPU is where the scheduler has put this thread: a CPU that it may use, and likely an idle one.
func currentCPU() int {
	var cpu uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0) //nolint:gosec // x/sys has no wrapper
	return int(cpu)
}
