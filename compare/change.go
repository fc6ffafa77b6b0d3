package compare

import (
	"math"
	"slices"

	"github.com/proflens/proflens/compare/stats"
)

const (
	falseDiscoveryRate = 0.05
	confidenceLevel    = 0.95
	// unseenVariation is the run-to-run deviation, relative to a share, that a
	// single recording is assumed to hide.
	unseenVariation = 0.10
	// ampleFreedom stands for a variance that comes from counting, not from a few values.
	ampleFreedom = 30
)

// An estimate is a mean with its variance and that variance's degrees of freedom.
type estimate struct {
	mean, variance, freedom float64
}

func (e estimate) times(factor float64) estimate {
	return estimate{e.mean * factor, e.variance * factor * factor, e.freedom}
}

// A change is test − base, by a t test.
type change stats.Difference

func tTest(base, test estimate) change {
	variance := base.variance + test.variance
	// With as many runs on each side, Student's test bears unequal variances,
	// and it keeps the power that Welch's loses on a handful of runs.
	freedom := base.freedom + test.freedom
	if base.freedom != test.freedom {
		freedom = variance * variance / (base.variance*base.variance/base.freedom + test.variance*test.variance/test.freedom)
	}
	return change{Mean: test.mean - base.mean, StdErr: math.Sqrt(variance), DF: freedom}
}

func (c change) p() float64 { return stats.TProbability(c.Mean/c.StdErr, c.DF) }

func (c change) interval() *[2]float64 {
	return new([2]float64(stats.Difference(c).Interval(confidenceLevel)))
}

// leastVariance adds one sample's worth, which keeps a row that was never seen from seeming certain.
func (s *tally) leastVariance(share float64) float64 {
	return s.countingVariance(share) + 1/square(s.draws())
}

// shareEstimates returns each row's share, as well as the side knows it.
func (s *tally) shareEstimates() []estimate {
	variances := s.scatter().variances()
	estimates := make([]estimate, len(s.shares))
	for row, share := range s.shares {
		e := estimate{share, max(variances[row], s.leastVariance(share)), float64(len(s.runs) - 1)}
		if !s.repeated() {
			e.variance += square(unseenVariation * share * (1 - share))
			e.freedom = ampleFreedom
		}
		estimates[row] = e
	}
	return estimates
}

// valueEstimate is a row's value in one run, had the anchors weighed level in
// every run. Without their weights it is the value as measured.
func (s *tally) valueEstimate(row int, share estimate, anchorWeights []float64, level float64) estimate {
	values := make([]float64, len(s.runs))
	scale := s.whole / float64(len(s.runs))
	for i, run := range s.runs {
		values[i] = run.values[row]
		if anchorWeights != nil {
			values[i] *= level / anchorWeights[i]
		}
	}
	if anchorWeights != nil {
		scale *= level / mean(anchorWeights)
	}
	if !s.repeated() {
		// A share near 1 varies little, but the time behind it does not.
		share.variance = max(share.variance, square(unseenVariation*share.mean))
		return share.times(scale)
	}
	summary := stats.Summarize(values)
	least := (share.mean + 1/s.draws()) / s.draws() * scale * scale
	return estimate{summary.Mean, max(summary.SD*summary.SD/float64(summary.N), least), share.freedom}
}

// changes holds the tests of all the rows of a pair.
type changes struct {
	pair
	baseShares, testShares []estimate
	// The anchors' weights are nil where too few rows keep their proportions.
	baseAnchors, testAnchors []float64
	// common is nil where the sides' values cannot be compared.
	common *CommonChange
	// adjusted holds each row's p, adjusted for the false discovery rate.
	adjusted []float64
}

func (p pair) changes() *changes {
	c := &changes{pair: p}
	if p.weighted() {
		return c
	}
	c.baseShares, c.testShares = p.base.shareEstimates(), p.test.shareEstimates()
	if anchors := p.anchors(c.baseShares, c.testShares); anchors != nil {
		base, test := p.base.anchorWeights(anchors), p.test.anchorWeights(anchors)
		if !slices.Contains(base, 0) && !slices.Contains(test, 0) {
			c.baseAnchors, c.testAnchors = base, test
		}
	}
	if p.sameQuantity() {
		c.common = c.commonChange()
	}
	c.adjust()
	return c
}

func (c *changes) share(row int) change { return tTest(c.baseShares[row], c.testShares[row]) }

// measured is the change in a run's absolute value.
func (c *changes) measured(row int) change {
	return tTest(c.base.valueEstimate(row, c.baseShares[row], nil, 0), c.test.valueEstimate(row, c.testShares[row], nil, 0))
}

// scaled is that change had the anchors not changed, or without anchors as measured.
func (c *changes) scaled(row int) change {
	if c.baseAnchors == nil {
		return c.measured(row)
	}
	level := mean(c.baseAnchors)
	return tTest(c.base.valueEstimate(row, c.baseShares[row], c.baseAnchors, level),
		c.test.valueEstimate(row, c.testShares[row], c.testAnchors, level))
}

// value is the change in a run's absolute value, with an interval that holds under every reading that is open.
func (c *changes) value(row int) (float64, *[2]float64) {
	measured, scaled := c.measured(row), c.scaled(row)
	switch {
	case c.common.Cause == CauseCode:
		return measured.Mean, measured.interval()
	case c.common.Cause == CauseChance && (!c.restsOnDrift(row) || scaled.p() > 1-confidenceLevel):
		return scaled.Mean, scaled.interval()
	}
	a, b := measured.interval(), scaled.interval()
	return measured.Mean, &[2]float64{min(a[0], b[0]), max(a[1], b[1])}
}

// p is small only if the share moved, and not just because others did. Where
// the code changed throughout, shares say little, and the time is tested alone.
func (c *changes) p(row int) float64 {
	if c.common.is(CauseCode) {
		return c.measured(row).p()
	}
	share := c.share(row)
	if c.baseAnchors == nil {
		return share.p()
	}
	value := c.scaled(row)
	if value.Mean*share.Mean <= 0 {
		return 1
	}
	return max(share.p(), value.p())
}

// adjust applies Benjamini and Hochberg's procedure with weights. Hot rows get
// more of the error budget, so that a long tail of rare ones cannot mask them:
// half of it goes by share, and half by the share's root.
func (c *changes) adjust() {
	shares, roots, ps := make([]float64, len(c.rows)), make([]float64, len(c.rows)), make([]float64, len(c.rows))
	for row := range c.rows {
		shares[row] = c.base.shares[row] + c.test.shares[row]
		roots[row] = math.Sqrt(shares[row])
	}
	meanShare, meanRoot := mean(shares), mean(roots)
	for row, share := range shares {
		ps[row] = 1
		if share > 0 {
			ps[row] = min(c.p(row)*2/(share/meanShare+roots[row]/meanRoot), 1)
		}
	}
	c.adjusted = stats.BenjaminiHochberg(ps)
}
