package counting

import (
	"math"

	"github.com/proflens/proflens/profile"
)

// Under a frequency, the kernel stretches the period where the event is dense, so a stack
// must count in proportion to its period. The weights are scaled to a mean of 1: then the
// counts still say how much was seen, and density and noise can be judged from them.

// parts make weights whole numbers, which add up alike in any order and grouping.
const parts = 1 << 16

// meanPeriod is that of an event's branches on every kind of core, or 0 if all have the same.
func (c *Counter) meanPeriod(p *profile.Profile, event int) float64 {
	var periods, branches float64
	shortest, longest := uint64(math.MaxUint64), uint64(0)
	for _, i := range append(p.OnOtherCores(event), event) {
		if !c.Saw(i) {
			continue
		}
		shortest, longest = min(shortest, c.events[i].shortest), max(longest, c.events[i].longest)
		for _, e := range c.events[i].steps.entries {
			periods, branches = periods+e.periods, branches+float64(e.Count)
		}
	}
	if shortest >= longest || branches == 0 {
		return 0
	}
	return periods / branches
}

// scaleOf returns the factor that gives some tallies' weights a mean of 1.
func scaleOf[K comparable](tallies map[K]tally) float64 {
	var count, excess int64
	for _, t := range tallies {
		count, excess = count+t.Count, excess+t.Excess
	}
	if excess == 0 {
		return 1
	}
	return float64(count) / max(float64(count)+float64(excess)/parts, 1.0/parts)
}

// weigh turns sightings into weights. What was seen has run, so it keeps a count of 1.
func (t tally) weigh(scale float64) tally {
	if t.Excess == 0 && scale == 1 {
		return t
	}
	count := max(1, math.Round((float64(t.Count)+float64(t.Excess)/parts)*scale))
	part := func(n int64) int64 { return int64(math.Round(count * float64(n) / float64(t.Count))) }
	return tally{Count: int64(count), Judged: part(t.Judged), Mispredicted: part(t.Mispredicted), Stacks: min(t.Stacks, int64(count))}
}

// WeighedEdges returns Edges, weighed by period.
func (c *Counts) WeighedEdges() map[Pair]Span {
	edges, scale := make(map[Pair]Span, len(c.Edges)), scaleOf(c.Edges)
	for ends, t := range c.Edges {
		edges[ends] = Span{From: ends.From.Offset, To: ends.To.Offset, tally: t.weigh(scale)}
	}
	return edges
}

// repeats rounds the weight of the nth of some samples up or down, so that the sums are right.
// Steps of the golden ratio fall in with no loop of the program.
func repeats(weight float64, n int) int {
	_, dither := math.Modf(float64(n) * math.Phi)
	return int(weight + dither)
}
