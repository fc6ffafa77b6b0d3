package soft

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// firstLook leaves a new thread time to set its signal mask.
	firstLook = time.Millisecond
	// longestLook is the longest between looks at a thread, unless there are
	// so many that each must make do with lookPerThread.
	longestLook   = 16 * time.Millisecond
	lookPerThread = 500 * time.Microsecond
	// mostCredit is how much unsampled CPU time a polled thread may catch up on.
	mostCredit = 20 * time.Millisecond
)

// poll looks at the threads whose turn has come, and sets the alarm for the next.
func (tr *tracer) poll() {
	start := now()
	longest := max(longestLook, time.Duration(len(tr.threads))*lookPerThread)
	tr.nextPoll = start + min(longest, 100*time.Millisecond)
	for _, t := range tr.threads {
		if t.retired {
			continue
		}
		// Looking a little early lets idle threads share a wake-up.
		if t.nextLook-t.patience/4 <= start {
			t.patience = min(tr.look(t, longest), longest)
			t.nextLook = start + t.patience
		}
		tr.nextPoll = min(tr.nextPoll, t.nextLook)
		if t.wait != nil && !t.interrupted {
			if t.wait.deadline <= start {
				t.interrupt()
			} else {
				tr.nextPoll = min(tr.nextPoll, t.wait.deadline)
			}
		}
	}
	tr.alarm.set(tr.nextPoll)
}

func (tr *tracer) pollBy(at time.Duration) {
	if at < tr.nextPoll {
		tr.nextPoll = at
		tr.alarm.set(at)
	}
}

// look sees to it that a busy thread gets sampled: by a timer if it can have
// one, or else by interrupting it. It returns how soon to look again.
func (tr *tracer) look(t *thread, longest time.Duration) time.Duration {
	if t.timer != nil && t.signalled {
		t.signalled = false
		return longest
	}
	cpu := cpuTime(t.tid)
	if cpu != t.cpuSeen {
		t.cpuSeen, t.lastBusy = cpu, now()
	} else if now()-t.lastBusy > longestLook {
		return 2 * t.patience
	}
	if t.timer == nil && tr.noTimers && cpu < t.due {
		return tr.pace.next() / 2
	}
	s := readStatus(t.tid)
	if t.timer != nil {
		t.signalStuck = s.pending.has(t.signal) && s.blocked.has(t.signal)
		if !t.signalStuck && t.signal == timerSignal(s) {
			return longest
		}
		t.disarm()
	}
	if tr.arm(t, s) {
		return longest
	}
	if s.state == 'R' && cpu >= t.due && t.wait == nil {
		t.due = max(t.due, cpu-mostCredit) + tr.pace.period()
		t.interrupt()
		return tr.pace.next() * 3 / 4
	}
	return tr.pace.next() / 2
}

func (t *thread) interrupt() {
	t.interrupted = ptrace(unix.PTRACE_INTERRUPT, t.tid, 0, 0) == nil
}
