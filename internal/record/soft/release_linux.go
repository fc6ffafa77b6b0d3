package soft

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/warn"
)

// Each signal stops a traced thread. A process's only thread is released between its
// samples if it gets more than signalsPerSecond, after the first freeSignals. The seconds
// are those of its CPU clock, since on a crowded machine the stops themselves keep the other rate low.
const (
	signalsPerSecond = 200
	freeSignals      = 64
	signalSpacing    = time.Second / signalsPerSecond
	// longestRelease ends the release of a thread that has become idle.
	longestRelease = 100 * time.Millisecond
)

// A release is a spell in which a thread is not traced.
type release struct {
	until    time.Duration
	children []int // at its start
}

// signalBacklog is how many signals a thread has had beyond the allowed rate.
func (t *thread) signalBacklog() int { return int((t.signalsPaidAt - t.cpuSeen) / signalSpacing) }

// deliver passes on one of the program's own signals.
func (tr *tracer) deliver(t *thread, signal unix.Signal) {
	// Whoever gets SIGCHLD starts processes, which must not be missed.
	if signal == 0 || signal == unix.SIGCHLD || signal >= unix.SIGCONT && signal <= unix.SIGTTOU {
		t.resume(signal)
		return
	}
	t.cpuSeen, t.lastBusy = proc.CPUTime(t.tid), now()
	if t.signalBacklog() < freeSignals {
		t.signalsPaidAt = max(t.signalsPaidAt, t.cpuSeen) + signalSpacing
		t.resume(signal)
		return
	}
	// PTRACE_SEIZE waits for an exec to finish, and an exec for the tracer of the other threads.
	t.hasSiblings = t.hasSiblings || len(proc.Threads(t.pid)) > 1
	if t.hasSiblings {
		t.signalsPaidAt, t.dearSignals = 0, t.dearSignals+freeSignals
		if t.dearSignals == 20*freeSignals {
			tr.result.Diagnostics.Add(warn.ManySignalsInThreads.New(signalsPerSecond))
		}
		t.resume(signal)
		return
	}
	if t.timer != nil {
		t.disarm()
		t.due = t.cpuSeen + tr.pace.first()
	}
	if t.wait != nil || t.signal != 0 && proc.ReadStatus(t.tid).Pending.Has(t.signal) {
		t.resume(signal)
		return
	}
	spell := &release{now() + longestRelease, proc.Children(t.tid)}
	if ptrace(unix.PTRACE_DETACH, t.tid, 0, uintptr(signal)) == nil {
		t.release, t.signal, t.nextLook = spell, 0, now()
		tr.pollBy(t.nextLook)
		tr.result.Diagnostics.Add(warn.ManySignals.New(signalsPerSecond))
	}
}

// recapture traces a released thread again if its sample is due, and catches up on what it has done.
func (tr *tracer) recapture(t *thread, cpu time.Duration) {
	s, spell := proc.ReadStatus(t.tid), t.release
	if s.Ended() {
		tr.discover(t, t.pid)
		tr.reap(t)
		return
	}
	if cpu < t.due && now() < spell.until || seize(t.tid) != nil {
		return
	}
	t.release = nil
	tr.interruptIfDue(t, s, cpu) // at once, before its next signal
	tr.remote.close()            // it may have called exec
	tr.discover(t, t.pid)
	for _, child := range proc.Children(t.tid) {
		if !slices.Contains(spell.children, child) {
			tr.discoverFamily(t, child)
		}
	}
}

// discover seizes the threads of a process that began unseen.
func (tr *tracer) discover(parent *thread, pid int) {
	for _, tid := range proc.Threads(pid) {
		if tr.threads[tid] == nil && seize(tid) == nil {
			tr.sink.Fork(parent.pid, parent.tid, pid, tid)
			tr.add(pid, tid).beginAt(proc.CPUTime(tid))
		}
	}
}

func (tr *tracer) discoverFamily(parent *thread, pid int) {
	tr.discover(parent, pid)
	for _, tid := range proc.Threads(pid) {
		for _, child := range proc.Children(tid) {
			tr.discoverFamily(&thread{pid: pid, tid: tid}, child)
		}
	}
}

// reap notes the end of a released thread. The command's status comes once all its threads have ended.
func (tr *tracer) reap(t *thread) {
	var status unix.WaitStatus
	if tr.isCommand(t) {
		if pid, err := unix.Wait4(t.tid, &status, unix.WNOHANG, nil); pid == 0 && err == nil {
			return
		}
	}
	tr.ended(t, status)
}

func (tr *tracer) anyReleased() bool {
	for _, t := range tr.threads {
		if t.release != nil {
			return true
		}
	}
	return false
}
