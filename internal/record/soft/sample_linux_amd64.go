package soft

import (
	"slices"
	"time"

	"github.com/proflens/proflens/internal/record/soft/emulate"
)

// burstLength is in instructions, not branches: a burst that starts at a random
// time must also last a fixed time, or slow code would count for too much. Its
// branches must fit one perf record.
const burstLength = 2500

// stopped deals with a stop that the program must not notice, and takes a
// sample if one is wanted and the thread was in user code.
func (tr *tracer) stopped(t *thread, wanted, byTimer bool) {
	start := now()
	var regs registers
	if !regs.read(t.tid) {
		return
	}
	tr.hideInterruption(t, &regs)
	if !wanted {
		t.resume(0)
		return
	}
	var period time.Duration
	if byTimer {
		if period = t.timer.period; t.fresh {
			period = tr.pace.period()
		}
		if !regs.inSystemCall() { // or else the signal was blocked until now
			start = min(start, t.timer.fired())
		}
		t.timer.setPeriod(tr.pace.next())
		t.fresh, t.signalled = false, true
	} else {
		t.cpuSeen = cpuTime(t.tid)
		period, t.cpuAtStop = t.cpuSeen-t.cpuAtStop, t.cpuSeen
	}
	taken := !regs.inSystemCall()
	if taken {
		tr.capture(t, &regs, period)
		if t.signalStuck {
			t.unblockStuckSignal()
		}
	}
	t.resume(0)

	stopped := now() - start
	tr.result.Stats.Stops++
	tr.result.Stats.StoppedSeconds += stopped.Seconds()
	if byTimer {
		t.cpuAtStop += period
	}
	if taken {
		tr.pace.charge(stopped)
		slices.Reverse(tr.sample.Branches)
		tr.sink.Sample(&tr.sample)
	}
}

func (tr *tracer) capture(t *thread, regs *registers, period time.Duration) {
	s := &tr.sample
	s.PID, s.TID, s.IP, s.Period = t.pid, t.tid, regs.Rip, uint64(max(period, 1))
	s.Callers, s.Branches = s.Callers[:0], nil
	if !regs.is64Bit() {
		if tr.Branches || tr.CallChains {
			tr.warn("32-bit code was sampled without branches or call chains; the software sampler knows only x86-64")
		}
		return
	}
	tr.remote.use(t.tid)
	if tr.CallChains {
		s.Callers = tr.remote.appendCallers(s.Callers, regs)
	}
	if tr.Branches {
		var end emulate.End
		s.Branches, end = tr.machine.Run(&tr.remote, regs.forEmulation(), burstLength)
		tr.ends[end]++
	}
}
