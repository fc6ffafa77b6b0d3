package soft

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
)

const (
	// firstLook leaves a new thread time to set its signal mask.
	firstLook = time.Millisecond
	// longestLook is the longest between looks at an idle thread, unless there are
	// so many that each must make do with lookPerThread.
	longestLook   = 16 * time.Millisecond
	lookPerThread = 500 * time.Microsecond
	// longestSleep bounds how late a cancellation is seen.
	longestSleep = 100 * time.Millisecond
	// mostCredit is how much unsampled CPU time a polled thread may catch up on.
	mostCredit = 20 * time.Millisecond
)

// poll looks at the threads whose turn has come, and sets the alarm for the next.
func (tr *tracer) poll() {
	start := now()
	tr.nextPoll = start + longestSleep
	for _, t := range tr.threads {
		if t.retired {
			continue
		}
		// Looking a little early lets idle threads share a wake-up.
		if t.nextLook-t.patience/8 <= start {
			t.patience = tr.look(t)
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
func (tr *tracer) look(t *thread) time.Duration {
	cpu := proc.CPUTime(t.tid)
	if t.release != nil {
		t.cpuSeen, t.lastBusy = max(t.cpuSeen, cpu), now()
		tr.recapture(t, cpu)
		return max(firstLook, min(tr.pace.next()/2, longestLook))
	}
	if cpu != t.cpuSeen {
		t.cpuSeen, t.lastBusy = cpu, now()
	} else if now()-t.lastBusy > longestLook {
		return min(2*t.patience, tr.longestPatience(t))
	}
	soon := min(tr.pace.next()/2, tr.longestPatience(t))
	if tr.noTimers && t.timer == nil && cpu < t.due {
		return soon
	}
	s := proc.ReadStatus(t.tid)
	if t.timer != nil {
		t.signalStuck = s.Pending.Has(t.signal) && s.Blocked.Has(t.signal)
		if t.signalStuck || t.signal != timerSignal(s) {
			t.disarm()
			t.due = cpu
		}
	}
	if t.timer != nil || tr.arm(t, s) {
		return tr.longestPatience(t)
	}
	tr.interruptIfDue(t, s, cpu)
	return soon
}

func (tr *tracer) interruptIfDue(t *thread, s proc.Status, cpu time.Duration) {
	if s.State == 'R' && cpu >= t.due && t.wait == nil && t.capture == nil {
		t.owed = max(0, cpu-mostCredit-t.due) + tr.pace.period()
		t.due += t.owed
		t.interrupt()
	}
}

func (tr *tracer) longestPatience(t *thread) time.Duration {
	longest := max(longestLook, time.Duration(len(tr.threads))*lookPerThread)
	if t.timer != nil { // it needs a look only if the timer falls silent
		return max(longest, 2*tr.pace.period())
	}
	return longest
}

// postponeLook spares the sampler a wake-up while a thread's timer is working.
func (tr *tracer) postponeLook(t *thread) {
	wasNext := t.nextLook == tr.nextPoll
	t.nextLook = now() + tr.longestPatience(t)
	if wasNext {
		tr.nextPoll = 0 // we are awake anyway
	}
}

func (t *thread) interrupt() {
	t.interrupted = ptrace(unix.PTRACE_INTERRUPT, t.tid, 0, 0) == nil
}
