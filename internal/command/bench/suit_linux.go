package bench

import (
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A census counts, at moments of a whole run, the threads that wanted a CPU. Unlike
// CPU time over wall time, that tells a program that waits from one that is kept waiting.
type census struct {
	moments, idle, runnable int
	// strays counts the runnable threads outside the process group, which a turn's end does not stop.
	strays int
}

// take watches a process and its descendants until stop is called.
func (c *census) take(pid int) (stop func()) {
	quit, finished := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(finished)
		for {
			begun := time.Now()
			c.count(pid)
			select {
			case <-quit:
				return
			case <-time.After(max(2*time.Millisecond, min(20*time.Since(begun), 20*time.Millisecond))):
			}
		}
	}()
	return func() {
		close(quit)
		<-finished
	}
}

func (c *census) count(leader int) {
	const stateField, groupField = 0, 2
	before := c.runnable
	for family := []int{leader}; len(family) > 0; family = family[1:] {
		for _, tid := range proc.Threads(family[0]) {
			if fields := proc.StatFields(tid); len(fields) > groupField && fields[stateField] == "R" {
				c.runnable++
				if fields[groupField] != strconv.Itoa(leader) {
					c.strays++
				}
			}
			family = append(family, proc.Children(tid)...)
		}
	}
	if c.moments++; c.runnable == before {
		c.idle++
	}
}

const (
	// fewestMoments keeps a chance sighting from counting as a habit.
	fewestMoments = 4
	// brief is the CPU time below which a run is mostly the start and end of its processes.
	brief = 20 * time.Millisecond
)

// waiting is the share of a run in which nothing wanted a CPU, or 0 if that is too little to matter.
func (c *census) waiting(p *process) float64 {
	share := float64(c.idle) / float64(max(1, c.moments))
	if c.cores() == 1 { // a count can miss a thread that starts or ends meanwhile
		share = min(share, 1-p.cpu().Seconds()/p.wall.Seconds())
	}
	if c.idle < fewestMoments || share < 0.05 {
		return 0
	}
	return share
}

// cores is how many a run could use while it used any, or 1 if it is hardly more.
func (c *census) cores() float64 {
	busy := c.moments - c.idle
	if c.runnable-busy < fewestMoments || c.runnable*2 < busy*3 {
		return 1
	}
	return float64(c.runnable) / float64(busy)
}

// runAlone runs each command whole and unpinned, before any takes turns. That gives
// its pace and its output, and shows whether CPU time on one core is the right measure of it.
func (t *trial) runAlone(ctx context.Context) error {
	t.pace, t.alone = make([]time.Duration, len(t.Commands)), map[int]uint32{}
	for command, label := range t.labels {
		e, err := t.wholeRun(ctx, command, t.layoutOf(0), counterSet{})
		if err == nil && e.run.Failure == "" && e.process.census.waiting(e.process) > 0 { // perhaps only for a cold disk cache
			e, err = t.wholeRun(ctx, command, t.layoutOf(0), counterSet{})
		}
		if err != nil {
			return err
		}
		p := e.process
		if t.pace[command] = p.cpu(); e.run.Failure != "" {
			continue
		}
		t.alone[command] = t.outputSum(command)
		if share := p.census.waiting(p); share > 0 {
			t.diagnostics.Add(warn.SlicedWaits.New(warn.Subject(label), 100*share))
		}
		if cores := p.census.cores(); cores > 1 && p.cpu() > brief {
			t.diagnostics.Add(warn.SlicedParallel.New(warn.Subject(label), cores))
		}
		if p.census.strays >= fewestMoments {
			t.diagnostics.Add(warn.SlicedStrays.New(warn.Subject(label)))
		}
	}
	return nil
}

func (t *trial) outputSum(command int) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.Copy(sum, fromStart(t.logs[command].stdout)) // what cannot be read counts as changed
	return sum.Sum32()
}

// checkInterference warns if a command prints one thing alone and another beside the others.
// One more run alone tells that from output that always varies.
func (t *trial) checkInterference(ctx context.Context, e *execution) error {
	alone, watched := t.alone[e.command]
	if !watched || e.run.Failure != "" || e.run.Layout != t.layoutOf(0) || t.outputSum(e.command) == alone {
		return nil
	}
	delete(t.alone, e.command)
	_, err := t.wholeRun(ctx, e.command, e.run.Layout, counterSet{})
	if err == nil && t.outputSum(e.command) == alone {
		t.diagnostics.Add(warn.SlicedOutputChanges.New(warn.Subject(e.run.Label)))
	}
	return err
}

// A usage sums up one command's whole runs.
type usage struct {
	runs               int
	wall, cpu          time.Duration
	yielded, preempted int64
}

func (u *usage) add(p *process) {
	*u = usage{u.runs + 1, u.wall + p.wall, u.cpu + p.cpu(), u.yielded + p.usage.Nvcsw - p.stops, u.preempted + p.usage.Nivcsw}
}

// unsuited reports whether the command waits, uses several cores, or would end within a few turns.
func (u usage) unsuited() bool {
	busy := u.cpu.Seconds() / u.wall.Seconds()
	keptWaiting := busy > 0.25 && u.preempted > 4*u.yielded
	return u.cpu <= brief*time.Duration(u.runs) || busy > 1.1 || busy < 0.9 && !keptWaiting
}

// adviseSlices speaks up where whole runs left an answer vague that turns would sharpen.
func (t *trial) adviseSlices(sides []estimate) {
	if t.deciding() != "wall" || t.Slice > 0 || t.Score != "" || len(t.SameFiles) > 0 || len(t.Commands) < 2 {
		return
	}
	wanted := cmp.Or(t.Precision, 0.01)
	vague := slices.IndexFunc(sides, func(e estimate) bool {
		return !math.IsInf(e.halfWidth, 0) && e.halfWidth > max(wanted, knownTo*math.Abs(e.gap), 2*e.layoutFloor())
	})
	if vague >= 0 && !slices.ContainsFunc(t.usage, usage.unsuited) {
		t.diagnostics.Add(warn.TrySlices.New(warn.Subject(t.name), words.Percent(math.Expm1(sides[vague].halfWidth))))
	}
}
