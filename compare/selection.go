package compare

import (
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/filter"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A Filter chooses the samples to compare.
type Filter = filter.Filter

// A selection is the samples of one event that passed a filter.
type selection struct {
	*profile.Profile
	event   profile.Event
	ofCores diagnostic.List
	samples []*profile.Sample
	// count and total sum the samples' counts and values.
	count, total int64
	// unfiltered is total before the filter.
	unfiltered int64
	omitted    profile.Omitted
}

func selectSamples(f Filter, p *profile.Profile) (*selection, error) {
	chosen, err := f.Choose(p)
	if err != nil {
		return nil, err
	}
	s := &selection{Profile: p, event: chosen.Event, ofCores: chosen.Diagnostics, samples: make([]*profile.Sample, 0, len(p.Samples))}
	keeps := f.Keeper(p)
	for i := range p.Samples {
		sample := &p.Samples[i]
		if !chosen.Has(sample.Event) {
			continue
		}
		s.unfiltered += sample.Value
		if keeps(sample) {
			s.samples = append(s.samples, sample)
			s.count += sample.Count
			s.total += sample.Value
		}
	}
	// Nothing tells whether a filter would keep the rows that a listing left out.
	if s.event.Omitted != nil && s.total == s.unfiltered {
		s.omitted = *s.event.Omitted
	}
	return s, nil
}

var nowhere profile.Location

func (s *selection) leaf(sample *profile.Sample) *profile.Location {
	if len(sample.Stack) == 0 {
		return &nowhere
	}
	return &s.Locations[sample.Stack[0]]
}

// whole is the weight that shares are taken of.
func (s *selection) whole() float64 { return float64(s.total + s.omitted.Value) }

// counted returns n as a number of samples, or nil if the event has only weights.
func (s *selection) counted(n int64) *int64 {
	if s.event.Weighted {
		return nil
	}
	return &n
}

// whyEmpty is for a selection without samples.
func (s *selection) whyEmpty() diagnostic.Diagnostic {
	if s.unfiltered != 0 {
		return warn.FiltersKeepNone.New()
	}
	return warn.EventUnsampled.New(warn.Subject(s.event.Name))
}
