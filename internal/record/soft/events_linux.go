package soft

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/warn"
)

type thread struct {
	pid, tid int
	retired  bool // it is exiting

	timer       *timer
	noTimer     bool        // the kernel refused it one
	signal      unix.Signal // of its last timer
	signalStuck bool        // the timer's signal is pending, and blocked
	savedMask   proc.SignalSet

	// signalsPaidAt is the CPU time by which the program's signals so far would have come, at the allowed rate.
	signalsPaidAt time.Duration
	release       *release
	hasSiblings   bool // so it cannot be released
	dearSignals   int  // those that it has had in spite of that

	// capture is set while the thread runs from one trap of a burst to the next.
	capture *capture

	interrupted bool
	restarted   bool // its system call's EINTR was taken back at the last stop
	wait        *timedWait
	overtaken   bool // its handler got a stop signal only after the SIGCONT

	nextLook, patience, lastBusy time.Duration
	// These are readings of its CPU clock. Without a timer, it is sampled when that passes due.
	cpuAtStart, cpuSeen, due time.Duration
	// owed is the CPU time that the interrupt stands for.
	owed time.Duration
}

func (tr *tracer) add(pid, tid int) *thread {
	t := &thread{pid: pid, tid: tid, patience: firstLook, lastBusy: now(), due: tr.pace.first()}
	t.nextLook = t.lastBusy + firstLook
	tr.threads[tid] = t
	tr.pollBy(t.nextLook)
	return t
}

// beginAt leaves out the CPU time that a thread used before it was traced.
func (t *thread) beginAt(cpu time.Duration) { t.cpuAtStart, t.cpuSeen, t.due = cpu, cpu, t.due+cpu }

// adopt registers a new thread at its first stop, which may come before its parent's.
func (tr *tracer) adopt(tid int) *thread {
	s, parent := proc.ReadStatus(tid), tr.parents[tid]
	delete(tr.parents, tid)
	switch {
	case parent != nil:
	case s.PID == tid:
		parent = &thread{pid: s.Parent, tid: s.Parent}
	default:
		parent = &thread{pid: s.PID, tid: s.PID}
	}
	tr.sink.Fork(parent.pid, parent.tid, s.PID, tid)
	return tr.add(s.PID, tid)
}

// retire ends the sampling of a thread.
func (tr *tracer) retire(t *thread) {
	if !t.retired {
		t.retired = true
		t.disarm()
		tr.result.Stats.CPUSeconds += max(0, max(proc.CPUTime(t.tid), t.cpuSeen)-t.cpuAtStart).Seconds()
	}
}

func (tr *tracer) hasThreads(pid int) bool {
	if tr.threads[pid] != nil {
		return true
	}
	for _, t := range tr.threads {
		if t.pid == pid {
			return true
		}
	}
	return false
}

func (tr *tracer) handle(tid int, status unix.WaitStatus) {
	t := tr.threads[tid]
	if !status.Stopped() {
		tr.ended(t, status)
		return
	}
	if t == nil {
		t = tr.adopt(tid)
	}
	unblocked := t.savedMask != 0
	t.restoreMask()
	interrupted := t.interrupted
	t.interrupted = false // any stop answers an interrupt

	signal := status.StopSignal()
	event := int(status >> 16)
	ownTrap := signal == unix.SIGTRAP && event == 0 && tr.Branches && tr.arch.isOwnTrap(tid)
	if t.capture != nil && !ownTrap {
		tr.abandon(t)
	}
	switch {
	case ownTrap && t.capture != nil:
		tr.advance(t, ownCPUTime())
	case ownTrap: // another stop overtook it
		t.resume(0)
	case event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		tr.keepInterruption(t)
		_ = ptrace(unix.PTRACE_LISTEN, tid, 0, 0) // job control has stopped it
	case event == unix.PTRACE_EVENT_STOP:
		tr.stopped(t, interrupted && t.owed > 0, false)
	case event != 0:
		tr.lifeEvent(t, event)
		t.resume(0)
	case signal == unix.SIGTRAP|0x80:
		tr.followWait(t)
		t.resume(0)
	case t.isTimerSignal(signal):
		if unblocked {
			t.unblockStuckSignal() // there may be a queue of them
		}
		tr.stopped(t, t.timer != nil && t.timer.fired() != 0, true) // or else it was an earlier timer's
	default:
		if regs, ok := tr.arch.read(tid); ok {
			tr.hideInterruption(t, &regs)
		}
		tr.deliver(t, t.afterSuspension(signal))
	}
}

func (t *thread) resume(signal unix.Signal) {
	request := unix.PTRACE_CONT
	if t.wait != nil {
		request = unix.PTRACE_SYSCALL
	}
	_ = ptrace(request, t.tid, 0, uintptr(signal))
}

func (tr *tracer) lifeEvent(t *thread, event int) {
	switch event {
	case unix.PTRACE_EVENT_EXIT:
		tr.retire(t)
	case unix.PTRACE_EVENT_EXEC:
		// Whichever thread called exec now has the first one's ID.
		if former := tr.threads[eventMessage(t.tid)]; former != nil && former != t {
			tr.retire(t)
			former.disarm()
			delete(tr.threads, former.tid)
			tr.sink.Exit(former.pid, former.tid)
			*t = *former
			t.tid = t.pid
		}
		if t.timer != nil && t.signal != timerSignal(proc.ReadStatus(t.tid)) { // its handlers are gone
			tr.rearm(t)
		}
		t.hasSiblings = false
		tr.executed(t.pid)
	default:
		t.signalsPaidAt = 0 // it may start more, which a release would miss
		if child := eventMessage(t.tid); tr.threads[child] == nil {
			tr.parents[child] = t
		}
		// A program's threads signal one another only once there are two.
		if event == unix.PTRACE_EVENT_CLONE && t.timer != nil && t.signal != timerSignal(proc.ReadStatus(t.tid)) {
			tr.rearm(t)
		}
	}
}

func (tr *tracer) rearm(t *thread) {
	t.disarm()
	t.nextLook = now()
	tr.pollBy(t.nextLook)
}

func (tr *tracer) executed(pid int) {
	tr.remote.close()
	tr.sink.Exec(pid)
	if exe := fmt.Sprintf("/proc/%d/exe", pid); changesUser(exe, os.Geteuid()) && !proc.ReadStatus(os.Getpid()).MayTraceAll {
		path, _ := os.Readlink(exe)
		tr.result.Diagnostics.Add(warn.SetuidTraced.New(warn.Subject(path)))
	}
}

func changesUser(program string, uid int) bool {
	var stat unix.Stat_t
	return unix.Stat(program, &stat) == nil && stat.Mode&unix.S_ISUID != 0 && int(stat.Uid) != uid
}

func (tr *tracer) ended(t *thread, status unix.WaitStatus) {
	if t == nil {
		return // it was killed before its first stop
	}
	tr.retire(t)
	delete(tr.threads, t.tid)
	tr.sink.Exit(t.pid, t.tid)
	if t.tid == tr.remote.tid {
		tr.remote.close()
	}
	if tr.isCommand(t) {
		tr.result.Status = syscall.WaitStatus(status)
	}
	if i := slices.Index(tr.roots, t.pid); i >= 0 && !tr.hasThreads(t.pid) {
		tr.roots = slices.Delete(tr.roots, i, i+1)
	}
}

func (tr *tracer) isCommand(t *thread) bool {
	return tr.command != nil && t.tid == tr.command.Process.Pid
}
