package compare

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// An instrumented profile counts how often some edges ran. A function's share of those
// counts is not its share of time, so against anything else only a count of 0 is evidence.

func (s *selection) counters() *instrumented.Profile { return instrumented.Unseal(s.Counters) }

func (s *selectedSide) counters() *instrumented.Profile { return s.runs[0].counters() }

// countsAgainstTime reports whether just one side is instrumented.
func (p pair) countsAgainstTime() bool {
	return (p.base.counters() == nil) != (p.test.counters() == nil)
}

// countedUnlike reports whether both sides are instrumented, but with their counters in other places.
func (p pair) countedUnlike() bool {
	return p.base.counters() != nil && p.test.counters() != nil && !countedAlike(p.base.selectedSide.runs[0], p.test.selectedSide.runs[0])
}

func countedAlike(a, b *selection) bool {
	return a.Counters != nil && b.Counters != nil && a.event.Name == b.event.Name &&
		(a.counters().Flags^b.counters().Flags)&instrumented.Placement == 0
}

const countedUnlikeReason = "The two builds were instrumented in different ways, so their shares differ even for one workload. " +
	"Run both workloads on one instrumented build."

func (p pair) counterCaveats() diagnostic.List {
	base, test := p.base, p.test
	if base.counters() == nil {
		base, test = test, base
	}
	switch {
	case base.counters() == nil:
		return nil
	case test.counters() == nil:
		return diagnostic.List{warn.CountsAreNotTime.New(warn.Subject(base.name), test.name)}
	}
	return instrumented.FlowChanges(test.counters(), base.counters(), test.name, base.name)
}

// neverRan is the share of the other side in functions that the instrumented side counted 0 times.
// A function that it lacks may have been built without counters, and one that the compiler
// inlined before it placed them has its counts in its callers.
func (p pair) neverRan() (share float64) {
	counted, other := p.base, p.test
	if counted.counters() == nil {
		counted, other = other, counted
	}
	if !p.countsAgainstTime() || p.by != ByFunction {
		return 0
	}
	ran := map[string]bool{}
	for _, run := range counted.runs {
		if run.Counters == nil {
			return 0
		}
		for _, f := range run.counters().Functions {
			name, _ := f.Symbol()
			name = symname.Identity(name)
			ran[name] = ran[name] || f.Weight() > 0 || f.Marked()
		}
	}
	for n, r := range p.rows {
		if counted.shares[n] == 0 && !r.unknown && slices.ContainsFunc(r.names, func(name string) bool {
			didRun, listed := ran[name]
			return listed && !didRun
		}) {
			share += other.shares[n]
		}
	}
	return share
}

// judgeAgainstTime is the verdict where only one side is instrumented.
func (m measurement) judgeAgainstTime(threshold float64) (Verdict, string) {
	if m.neverRan > max(threshold, 1-leastCoverage)+m.spread {
		return Different, fmt.Sprintf("%s of one side's weight is in functions that the instrumented build never ran.",
			words.Percent(m.neverRan))
	}
	return Inconclusive, "A count is not time, so the distance says little, and the instrumented build is not known to have missed much. " +
		"Compare two instrumented profiles, or two recordings."
}

// dropProportions leaves out what takes the two sides' shares for alike. Such profiles cannot be merged either.
func (r *OverfitResult) dropProportions() {
	r.Overweighted, r.Blends, r.Mixture = []FitRow{}, []Blend{}, nil
	r.Missed = slices.DeleteFunc(r.Missed, func(row FitRow) bool { return row.BenchmarkShare == nil || *row.BenchmarkShare > 0 })
}

// allCounted reports whether every run is instrumented, and in one way.
func (t *table) allCounted() bool {
	first := t.sides[0].runs[0]
	return !slices.ContainsFunc(t.sides, func(side *tally) bool {
		return slices.ContainsFunc(side.runs, func(run runTally) bool {
			return !countedAlike(run.selection, first.selection) ||
				run.counters().Kind == instrumented.Arcs && run.counters().Version != first.counters().Version
		})
	})
}

// otherFlows returns the names and labels of the functions whose counters do not mean the same in all runs.
func (t *table) otherFlows() map[string]bool {
	changed := map[string]bool{}
	for _, side := range t.sides {
		for _, run := range side.runs {
			for _, f := range instrumented.OtherFlow(run.counters(), t.sides[0].counters()) {
				name, _ := f.Symbol()
				changed[symname.Identity(name)], changed[f.Label()] = true, true
			}
		}
	}
	return changed
}
