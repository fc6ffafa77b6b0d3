package cause

import (
	"cmp"
	"math"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/stats"
)

const (
	falseDiscoveryRate = 0.05
	confidence         = 0.95
	// A ratio's interval is read as a normal one, which has this many standard errors on each side.
	ratioStdErrs = 1.96
	ratioFreedom = 1000
	// Rows within the noise are listed as candidates, up to this many and down to this loss.
	mostUnsure  = 10
	leastUnsure = 0.001
)

// losses holds what each row lost, as a fraction of the base's cost.
type losses struct {
	gap         float64
	rows        []stats.Difference
	significant []bool
	// seconds is the base's cost, or 0 if it is not known as a time.
	seconds float64
	// costs and costError are as in Table.
	costs     [2]float64
	costError float64
}

func measure(b *compare.Breakdown, timing *Timing) *losses {
	base, baseKept := b.Summary(0)
	test, testKept := b.Summary(1)
	baseShares, baseValues := b.Estimates(0)
	testShares, testValues := b.Estimates(1)
	l := &losses{gap: test.Total/base.Total - 1, rows: make([]stats.Difference, b.Rows)}
	if base.Unit == "nanoseconds" {
		l.seconds = base.Total / 1e9
	}
	if timing != nil {
		l.gap, l.seconds = timing.Ratio-1, cmp.Or(timing.BaseSeconds, l.seconds/baseKept)
		l.costs, l.costError = [2]float64{baseKept, testKept * timing.Ratio}, (timing.RatioCI[1]-timing.RatioCI[0])/2
	}
	weights := make([]float64, b.Rows)
	for n := range l.rows {
		weights[n] = baseShares[n].Mean + testShares[n].Mean
		if timing == nil {
			l.rows[n] = sum(times(testValues[n], 1/base.Total), times(baseValues[n], -1/base.Total))
			continue
		}
		// The ratio is of the whole run, and the shares are of what the filter kept.
		share := times(testShares[n], testKept)
		spread := share.Mean * (timing.RatioCI[1] - timing.RatioCI[0]) / (2 * ratioStdErrs)
		l.rows[n] = sum(times(share, timing.Ratio), times(baseShares[n], -baseKept),
			compare.Estimate{Variance: spread * spread, Freedom: ratioFreedom})
	}
	l.significant = discoveries(l.rows, weights)
	return l
}

func times(e compare.Estimate, factor float64) compare.Estimate {
	return compare.Estimate{Mean: e.Mean * factor, Variance: e.Variance * factor * factor, Freedom: e.Freedom}
}

// sum adds independent estimates, with Satterthwaite's degrees of freedom.
func sum(terms ...compare.Estimate) stats.Difference {
	var mean, variance, doubt float64
	for _, term := range terms {
		mean, variance, doubt = mean+term.Mean, variance+term.Variance, doubt+term.Variance*term.Variance/term.Freedom
	}
	d := stats.Difference{Mean: mean, StdErr: math.Sqrt(variance), DF: variance * variance / doubt}
	d.P = stats.TProbability(d.Mean/d.StdErr, d.DF)
	return d
}

// discoveries is Benjamini and Hochberg's procedure, with the error budget shared
// by weight so that a long tail of rare rows cannot mask a hot one.
func discoveries(rows []stats.Difference, weights []float64) []bool {
	var total float64
	for _, weight := range weights {
		total += weight
	}
	ps := make([]float64, len(rows))
	for n, weight := range weights {
		ps[n] = 1
		if weight > 0 {
			ps[n] = rows[n].P * total / (weight * float64(len(rows)))
		}
	}
	found := make([]bool, len(rows))
	for n, q := range stats.BenjaminiHochberg(ps) {
		// A row whose interval holds 0 is never significant, whatever its weight.
		found[n] = max(q, rows[n].P) <= falseDiscoveryRate
	}
	return found
}

// ranked returns the rows to list.
func (l *losses) ranked() []int {
	var listed, unsure []int
	for n, row := range l.rows {
		if l.significant[n] {
			listed = append(listed, n)
		} else if math.Abs(row.Mean) >= leastUnsure {
			unsure = append(unsure, n)
		}
	}
	slices.SortStableFunc(unsure, func(a, b int) int { return cmp.Compare(math.Abs(l.rows[b].Mean), math.Abs(l.rows[a].Mean)) })
	listed = append(listed, unsure[:min(len(unsure), mostUnsure)]...)
	direction := math.Copysign(1, l.gap)
	slices.SortStableFunc(listed, func(a, b int) int { return cmp.Compare(direction*l.rows[b].Mean, direction*l.rows[a].Mean) })
	return listed
}

func (l *losses) row(n int) Row {
	interval := [2]float64(l.rows[n].Interval(confidence))
	row := Row{Loss: l.rows[n].Mean, LossCI: &interval, Significant: l.significant[n]}
	if l.seconds > 0 {
		row.TimeLost, row.TimeLostCI = new(row.Loss*l.seconds), &[2]float64{interval[0] * l.seconds, interval[1] * l.seconds}
	}
	return row
}
