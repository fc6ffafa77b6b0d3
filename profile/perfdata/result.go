package perfdata

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/tally"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// profile assembles what was read.
func (r *reader) profile() (*profile.Profile, error) {
	if r.spans != nil && r.untimed > 0 {
		return nil, timespan.ErrNoTimestamps
	}
	r.describe()
	f, p := &r.file, r.result
	p.Lost, p.Throttled = new(max(r.lostRecords, r.lostTotals)+r.lostInHardware), new(r.throttled)
	p.BranchEntries, p.SharedSamples = r.branchEntries, r.shared
	for i, format := range f.Formats {
		p.Events = append(p.Events, describeEvent(f.Events[i].Name, format))
		p.Events[i].Unwound = r.judged[uint16(i)] || f.Unwound && !r.options.LeafOnly
		p.Events[i].JudgedStacks = p.Events[i].Unwound
		if format.Has(perfevent.SampleBranchStack) {
			p.BranchSource = cmp.Or(profile.BranchSource(f.BranchSource), profile.HardwareBranches)
		}
	}
	r.tally.Fill(p)
	if err := tally.CheckTotals(p); err != nil {
		return nil, err
	}
	r.identifyFiles()
	if r.unwinding.unwinder != nil {
		r.unwinding.unwinder.Finish()
	}
	r.nameLocations(p)
	p.Warn(f.Diagnostics...)
	r.diagnose(p)
	return p, nil
}

// describe sets what is known so far of the machine and its files.
func (r *reader) describe() {
	f, p := &r.file, r.result
	p.Command, p.Mappings = f.Command, r.tracker.Mappings
	p.Host = profile.Host{Name: f.Host.Name, Arch: f.Host.Arch, KernelRelease: f.Host.Release, CPU: f.Host.CPU}
	if !f.Ended.IsZero() {
		p.RecordedBy = f.Ended
	}
}

func describeEvent(name string, format *perfevent.Format) profile.Event {
	const taskClock = 1
	event, attr := profile.Event{Name: name, Unit: "count"}, &format.Attr
	knownPeriod := format.Has(perfevent.SamplePeriod|perfevent.SampleRead) || attr.Flags&perfevent.FlagFreq == 0
	if attr.Type == perfevent.EventSoftware && attr.Config <= taskClock && knownPeriod {
		event.Unit = "nanoseconds"
	}
	if !format.Has(perfevent.SampleBranchStack) {
		return event
	}
	event.CallStackBranches = holdsCalls(format)
	if attr.BranchSampleType&perfevent.BranchAny == 0 {
		var kinds []string
		for bit, kind := range []string{4: "any_call", 5: "any_ret", 6: "ind_call", 7: "abort_tx", 10: "cond", 11: "stack", 12: "ind_jmp",
			13: "call"} {
			if kind != "" && attr.BranchSampleType>>bit&1 != 0 {
				kinds = append(kinds, kind)
			}
		}
		event.BranchFilter = strings.Join(kinds, ",")
	}
	return event
}

func (r *reader) diagnose(p *profile.Profile) {
	warnIf := func(when bool, kind warn.Kind, args ...any) {
		if when {
			p.Warn(kind.New(args...))
		}
	}
	var kept int64
	for _, s := range p.Samples {
		kept += s.Count
	}
	share := ""
	if r.spans == nil {
		share = " (" + words.Percent(float64(*p.Lost)/float64(max(kept+*p.Lost, 1))) + ")"
	}
	warnIf(*p.Lost > 0, warn.RecordingLostSamples, words.Count(*p.Lost, "sample"), share)
	warnIf(r.throttled > 0, warn.RecordingThrottled, words.Count(r.throttled, "time"))
	warnIf(r.unknownIDs > 0, warn.UndescribedEvents, words.Count(r.unknownIDs, "sample"))
	warnIf(r.late > 0, warn.LateMappings, words.Count(r.late, "mapping"))
	warnIf(r.mapsTimedOut, warn.MappingsTimedOut)
	warnIf(r.deferred > 0, warn.DeferredCallers, words.Count(r.deferred, "sample"))
	ignored := r.options.Unwinder == nil && slices.ContainsFunc(r.file.Events, copiesStacks)
	warnIf(ignored && !r.userCallers && !r.options.LeafOnly, warn.StacksNotUnwound)
}
