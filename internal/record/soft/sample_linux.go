package soft

import (
	"slices"
	"time"

	"github.com/proflens/proflens/internal/record/sampler"
	"github.com/proflens/proflens/internal/warn"
)

// A capture is a sample in the making.
type capture struct {
	sampler.Sample
	burst burst
	// instructions is what the burst stands for.
	instructions float64
	// began is when the thread stopped, and allowed the most of the time since then that may be charged.
	began, allowed time.Duration
}

// stopped deals with a stop that the program must not notice, and takes a
// sample if one is wanted and the thread was in user code.
func (tr *tracer) stopped(t *thread, wanted, byTimer bool) {
	c, cpuAtStart := &capture{began: now()}, ownCPUTime()
	regs, ok := tr.arch.read(t.tid)
	if !ok {
		return
	}
	tr.hideInterruption(t, &regs)
	if !wanted || tr.leaving {
		t.resume(0)
		return
	}
	inUserCode := !regs.inSystemCall()
	var earlier *glimpse
	if byTimer {
		if inUserCode { // or else the signal was blocked until now
			c.began, earlier = min(c.began, t.timer.fired()), t.timer.glimpse(tr.interruptCost)
		}
		c.Period = uint64(tr.rewind(t))
	} else {
		tr.repeatShortRead(t, &regs)
		c.Period, t.owed = uint64(t.owed), 0
	}
	if inUserCode {
		tr.fill(c, t, &regs, earlier)
	}
	t.capture = c
	tr.advance(t, cpuAtStart)
}

func (tr *tracer) fill(c *capture, t *thread, regs *registers, earlier *glimpse) {
	s := &c.Sample
	s.PID, s.TID, s.IP = t.pid, t.tid, regs.ip
	if !regs.is64Bit {
		if tr.Branches || tr.CallChains {
			tr.result.Diagnostics.Add(warn.Sampled32Bit.New())
		}
		return
	}
	if tr.Unwind != nil {
		tr.Unwind(s, tr.arch.state())
	} else if tr.CallChains {
		s.Callers = tr.remote.appendCallers(s.Callers, regs)
	}
	if tr.Branches {
		stretch := tr.pace.stretch()
		c.instructions = standardBurst * stretch
		c.burst = tr.arch.beginBurst(int(standardBurst*max(0.75, min(stretch, 1.5))), earlier)
	}
}

// advance takes a stopped thread's burst as far as it can go, and lets the thread run.
func (tr *tracer) advance(t *thread, cpuAtStart time.Duration) {
	c := t.capture
	over := c.burst == nil || c.burst.advance()
	c.allowed += ownCPUTime() - cpuAtStart + longestWake
	if !over {
		t.resume(0)
		return
	}
	if c.TID != 0 && t.signalStuck {
		t.unblockStuckSignal()
	}
	stopped := now() - c.began // before the thread can take our CPU
	t.resume(0)
	tr.finish(t, stopped)
}

// abandon ends the burst of a thread that has stopped for another reason.
func (tr *tracer) abandon(t *thread) {
	t.capture.burst.abandon()
	tr.finish(t, now()-t.capture.began)
}

func (tr *tracer) finish(t *thread, stopped time.Duration) {
	c, stats := t.capture, &tr.result.Stats
	t.capture = nil
	charged := min(stopped, c.allowed)
	stats.Stops++
	stats.StoppedSeconds += stopped.Seconds()
	stats.WaitingSeconds += (stopped - charged).Seconds()
	if c.TID == 0 { // it was in a system call
		return
	}
	tr.pace.charge(charged)
	if c.burst == nil {
		tr.sink.Sample(&c.Sample)
		return
	}
	b := c.burst.outcome()
	wanted, measured := tr.scale.weigh(&b, c.instructions)
	stats.countBursts(b.end, 1)
	if measured {
		stats.MeasuredBursts++
	}
	// Other tools know no weights, so a burst counts for more by being written again. Its time counts once.
	slices.Reverse(b.branches)
	for first := true; first || wanted > 0; first, c.Period = false, 0 {
		c.Branches = b.branches[max(0, len(b.branches)-wanted):]
		tr.sink.Sample(&c.Sample)
		wanted -= len(c.Branches)
	}
}
