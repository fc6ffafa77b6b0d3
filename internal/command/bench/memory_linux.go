package bench

import (
	"os"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/perf/proc"
)

// tracing decides which runs are traced for their peak memory. It decides block
// by block, so that the two stops that it costs fall on each command alike.
type tracing struct {
	// useful is cleared for good once a traced block has gained nothing by it.
	useful, on, helped bool
	// brief is set once a run was so short that the stops would show in its time.
	brief bool
}

func (t *tracing) beginBlock(block int) {
	const first, thenEvery = 10, 20
	t.on, t.helped = t.useful && (!t.brief || block < first || block%thenEvery == 0), false
}

func (t *tracing) endBlock() { t.useful = t.useful && (!t.on || t.helped) }

// storePeak stores the largest resident set among a process and its children.
// The kernel's ru_maxrss starts from the peak of whoever started the process,
// so it is only an upper bound unless it exceeds our own.
func (t *tracing) storePeak(p *process, run *scores.Run) {
	const (
		slack  = 2 << 20  // the kernel sums its per-CPU counts lazily
		growth = 32 << 20 // of our own peak, as the runs pile up
	)
	ours, peak := highWaterMark(os.Getpid()), p.usage.Maxrss<<10
	t.helped = t.helped || p.failure != "" || p.ownPeak > 0 && p.ownPeak < ours+growth
	t.brief = t.brief || p.wall < 20*time.Millisecond
	switch {
	case ours > 0 && peak > ours+slack:
	case p.ownPeak > 0:
		peak = p.ownPeak
	case t.useful && !t.on: // the traced blocks give the true peak
		return
	default:
		run.UpperBounds = []string{"max_rss"}
	}
	run.Values["max_rss"] = new(float64(peak))
}

// peakWithoutChildren is 0 for a process that had children, whose peaks it misses.
func peakWithoutChildren(pid int) int64 {
	const childFaults = 8 // cminflt, counted from the field after the name
	fields := proc.StatFields(pid)
	if len(fields) <= childFaults || fields[childFaults] != "0" {
		return 0
	}
	// The kernel's own count may lag by some hundred pages, which is all that a small program has.
	const small = 32 << 20
	peak := highWaterMark(pid)
	if peak < small {
		return max(peak, proc.ResidentBytes(pid))
	}
	return peak
}

func highWaterMark(pid int) int64 { return proc.ReadStatus(pid).PeakKilobytes << 10 }
