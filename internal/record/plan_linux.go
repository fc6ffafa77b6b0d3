package record

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/warn"
)

const (
	// bitBuildID asks for build IDs in MMAP2 records. Package unix lacks it.
	bitBuildID = 1 << 34
	// trackingBits ask for the records that describe processes.
	trackingBits = unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask
	// originFields end every record, not only samples.
	originFields = unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_CPU | unix.PERF_SAMPLE_IDENTIFIER
	// stateFields are what an unwinder starts from. They are not stored.
	stateFields = unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER
	// shortestTick is the kernel's floor on a clock event's period, in nanoseconds.
	shortestTick = 10_000
)

// plan returns the events to open, with everything that the options ask of them.
func (r *run) plan(lists []string) ([]pmu.Event, error) {
	events, err := r.chooseEvents(lists)
	if err != nil {
		return nil, err
	}
	for i := range events {
		attr := &events[i].Attr
		attr.Bits |= unix.PerfBitSampleIDAll | unix.PerfBitUseClockID
		attr.Clockid = unix.CLOCK_MONOTONIC
		attr.Sample_type = unix.PERF_SAMPLE_IP | unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME
		if r.filter != 0 && r.filter&unix.PERF_SAMPLE_BRANCH_CALL_STACK == 0 && attr.Sample == 0 && r.Period == 0 && r.Frequency == 0 {
			attr.Sample = r.machine.BranchPeriod(events[i])
		}
		r.setRate(attr)
		if r.AllCPUs {
			attr.Sample_type |= unix.PERF_SAMPLE_CPU
		} else {
			attr.Bits |= unix.PerfBitInherit
		}
		if !r.attaches() {
			attr.Bits |= unix.PerfBitDisabled | unix.PerfBitEnableOnExec
		}
		if len(events) > 1 || len(r.PIDs) > 0 {
			attr.Sample_type |= unix.PERF_SAMPLE_IDENTIFIER
		}
		if r.callGraph != "" {
			attr.Sample_type |= unix.PERF_SAMPLE_CALLCHAIN
		}
		if r.callGraph == DWARF {
			attr.Sample_type |= stateFields
			attr.Sample_regs_user = hostArch().PerfMask
		}
		if r.filter != 0 {
			attr.Sample_type |= unix.PERF_SAMPLE_BRANCH_STACK
			attr.Branch_sample_type = r.filter
		}
	}
	return events, nil
}

func (r *run) chooseEvents(lists []string) ([]pmu.Event, error) {
	if len(lists) == 0 && r.filter != 0 {
		return r.branchEvents(), nil
	}
	named, err := r.machine.Parse(cmp.Or(strings.Join(lists, ","), "cycles:P"))
	var events []pmu.Event
	for _, event := range named {
		if len(lists) == 0 {
			event.Name = "cycles"
		}
		events = append(events, r.machine.OnEachCore(event)...)
	}
	return events, err
}

func (r *run) branchEvents() []pmu.Event {
	events, taken := r.machine.BranchEvents()
	if !taken {
		r.result.Diagnostics.Add(warn.BranchesOnCycles.New())
	}
	for i := range events {
		// A sample outside the filter's levels would repeat a stale stack.
		if r.filter&pmu.BranchLevels == unix.PERF_SAMPLE_BRANCH_USER {
			events[i].UserOnly()
		}
		if r.Period != 0 {
			events[i].Attr.Sample = 0
		}
	}
	return events
}

// setRate leaves alone an event that has its own period or freq term.
func (r *run) setRate(attr *unix.PerfEventAttr) {
	if attr.Sample == 0 && r.Period != 0 {
		attr.Sample = r.Period
	} else if attr.Sample == 0 {
		attr.Sample = uint64(cmp.Or(r.Frequency, DefaultFrequency))
		attr.Bits |= unix.PerfBitFreq
	}
	if attr.Bits&unix.PerfBitFreq == 0 {
		if attr.Type == unix.PERF_TYPE_SOFTWARE && attr.Config <= unix.PERF_COUNT_SW_TASK_CLOCK && attr.Sample < shortestTick {
			r.result.Diagnostics.Add(warn.PeriodRaised.New(shortestTick))
			attr.Sample = shortestTick
		}
		return
	}
	// With a fixed period, this field would make a software event sample every occurrence.
	attr.Sample_type |= unix.PERF_SAMPLE_PERIOD
	if limit, ok := r.machine.Sysctl("kernel.perf_event_max_sample_rate"); ok && attr.Sample > uint64(limit) {
		r.result.Diagnostics.Add(warn.FrequencyLowered.New(attr.Sample, limit))
		attr.Sample = uint64(limit)
	}
}

// withoutCycles returns the lists with cpu-clock in the place of cycles, or
// nil if that changes nothing.
func withoutCycles(lists []string) []string {
	if len(lists) == 0 {
		return []string{"cpu-clock"}
	}
	names, changed := strings.Split(strings.Join(lists, ","), ","), false
	for i, name := range names {
		rest, ok := strings.CutPrefix(strings.TrimPrefix(name, "cpu-"), "cycles")
		if ok && (rest == "" || strings.ContainsAny(rest[:1], ":/")) {
			names[i], changed = "cpu-clock"+rest, true
		}
	}
	if !changed {
		return nil
	}
	return slices.Compact(names)
}

// samplesTime reports whether a timer can stand in for the events.
func samplesTime(lists []string) bool {
	name, modifiers, _ := strings.Cut(strings.Join(lists, ","), ":")
	return slices.Contains([]string{"", "cycles", "cpu-cycles", "cpu-clock", "task-clock"}, name) &&
		!strings.Contains(modifiers, ",") && (!strings.Contains(modifiers, "k") || strings.Contains(modifiers, "u"))
}

// trackerFor returns the event that reports mappings, names, forks and exits,
// in records that read as those of a sampling event.
func trackerFor(sampling *unix.PerfEventAttr) unix.PerfEventAttr {
	const shared = unix.PerfBitDisabled | unix.PerfBitEnableOnExec | unix.PerfBitInherit | unix.PerfBitSampleIDAll | unix.PerfBitUseClockID
	return unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_DUMMY, Clockid: sampling.Clockid,
		Sample_type: sampling.Sample_type & originFields,
		Bits:        sampling.Bits&shared | trackingBits | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
}

// storedAttr is an attribute as the file describes it.
func storedAttr(attr *unix.PerfEventAttr) perfevent.Attr {
	return perfevent.Attr{
		Type: attr.Type, Config: attr.Config, Period: attr.Sample, SampleType: attr.Sample_type &^ stateFields,
		Flags: attr.Bits, BranchSampleType: attr.Branch_sample_type, ClockID: attr.Clockid,
	}
}
