package compare

import (
	"math"
	"slices"

	"github.com/proflens/proflens/profile"
)

// A deviation is one independent piece of the error in a side's shares. It is
// as likely to be added as subtracted, and the squares of a side's deviations
// sum to each row's variance.
//
// It stands for cells − along × shares, which keeps it as sparse as the samples.
type deviation struct {
	cells []cell
	along float64
}

type cell struct {
	row   int32
	value float64
}

// scatter is the deviations of a side's shares.
type scatter struct {
	deviations []deviation
	shares     []float64
}

// leastBlockPairs is the fewest deviations worth resampling.
const leastBlockPairs = 8

// betweenRuns takes each run's departure from the pooled shares.
func (s *tally) betweenRuns() scatter {
	n := float64(len(s.runs))
	scale := math.Sqrt(n/(n-1)) / s.whole
	result := scatter{shares: s.shares}
	for _, run := range s.runs {
		result.deviations = append(result.deviations, deviation{nonzeroCells(run.values, scale), run.whole() * scale})
	}
	return result
}

// withinRun takes the difference between each two neighbouring blocks of time.
// Neighbours, because a program's long phases recur in every run and are no noise.
func (s *tally) withinRun() scatter {
	var pairs [profile.MaxBlocks / 2]deviation
	run := s.runs[0]
	if !slices.ContainsFunc(run.samples, func(sample *profile.Sample) bool { return sample.Block != 0 }) {
		return scatter{shares: s.shares}
	}
	for i, sample := range run.samples {
		value := float64(sample.Value) / s.whole * float64(1-sample.Block%2*2)
		d := &pairs[sample.Block/2%len(pairs)]
		d.cells = append(doubled(d.cells), cell{run.rowOf[i], value})
		d.along += value
	}
	result := scatter{shares: s.shares}
	for _, d := range pairs {
		if len(d.cells) > 0 {
			result.deviations = append(result.deviations, d.merged(len(s.shares)))
		}
	}
	if len(result.deviations) < leastBlockPairs {
		result.deviations = nil
	}
	return result
}

// merged has one cell for each row.
func (d deviation) merged(rows int) deviation {
	sums := make([]float64, rows)
	for _, c := range d.cells {
		sums[c.row] += c.value
	}
	return deviation{nonzeroCells(sums, 1), d.along}
}

func nonzeroCells(values []float64, scale float64) (cells []cell) {
	for row, value := range values {
		if value != 0 {
			cells = append(doubled(cells), cell{int32(row), value * scale})
		}
	}
	return cells
}

func (s *tally) scatter() scatter {
	if s.repeated() {
		return s.betweenRuns()
	}
	return s.withinRun()
}

func (s *tally) repeated() bool { return len(s.runs) > 1 }

// addTo adds to sum each deviation times its factor.
func (s scatter) addTo(sum []float64, factor func() float64) {
	var along float64
	for _, d := range s.deviations {
		f := factor()
		along += f * d.along
		for _, c := range d.cells {
			sum[c.row] += f * c.value
		}
	}
	for row, share := range s.shares {
		sum[row] -= along * share
	}
}

// variances returns the variance of each row's share.
func (s scatter) variances() []float64 {
	variances := make([]float64, len(s.shares))
	var alongSquared float64
	for _, d := range s.deviations {
		alongSquared += d.along * d.along
		for _, c := range d.cells {
			variances[c.row] += c.value * (c.value - 2*d.along*s.shares[c.row])
		}
	}
	for row, share := range s.shares {
		variances[row] = max(variances[row]+alongSquared*share*share, 0)
	}
	return variances
}

// draws is the number of samples behind the side; fewer if their periods are
// uneven, by Kish's formula. Where there are only weights, it is their sum,
// which no real count exceeds.
func (s *tally) draws() float64 {
	if s.event().Weighted || s.squares == 0 {
		return s.whole
	}
	return min(s.count, square(s.whole*(1-s.omitted))/s.squares) / (1 - s.omitted)
}

// countingVariance is a share's variance if samples were independent draws. It
// is the least that can be true.
func (s *tally) countingVariance(share float64) float64 {
	return share * max(1-share, 0) / s.draws()
}
