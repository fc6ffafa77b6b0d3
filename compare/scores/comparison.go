package scores

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/stream/words"
)

// run fills in all that does not depend on the other comparisons.
func (c *Comparison) run(base, test *Series, method Test) error {
	if method == "" && base.Session != "" && base.Session == test.Session && base.blocked() && test.blocked() {
		method = Paired
	}
	c.Method, c.Verdict = cmp.Or(method, Welch), Untested
	if c.Base.Mean == nil || c.Test.Mean == nil {
		return nil
	}
	if base.UpperBound || test.UpperBound {
		c.note("an upper bound cannot be compared")
		return nil
	}
	if (base.Summary != nil || test.Summary != nil) && (c.Method == Paired || c.Method == MannWhitney) {
		return fmt.Errorf("the input has only means and deviations, and --test %s needs the values; use welch or student", c.Method)
	}
	b, t := base.independent(), test.independent()
	if c.Method == Paired {
		pairedBase, pairedTest, unmatched, err := pair(base, test)
		switch {
		case err != nil:
			return err
		case pairedBase.summary.N == 0:
			c.Method = Welch
			c.note("the sides share no block, so they are not paired")
		case unmatched > 0:
			c.note("the change leaves out " + words.Count(unmatched, "block") + " that only one side has")
			fallthrough
		default:
			b, t = pairedBase, pairedTest
		}
	}
	c.estimate(b, t)
	c.speedup(base, test)
	c.test(b, t)
	return nil
}

func (c *Comparison) note(note string) { c.Notes = append(c.Notes, note) }

// estimate sets the size of the change.
func (c *Comparison) estimate(b, t observations) {
	c.Difference = finite(t.summary.Mean - b.summary.Mean)
	if b.summary.Mean <= 0 || t.summary.Mean < 0 {
		if b.summary.Mean != t.summary.Mean {
			c.note("a mean is zero or negative, so the change is a difference and not a ratio")
		}
		return
	}
	c.Ratio = finite(t.summary.Mean / b.summary.Mean)
	ratio, err := stats.RatioOfMeans(b.summary, t.summary)
	if c.Method == Paired {
		ratio, err = stats.PairedRatio(b.values, t.values)
	}
	if c.sequential {
		ratio.LogStdErr *= stats.SequentialFactor(ratio.DF)
	}
	if err == nil {
		c.RatioCI = finiteInterval(ratio.Interval(confidence))
	}
}

func (c *Comparison) speedup(base, test *Series) {
	centre := func(s *Series) (float64, bool) {
		if base.Summary != nil || test.Summary != nil {
			return stats.GeoMean([]float64{s.summary().Mean})
		}
		return stats.GeoMean(s.Values)
	}
	b, baseOK := centre(base)
	t, testOK := centre(test)
	if baseOK && testOK {
		c.Speedup = finite(c.Better.gain(t/b) - 1)
	}
}

// gain turns test ÷ base into a factor that is above 1 when the test is better.
func (d Direction) gain(ratio float64) float64 {
	if d == Lower {
		return 1 / ratio
	}
	return ratio
}

// test sets the p-value.
func (c *Comparison) test(b, t observations) {
	difference, err := stats.Welch(b.summary, t.summary)
	switch c.Method {
	case Student:
		difference, err = stats.Student(b.summary, t.summary)
	case Paired:
		difference, err = stats.Paired(b.values, t.values)
	}
	if err == nil && c.sequential {
		difference.StdErr *= stats.SequentialFactor(difference.DF)
		difference.T = difference.Mean / difference.StdErr
		difference.P = stats.TProbability(difference.T, difference.DF)
	}
	if errors.Is(err, stats.ErrTooFew) {
		c.Verdict = TooFew
		return
	}
	c.Verdict = NoDifference
	if err == nil && b.summary.Mean > 0 {
		c.Detectable = finite(difference.Detectable(alpha, power) / b.summary.Mean)
	}
	leastP := c.leastP(b.summary.N, t.summary.N)
	switch {
	case c.Method == MannWhitney:
		p, _ := stats.MannWhitney(b.values, t.values) // neither side is empty
		c.P = finite(p)
	case err == nil:
		c.T, c.P = finite(difference.T), finite(difference.P)
		// The delta method is too narrow where a mean is poorly known. It must not
		// rule out a ratio of 1 that the test allows.
		if c.RatioCI != nil && difference.P >= alpha {
			c.RatioCI = &stats.Interval{min(c.RatioCI[0], 1), max(c.RatioCI[1], 1)}
		}
		return
	case difference.Mean == 0:
		c.P = finite(1)
		return
	case b.values == nil || t.values == nil:
		c.Verdict, c.RatioCI = Untested, nil
		c.note("both deviations are printed as 0, which leaves nothing to test against")
		return
	default:
		c.P = finite(leastP)
		c.note("with zero variance there is no t test; p is the chance of so clean a split among this many values")
	}
	if leastP > alpha {
		c.Verdict, c.Detectable = TooFew, nil
		if err != nil {
			c.RatioCI = nil
		}
	}
}

// leastP is the smallest p-value of a test that only reorders the values.
func (c *Comparison) leastP(n, m int) float64 {
	if c.Method == Paired {
		return math.Ldexp(2, -n)
	}
	p := 2.0
	for i := 1; i <= n && p > 0; i++ {
		p *= float64(i) / float64(m+i)
	}
	return p
}
