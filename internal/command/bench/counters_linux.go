package bench

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/perf/pmu"
)

const defaultCounters = "cycles,instructions,cache-references,cache-misses,branches,branch-misses,page-faults,context-switches"

// A counterSet is the counters of one execution.
type counterSet struct {
	name     string
	counters []*counter
}

type counter struct {
	scores.Metric
	// events has one event for each kind of core, or none if fromUsage is set.
	events    []pmu.Event
	fromUsage func(*process) int64
	files     []int
	// userOnly is set if the kernel's share was asked for but is forbidden.
	userOnly       bool
	countsSwitches bool
}

// counterSets finds out which counters this machine has.
func counterSets(lists []string) ([]counterSet, error) {
	if len(lists) == 0 {
		sets, err := counterSets([]string{defaultCounters})
		if err == nil {
			sets[0].name = ""
		}
		return sets, err
	}
	var sets []counterSet
	for i, list := range lists {
		events, err := pmu.Host.Parse(list)
		if err != nil {
			return nil, fmt.Errorf("--counters: %w", err)
		}
		if slices.Contains(lists[:i], list) {
			return nil, fmt.Errorf("--counters %s is given twice", list)
		}
		set := counterSet{name: list}
		for _, event := range events {
			set.counters = append(set.counters, probe(pmu.Host, event, openOnThread))
		}
		sets = append(sets, set)
	}
	return sets, nil
}

func openOnThread(event *pmu.Event) (int, error) { return event.Open(0, -1) }

// probe finds out whether, and on which kinds of core, an event can be counted.
func probe(machine pmu.Machine, event pmu.Event, open func(*pmu.Event) (int, error)) *counter {
	c := &counter{Metric: scores.Metric{Name: event.Name, Better: scores.Lower, Secondary: true}}
	is := func(config uint64) bool {
		return event.Attr.Type == unix.PERF_TYPE_SOFTWARE && event.Attr.Config == config
	}
	// The kernel switches and migrates tasks in its own mode, so a counter that
	// is limited to user mode reads a false 0.
	if is(unix.PERF_COUNT_SW_CONTEXT_SWITCHES) {
		c.countsSwitches = true
		c.fromUsage = func(p *process) int64 { return max(0, p.usage.Nvcsw-p.stops) + p.usage.Nivcsw }
		return c
	}
	if is(unix.PERF_COUNT_SW_TASK_CLOCK) || is(unix.PERF_COUNT_SW_CPU_CLOCK) {
		c.Unit = "ns"
	}
	var err error
	for _, own := range machine.OnEachCore(event) {
		// Opened on our own thread, such an event counts only in a child that has
		// executed its program, and in all that descend from it.
		own.Attr.Bits |= unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitEnableOnExec
		own.Attr.Read_format = unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING
		if file, refusal := open(&own); refusal != nil {
			err = refusal
		} else {
			c.events = append(c.events, own)
			_ = unix.Close(file)
		}
	}
	if len(c.events) > 0 { // the time on a kind of core that lacks it is extrapolated, and marked so
		err = nil
	}
	noKernel := err == nil && c.events[0].Attr.Bits&unix.PerfBitExcludeKernel != 0
	switch {
	case err != nil && is(unix.PERF_COUNT_SW_PAGE_FAULTS):
		c.fromUsage = func(p *process) int64 { return p.usage.Minflt + p.usage.Majflt }
	case err != nil:
		c.Unavailable = err.Error()
		if refusal, ok := errors.AsType[*pmu.Refusal](err); ok {
			c.Unavailable = refusal.Cause
		}
	case noKernel && (is(unix.PERF_COUNT_SW_CPU_MIGRATIONS) || event.Attr.Type == unix.PERF_TYPE_TRACEPOINT):
		c.Unavailable = "it happens in the kernel, which is not being counted (see kernel.perf_event_paranoid)"
	default:
		c.userOnly = noKernel && event.Attr.Bits&unix.PerfBitExcludeKernel == 0 && c.Unit == ""
		return c
	}
	c.events = nil
	return c
}

func (c *counter) open(leaders pmu.Leaders) error {
	for i := range c.events {
		file, err := c.events[i].OpenIn(leaders, 0, -1)
		if err != nil {
			return err
		}
		c.files = append(c.files, file)
	}
	return nil
}

func (c *counter) close() {
	for _, file := range c.files {
		_ = unix.Close(file)
	}
	c.files = nil
}

// A reading is a count, with how long its event was wanted and how long it ran.
type reading struct{ Count, Enabled, Running uint64 }

func (c *counter) read(p *process) (value *float64, scaled bool) {
	if c.fromUsage != nil {
		return new(float64(c.fromUsage(p))), false
	}
	readings := make([]reading, len(c.files))
	for i, file := range c.files {
		var raw [24]byte
		if n, err := unix.Read(file, raw[:]); err != nil || n != len(raw) {
			return nil, false
		}
		_, _ = binary.Decode(raw[:], binary.NativeEndian, &readings[i]) // the size is checked
	}
	return extrapolate(readings)
}

// extrapolate adds up the kinds of core, which take turns, and scales the sum
// to the whole run if the counter had to share its hardware.
func extrapolate(readings []reading) (value *float64, scaled bool) {
	var sum reading
	for _, r := range readings {
		sum = reading{sum.Count + r.Count, max(sum.Enabled, r.Enabled), sum.Running + r.Running}
	}
	if sum.Running == 0 {
		return nil, false
	}
	if factor := float64(sum.Enabled) / float64(sum.Running); factor > 1.001 {
		return new(float64(sum.Count) * factor), true
	}
	return new(float64(sum.Count)), false
}
