package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// A Filter chooses samples. An empty list keeps all, and shares are of what is kept.
type Filter struct {
	// Event names the event, with or without its modifiers. The default is the
	// one that the file prefers, or else the first that has samples.
	Event string
	// DSOs are paths or base names.
	DSOs  []string
	Comms []string
	PIDs  []int
	// Symbols are function names: mangled, demangled, or without their parameters.
	Symbols []string
}

// A selection is the samples of one event that passed a filter.
type selection struct {
	*profile.Profile
	event   profile.Event
	samples []*profile.Sample
	// count and total sum the samples' counts and values.
	count, total int64
	// unfiltered is total before the filter.
	unfiltered int64
	omitted    profile.Omitted
}

// EventIndex returns the index in p.Events of the event that the filter chooses.
func (f Filter) EventIndex(p *profile.Profile) (int, error) {
	sampled := make([]bool, len(p.Events))
	for i := range p.Samples {
		sampled[p.Samples[i].Event] = true
	}
	best, bestRank := -1, -1
	names := make([]string, len(p.Events))
	for i, event := range p.Events {
		names[i] = event.Name
		if f.Event != "" && !eventIsCalled(event.Name, f.Event) {
			continue
		}
		rank := 0
		for _, merit := range []bool{event.Name == f.Event, sampled[i], event.Preferred} {
			rank *= 2
			if merit {
				rank++
			}
		}
		if rank > bestRank {
			best, bestRank = i, rank
		}
	}
	switch {
	case len(names) == 0:
		return 0, fmt.Errorf("the profile has no events")
	case best < 0:
		return 0, fmt.Errorf("no event %q; the profile has %s", f.Event, words.List(names, 20))
	}
	return best, nil
}

// eventIsCalled accepts "cycles" for "cycles:u" and "cpu_core/cycles/", and
// "cpu" for "cpu/nanoseconds".
func eventIsCalled(name, wanted string) bool {
	return name == wanted || strings.HasPrefix(name, wanted+":") || strings.HasPrefix(name, wanted+"/") ||
		strings.Contains(name, "/"+wanted+"/") || strings.Contains(name, "/"+wanted+":")
}

func (f Filter) apply(p *profile.Profile) (*selection, error) {
	event, err := f.EventIndex(p)
	if err != nil {
		return nil, err
	}
	s := &selection{Profile: p, event: p.Events[event], samples: make([]*profile.Sample, 0, len(p.Samples))}
	keeps := f.Keeper(p)
	for i := range p.Samples {
		sample := &p.Samples[i]
		if sample.Event != event {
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

// Keeper returns a function that reports whether the filter keeps a sample of
// p, whatever its event.
func (f Filter) Keeper(p *profile.Profile) func(*profile.Sample) bool {
	s, wanted := selection{Profile: p}, map[*profile.Symbol]bool{}
	return func(sample *profile.Sample) bool {
		leaf := s.leaf(sample)
		return f.KeepsTask(sample.Task) && f.keepsMapping(leaf.Mapping) && f.keepsSymbol(leaf.Symbol, wanted)
	}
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

// emptiness says why there are no samples, or is empty if there are some.
func (s *selection) emptiness() string {
	switch {
	case s.total != 0:
		return ""
	case s.unfiltered != 0:
		return "the filters keep no sample; 'proflens top' with --by dso or --by comm lists what there is"
	}
	return fmt.Sprintf("event %s has no samples", s.event.Name)
}

// KeepsTask reports whether the filter keeps the samples of a task, which may be nil.
func (f Filter) KeepsTask(task *profile.Task) bool {
	return (len(f.PIDs) == 0 || task != nil && slices.Contains(f.PIDs, task.PID)) &&
		(len(f.Comms) == 0 || task != nil && slices.Contains(f.Comms, task.Comm))
}

func (f Filter) keepsMapping(m *profile.Mapping) bool {
	return len(f.DSOs) == 0 || slices.Contains(f.DSOs, m.DSO()) || m != nil && slices.Contains(f.DSOs, m.Path)
}

func (f Filter) keepsSymbol(symbol *profile.Symbol, known map[*profile.Symbol]bool) bool {
	if len(f.Symbols) == 0 {
		return true
	}
	if symbol == nil {
		return slices.Contains(f.Symbols, unknownName)
	}
	kept, ok := known[symbol]
	if !ok {
		kept = f.namesFunction(symbol.Name) || slices.ContainsFunc(symbol.Aliases, f.namesFunction)
		known[symbol] = kept
	}
	return kept
}

func (f Filter) namesFunction(name string) bool {
	identity := symname.Identity(name)
	return slices.ContainsFunc([]string{name, identity, symname.Demangle(name), symname.Demangle(identity), bareName(identity)},
		func(spelling string) bool { return slices.Contains(f.Symbols, spelling) })
}
