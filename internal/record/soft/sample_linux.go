package soft

import (
	"slices"
	"time"

	"github.com/proflens/proflens/internal/warn"
)

// stopped deals with a stop that the program must not notice, and takes a
// sample if one is wanted and the thread was in user code.
func (tr *tracer) stopped(t *thread, wanted, byTimer bool) {
	start, cpuAtStart := now(), ownCPUTime()
	regs, ok := tr.arch.read(t.tid)
	if !ok {
		return
	}
	tr.hideInterruption(t, &regs)
	if !wanted {
		t.resume(0)
		return
	}
	inUserCode := !regs.inSystemCall()
	var period, waiting time.Duration
	if byTimer {
		period = tr.rewind(t)
		if inUserCode { // or else the signal was blocked until now
			waiting = max(0, start-t.timer.fired())
		}
	} else {
		tr.repeatShortRead(t, &regs)
		period, t.owed = t.owed, 0
	}
	if inUserCode {
		tr.capture(t, &regs, period)
		if t.signalStuck {
			t.unblockStuckSignal()
		}
	}
	stopped := waiting + now() - start // before the thread can take our CPU
	charged := min(stopped, ownCPUTime()-cpuAtStart+longestWake)
	t.resume(0)

	tr.result.Stats.Stops++
	tr.result.Stats.StoppedSeconds += stopped.Seconds()
	tr.result.Stats.WaitingSeconds += (stopped - charged).Seconds()
	if inUserCode {
		if tr.Branches && regs.is64Bit {
			branches, end := tr.arch.finishBurst()
			slices.Reverse(branches)
			tr.sample.Branches = branches
			tr.result.Stats.countBursts(end, 1)
		}
		tr.pace.charge(charged, len(tr.sample.Branches))
		tr.sink.Sample(&tr.sample)
	}
}

func (tr *tracer) capture(t *thread, regs *registers, period time.Duration) {
	s := &tr.sample
	s.PID, s.TID, s.IP, s.Period = t.pid, t.tid, regs.ip, uint64(period)
	s.Callers, s.Chain, s.Branches = s.Callers[:0], s.Chain[:0], nil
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
		tr.arch.runBurst(tr.pace.burstLength())
	}
}
