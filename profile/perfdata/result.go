package perfdata

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/tally"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// profile assembles what was read.
func (r *reader) profile() (*profile.Profile, error) {
	if r.spans != nil && r.untimed > 0 {
		return nil, timespan.ErrNoTimestamps
	}
	f := &r.file
	p := &profile.Profile{
		Format: "perf.data", Command: f.Command, RecordedBy: f.Ended, Mappings: r.tracker.Mappings,
		Host: profile.Host{Name: f.Host.Name, Arch: f.Host.Arch, KernelRelease: f.Host.Release, CPU: f.Host.CPU},
		Lost: new(max(r.lostRecords, r.lostTotals) + r.lostInHardware), Throttled: new(r.throttled),
		BranchEntries: r.branchEntries, SharedSamples: r.shared,
	}
	for i, format := range f.Formats {
		p.Events = append(p.Events, describeEvent(f.Events[i].Name, format))
		if format.Has(perfevent.SampleBranchStack) {
			p.BranchSource = cmp.Or(profile.BranchSource(f.BranchSource), profile.HardwareBranches)
		}
	}
	r.tally.Fill(p)
	if err := tally.CheckTotals(p); err != nil {
		return nil, err
	}
	r.identifyFiles()
	r.nameLocations(p)
	p.Warnings = append(f.Warnings, r.warnings(p)...)
	return p, nil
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
		for bit, kind := range []string{4: "any_call", 5: "any_ret", 6: "ind_call", 7: "abort_tx", 10: "cond", 11: "stack", 12: "ind_jmp", 13: "call"} {
			if kind != "" && attr.BranchSampleType>>bit&1 != 0 {
				kinds = append(kinds, kind)
			}
		}
		event.BranchFilter = strings.Join(kinds, ",")
	}
	return event
}

func (r *reader) warnings(p *profile.Profile) (warnings []string) {
	warn := func(when bool, format string, args ...any) {
		if when {
			warnings = append(warnings, fmt.Sprintf(format, args...))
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
	warn(*p.Lost > 0, "the kernel lost %s%s while recording; a lower frequency or a larger buffer avoids that", words.Count(*p.Lost, "sample"), share)
	warn(r.throttled > 0, "the kernel paused sampling %s because the frequency was too high, so busy code may be undercounted", words.Count(r.throttled, "time"))
	warn(r.strangers > 0, "skipped %s of events that the recording does not describe", words.Count(r.strangers, "sample"))
	warn(r.late > 0, "%s came too far out of order, so some samples may be charged to the file that was mapped before", words.Count(r.late, "mapping"))
	warn(r.mapsTimedOut, "perf gave up listing the mappings of a running process, so some samples have none; raise its --proc-map-timeout")
	warn(r.deferred > 0, "the user-space callers of %s were recorded separately (deferred), and are left out", words.Count(r.deferred, "sample"))
	dumpsStacks := slices.ContainsFunc(r.file.Events, func(e perffile.Event) bool {
		return e.Attr.SampleType&perfevent.SampleStackUser != 0 && e.Attr.SampleStackUser > 0
	})
	warn(dumpsStacks && !r.userCallers && !r.options.LeafOnly, "the stack dumps of --call-graph dwarf are not unwound, so user-space callers are missing; for those, read the output of perf script")
	return warnings
}
