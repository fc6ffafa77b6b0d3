package bisect

import (
	"math"
	"slices"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/command/bisect/search"
)

// A sheet is the timings of a trial's build beside both ends, on one workload.
type sheet struct {
	Blocks []block `json:"blocks"`
	// Invalid says why the timings mean nothing.
	Invalid string `json:"invalid,omitempty"`
	// Unstable is set if the ends do not always print the same.
	Unstable bool `json:"unstable,omitempty"`
	// Done is set once more runs would add nothing that is needed.
	Done bool `json:"done"`
}

// A block is two rounds, in mirrored order.
type block struct {
	Layout int `json:"layout"`
	// Seconds has the mean of each build, by its role.
	Seconds [3]float64 `json:"seconds"`
}

// The roles. Where only the ends run, the bad build is also the trial.
const (
	goodBuild = iota
	badBuild
	trialBuild
)

// leastBlocks is the fewest whose spread is worth judging.
const leastBlocks = 5

// units lists each role's times by block, or by layout where there are several,
// since the blocks of one layout share its luck. Each block counts alike,
// however slow the machine was.
func (s *sheet) units() (times [3][]float64) {
	byLayout := slices.ContainsFunc(s.Blocks, func(b block) bool { return b.Layout > 1 })
	var counts []float64
	for i, b := range s.Blocks {
		unit := i
		if byLayout {
			unit = b.Layout - 1
		}
		for len(counts) <= unit {
			counts, times = append(counts, 0), [3][]float64{append(times[0], 0), append(times[1], 0), append(times[2], 0)}
		}
		counts[unit]++
		for role, seconds := range b.Seconds {
			times[role][unit] += (seconds/(b.Seconds[0]+b.Seconds[1]+b.Seconds[2]) - times[role][unit]) / counts[unit]
		}
	}
	return times
}

// spread is the half-width of the 95% interval of a − factor × b.
func spread(a, b []float64, factor float64) float64 {
	residuals := make([]float64, len(a))
	for i := range a {
		residuals[i] = a[i] - factor*b[i]
	}
	df := float64(len(a) - 1)
	return stats.TQuantile(0.975, df) * stats.SequentialFactor(df) * stats.Summarize(residuals).StdErr()
}

func mean(values []float64) float64 { return stats.Summarize(values).Mean }

// check is the trial against each end. It is false while there are too few blocks.
func (s *sheet) check(workload string) (Check, bool) {
	times := s.units()
	if len(s.Blocks) < leastBlocks || len(times[0]) < 2 || s.Invalid != "" {
		return Check{}, false
	}
	ratio := func(base []float64) (float64, stats.Interval) {
		value := mean(times[trialBuild]) / mean(base)
		margin := spread(times[trialBuild], base, value) / mean(times[trialBuild])
		return value, stats.Interval{value * math.Exp(-margin), value * math.Exp(margin)}
	}
	c := Check{Workload: workload, Rounds: 2 * len(s.Blocks)}
	c.Ratio, c.RatioCI = ratio(times[goodBuild])
	c.ToBad, c.ToBadCI = ratio(times[badBuild])
	return c, true
}

// share is the part of the gap that the trial closes. It is false unless the
// ends show their gap in these very runs.
func (s *sheet) share() (search.Share, bool) {
	if _, enough := s.check(""); !enough {
		return search.Share{}, false
	}
	times := s.units()
	var gap, closed []float64
	for i, bad := range times[badBuild] {
		gap, closed = append(gap, bad-times[goodBuild][i]), append(closed, bad-times[trialBuild][i])
	}
	// The margin below holds only for a gap that is well clear of 0.
	if mean(gap) <= 2*spread(gap, gap, 0) {
		return search.Share{}, false
	}
	value := mean(closed) / mean(gap)
	return search.Share{Value: value, Margin: spread(closed, gap, value) / mean(gap)}, true
}

func margin(interval stats.Interval) float64 { return (interval[1] - interval[0]) / 2 }

func intervalOf(share search.Share) *stats.Interval {
	return &stats.Interval{share.Value - share.Margin, share.Value + share.Margin}
}
