package scores

import (
	"cmp"
	"math"
	"slices"

	"github.com/proflens/proflens/compare/stats"
)

// Layouts says how much a ratio owes to the luck of the link.
type Layouts struct {
	// Count is the number of layouts that both sides ran.
	Count int `json:"count"`
	// SD is the standard deviation of the ratio from one pair of links to the next, as a
	// fraction, with the noise of the runs taken out. It is nil if no layout ran in two blocks.
	SD *float64 `json:"sd"`
	// Range holds the lowest and the highest ratio of one layout, noise included.
	Range stats.Interval `json:"range"`
}

// ByLoad is the ratio at the two ends of the speeds that the machine had.
type ByLoad struct {
	// Quiet is the ratio in the third of the blocks that ran fastest, and Busy in the slowest third.
	Quiet   float64        `json:"quiet"`
	QuietCI stats.Interval `json:"quiet_ci"`
	Busy    float64        `json:"busy"`
	BusyCI  stats.Interval `json:"busy_ci"`
	// Slowdown is how many times as long the busy blocks took as the quiet ones.
	Slowdown float64 `json:"slowdown"`
}

type blockKey struct{ layout, block int }

// A blockPair is both sides' means in one block.
type blockPair struct {
	layout     int
	base, test float64
}

func (p blockPair) logRatio() float64 { return math.Log(p.test / p.base) }

// examineBlocks adds what only the whole runs can tell of the main comparisons.
func (r *Result) examineBlocks() {
	if r.Sweep == nil {
		return
	}
	runs := map[seriesKey][]*Run{}
	for i, run := range r.Runs {
		key := seriesKey{run.Benchmark, "", run.Label}
		runs[key] = append(runs[key], &r.Runs[i])
	}
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		if c.Method != Paired || c.Ratio == nil {
			continue
		}
		pairs := blockPairs(runs[seriesKey{c.Benchmark, "", c.Base.Label}], runs[seriesKey{c.Benchmark, "", c.Test.Label}], c.Metric)
		if len(pairs) > 0 && pairs[0].layout > 0 {
			c.Layouts = betweenLayouts(pairs)
		} else if !c.Secondary && c.Unit == "s" {
			c.ByLoad = byLoad(pairs)
		}
	}
}

// blockPairs lists the blocks in which both sides have a positive mean.
func blockPairs(base, test []*Run, metric string) []blockPair {
	var blocks ordered[blockKey, [2][]float64]
	for side, runs := range [][]*Run{base, test} {
		for _, run := range runs {
			if value := run.Values[metric]; value != nil && run.Failure == "" && run.Block+run.Layout > 0 {
				values := blocks.at(blockKey{run.Layout, run.Block})
				values[side] = append(values[side], *value)
			}
		}
	}
	var pairs []blockPair
	for key, values := range blocks.all {
		if pair := (blockPair{key.layout, stats.Summarize(values[0]).Mean, stats.Summarize(values[1]).Mean}); min(pair.base,
			pair.test) > 0 {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// betweenLayouts splits the variance of the ratio as a one-way analysis of variance does.
func betweenLayouts(pairs []blockPair) *Layouts {
	var layouts ordered[int, []float64]
	for _, pair := range pairs {
		*layouts.at(pair.layout) = append(*layouts.at(pair.layout), pair.logRatio())
	}
	var means []float64
	var squares, inverseSizes float64
	for _, ratios := range layouts.all {
		s := stats.Summarize(*ratios)
		means = append(means, s.Mean)
		squares += s.SD * s.SD * float64(s.N-1)
		inverseSizes += 1 / float64(s.N)
	}
	result := &Layouts{Count: len(means), Range: stats.Interval{math.Exp(slices.Min(means)), math.Exp(slices.Max(means))}}
	if repeats := len(pairs) - len(means); repeats > 0 && len(means) > 1 {
		total, noise := stats.Summarize(means).SD, squares/float64(repeats)*inverseSizes/float64(len(means))
		result.SD = finite(math.Sqrt(max(0, total*total-noise)))
	}
	return result
}

// byLoad is nil unless the ratio clearly differs between the fastest and the slowest blocks.
//
// Noise of one side's own moves both the ratio and the speed of a block, and so ties them to
// each other. It cannot slow the other side, so each side must be slower in the blocks that
// the other found slow, and the ends must differ whichever side's time sorts the blocks.
func byLoad(pairs []blockPair) *ByLoad {
	const (
		fewest = 3    // blocks at each end
		level  = 0.01 // stricter than alpha, since nobody asked this question
	)
	third := len(pairs) / 3
	if third < fewest {
		return nil
	}
	var quiet, busy []blockPair
	var directions float64
	for _, baseShare := range []float64{0, 1, 0.5} {
		speed := func(p blockPair) float64 { return baseShare*math.Log(p.base) + (1-baseShare)*math.Log(p.test) }
		slices.SortFunc(pairs, func(a, b blockPair) int { return cmp.Compare(speed(a), speed(b)) })
		quiet, busy = pairs[:third], pairs[len(pairs)-third:]
		shift, err := stats.Welch(summarizePairs(quiet, blockPair.logRatio), summarizePairs(busy, blockPair.logRatio))
		if err != nil || shift.P >= level {
			return nil
		}
		directions += math.Copysign(1, shift.Mean)
	}
	if math.Abs(directions) < 3 {
		return nil
	}
	speed := func(p blockPair) float64 { return math.Log(p.base*p.test) / 2 }
	result := &ByLoad{Slowdown: math.Exp(summarizePairs(busy, speed).Mean - summarizePairs(quiet, speed).Mean)}
	result.Quiet, result.QuietCI = meanRatio(quiet)
	result.Busy, result.BusyCI = meanRatio(busy)
	return result
}

func summarizePairs(pairs []blockPair, figure func(blockPair) float64) stats.Summary {
	values := make([]float64, len(pairs))
	for i, pair := range pairs {
		values[i] = figure(pair)
	}
	return stats.Summarize(values)
}

func meanRatio(pairs []blockPair) (float64, stats.Interval) {
	logs := summarizePairs(pairs, blockPair.logRatio)
	ratio := stats.Ratio{Value: math.Exp(logs.Mean), LogStdErr: logs.StdErr(), DF: float64(logs.N - 1)}
	return ratio.Value, ratio.Interval(confidence)
}
