// Package filter chooses samples and branch stacks by event, file, task and
// function, as perf report's options do. Start with [Filter].
package filter

import (
	"errors"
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
	// one that the file prefers, or else the first that has samples. See [Choice]
	// for a hybrid CPU.
	Event string
	// DSOs are paths or base names.
	DSOs  []string
	Comms []string
	PIDs  []int
	// Symbols are function names: mangled, demangled, or without their parameters.
	// They may be globs, in which the star of a pointer stands for itself.
	Symbols []string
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
		_, onAnyCore := event.Core()
		exact := f.Event != "" && (event.Name == f.Event || onAnyCore == f.Event)
		if f.Event != "" && !exact && !eventIsCalled(event.Name, f.Event) {
			continue
		}
		rank := 0
		for _, merit := range []bool{exact, sampled[i], event.Preferred} {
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
		return 0, errors.New("the profile has no events")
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

// Keep removes the samples that the filter does not choose. Without an event
// named, it keeps every event.
func (f Filter) Keep(p *profile.Profile) error {
	chosen, err := f.Choose(p)
	if err != nil {
		return err
	}
	keeps := f.Keeper(p)
	p.Samples = slices.DeleteFunc(p.Samples, func(s profile.Sample) bool { return f.Event != "" && !chosen.Has(s.Event) || !keeps(&s) })
	return nil
}

// Keeper returns a function that reports whether the filter keeps a sample of
// p, whatever its event.
func (f Filter) Keeper(p *profile.Profile) func(*profile.Sample) bool {
	keepsCode := f.CodeKeeper()
	return func(sample *profile.Sample) bool {
		if len(sample.Stack) == 0 {
			return f.KeepsTask(sample.Task) && keepsCode(nil, nil)
		}
		leaf := &p.Locations[sample.Stack[0]]
		return f.KeepsTask(sample.Task) && keepsCode(leaf.Mapping, leaf.Symbol)
	}
}

// KeepsTask reports whether the filter keeps the samples of a task, which may be nil.
func (f Filter) KeepsTask(task *profile.Task) bool {
	return (len(f.PIDs) == 0 || task != nil && slices.Contains(f.PIDs, task.PID)) &&
		(len(f.Comms) == 0 || task != nil && slices.Contains(f.Comms, task.Comm))
}

// CodeKeeper returns a function that reports whether the filter keeps the code
// of a function in a mapping. Either may be nil.
func (f Filter) CodeKeeper() func(*profile.Mapping, *profile.Symbol) bool {
	known, names := map[*profile.Symbol]bool{}, newNameSet(f.Symbols)
	return func(m *profile.Mapping, symbol *profile.Symbol) bool {
		return f.keepsMapping(m) && f.keepsSymbol(symbol, names, known)
	}
}

func (f Filter) keepsMapping(m *profile.Mapping) bool {
	return len(f.DSOs) == 0 || slices.Contains(f.DSOs, m.DSO()) || m != nil && slices.Contains(f.DSOs, m.Path)
}

func (f Filter) keepsSymbol(symbol *profile.Symbol, names nameSet, known map[*profile.Symbol]bool) bool {
	if len(f.Symbols) == 0 {
		return true
	}
	if symbol == nil {
		return slices.Contains(f.Symbols, symname.Unknown)
	}
	kept, ok := known[symbol]
	if !ok {
		kept = names.hold(symbol.Name) || slices.ContainsFunc(symbol.Aliases, names.hold)
		known[symbol] = kept
	}
	return kept
}
