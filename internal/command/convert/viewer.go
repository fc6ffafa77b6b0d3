package convert

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/folded"
	"github.com/proflens/proflens/profile/pprof"
	"github.com/proflens/proflens/symbolize"
)

// forViewer names the samples of every binary. Branch stacks play no part.
func forViewer(options *Options) (*Result, error) {
	result := &Result{MadeFrom: "samples", Ledger: lbr.NewLedger()}
	sum := &profile.Profile{}
	for _, path := range options.Recordings {
		if _, err := ifRanges(&options.Reader, path, refuseRanges); err != nil {
			return nil, err
		}
		p, err := options.Reader.Open(path, symbolize.Lines)
		if err != nil {
			return nil, err
		}
		if err := result.choose(p, options); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		result.Diagnostics.Add(warn.Of(p.Warnings, p.Diagnostics)...)
		appendProfile(sum, p)
	}
	if len(sum.Samples) == 0 {
		return nil, fmt.Errorf("%s: there are no samples to write; record for longer, or loosen the filters", options.Recordings[0])
	}
	result.Functions = new(countFunctions(sum))
	var out bytes.Buffer
	if options.To == Pprof {
		err := pprof.Write(&out, sum)
		result.Profile = out.Bytes()
		return result, err
	}
	event := sum.Samples[0].Event
	if at := slices.IndexFunc(sum.Samples, func(s profile.Sample) bool { return s.Event != event }); at >= 0 {
		return nil, fmt.Errorf("folded stacks hold one event, and the recordings are of %s and %s; choose with --event",
			sum.Events[event].Name, sum.Events[sum.Samples[at].Event].Name)
	}
	spell := symbolize.Demangle
	if options.NoDemangle {
		spell = func(name string) string { return name }
	}
	err := folded.Write(&out, sum, event, spell)
	result.Profile = out.Bytes()
	return result, err
}

// choose keeps the samples that are wanted, and accounts for all.
func (r *Result) choose(p *profile.Profile, options *Options) error {
	chosen, err := options.Filter.Choose(p)
	if err != nil {
		return err
	}
	event := chosen.Join(p)
	all := records(p, event)
	if err := keepOnEveryEvent(p, options.Filter); err != nil {
		return err
	}
	kept := records(p, event)
	if options.To == Folded || options.Filter.Event != "" {
		p.Samples, p.SharedSamples = slices.DeleteFunc(p.Samples, func(s profile.Sample) bool { return s.Event != event }), 0
	}
	used := records(p, event)
	r.Samples.Use(used)
	r.Samples.Drop(filteredOut, all-kept)
	r.Samples.Drop(otherEvent, kept-used)
	return nil
}

// appendProfile joins events by their names.
func appendProfile(sum, p *profile.Profile) {
	events := make([]int, len(p.Events))
	for i, event := range p.Events {
		events[i] = slices.IndexFunc(sum.Events, func(e profile.Event) bool { return e.Name == event.Name && e.Unit == event.Unit })
		if events[i] < 0 {
			events[i], sum.Events = len(sum.Events), append(sum.Events, event)
		}
	}
	first := int32(len(sum.Locations))
	for _, sample := range p.Samples {
		sample.Event, sample.Stack = events[sample.Event], slices.Clone(sample.Stack)
		for i := range sample.Stack {
			sample.Stack[i] += first
		}
		sum.Samples = append(sum.Samples, sample)
	}
	sum.Locations = append(sum.Locations, p.Locations...)
	sum.Duration += p.Duration
	if p.RecordedBy.After(sum.RecordedBy) {
		sum.RecordedBy = p.RecordedBy
	}
}

func countFunctions(p *profile.Profile) int {
	functions := map[[2]string]bool{}
	for _, sample := range p.Samples {
		for _, i := range sample.Stack {
			if l := &p.Locations[i]; l.Symbol != nil {
				functions[[2]string{l.Mapping.DSO(), l.Symbol.Name}] = true
			}
		}
	}
	return len(functions)
}
