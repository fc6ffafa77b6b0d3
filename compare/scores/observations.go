package scores

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/proflens/proflens/compare/stats"
)

// describe summarizes a series.
func describe(s *Series) Side {
	summary := s.summary()
	side := Side{
		Label: s.Label, N: summary.N, Outliers: []float64{}, Values: s.Values,
		Failed: s.Failed, Unavailable: s.Unavailable, Scaled: s.Scaled, UpperBound: s.UpperBound,
	}
	if summary.N > 0 {
		side.Mean = finite(summary.Mean)
	}
	if summary.N > 1 {
		side.SD = finite(summary.SD)
	}
	independent := s.independent()
	if interval, err := independent.summary.Interval(confidence); err == nil {
		side.CI = finiteInterval(interval)
	}
	if s.blocked() {
		side.Blocks = independent.summary.N
	}
	if sorted := slices.Sorted(slices.Values(s.Values)); len(sorted) > 0 {
		side.Median = finite(sorted[len(sorted)/2]/2 + sorted[(len(sorted)-1)/2]/2)
	}
	for _, i := range stats.Outliers(s.Values) {
		side.Outliers = append(side.Outliers, s.Values[i])
	}
	return side
}

func (s *Series) blocked() bool { return len(s.Values) > 0 && len(s.Blocks) == len(s.Values) }

// observations are what a test counts: values, or one figure for each block.
type observations struct {
	values  []float64
	summary stats.Summary
}

func observe(values []float64) observations { return observations{values, stats.Summarize(values)} }

func (s *Series) independent() observations {
	if !s.blocked() {
		return observations{s.Values, s.summary()}
	}
	blocks := s.byBlock()
	return blockMeans(blocks, blocks.keys)
}

// byBlock groups the values. Without blocks, each position is one.
func (s *Series) byBlock() *ordered[string, []float64] {
	blocks := &ordered[string, []float64]{}
	for i, value := range s.Values {
		name := strconv.Itoa(i + 1)
		if s.blocked() {
			name = s.Blocks[i]
		}
		*blocks.at(name) = append(*blocks.at(name), value)
	}
	return blocks
}

// blockMeans is the mean of each named block. A block of unusual size has its
// distance from the overall mean weighted by its size, so that the mean of the
// blocks stays the mean of the values.
func blockMeans(blocks *ordered[string, []float64], names []string) observations {
	var all []float64
	for _, name := range names {
		all = append(all, *blocks.at(name)...)
	}
	overall := stats.Summarize(all).Mean
	means := make([]float64, len(names))
	for i, name := range names {
		block := stats.Summarize(*blocks.at(name))
		means[i] = block.Mean
		if weight := float64(block.N*len(names)) / float64(len(all)); weight != 1 {
			means[i] = overall + weight*(block.Mean-overall)
		}
	}
	return observe(means)
}

// pair returns the blocks that both sides have, and counts those that only one has.
func pair(base, test *Series) (b, t observations, unmatched int, err error) {
	if (!base.blocked() || !test.blocked()) && (len(base.Values) != len(test.Values) || base.Failed+test.Failed > 0) {
		return b, t, 0, fmt.Errorf("cannot pair %d values with %d by position when some are absent; "+
			"add a column named pair, or use --test welch",
			len(base.Values), len(test.Values))
	}
	baseBlocks, testBlocks := base.byBlock(), test.byBlock()
	shared := slices.DeleteFunc(slices.Clone(baseBlocks.keys), func(name string) bool { return testBlocks.values[name] == nil })
	unmatched = len(baseBlocks.keys) + len(testBlocks.keys) - 2*len(shared)
	return blockMeans(baseBlocks, shared), blockMeans(testBlocks, shared), unmatched, nil
}
