package bench

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/proflens/proflens/compare/stats"
)

// untilStopped draws the log ratios of blocks until the rule or the limit ends them.
func untilStopped(budget Budget, limit int, draw func() float64) (last estimate, reason Reason) {
	rule := stoppingRule{Budget: budget}
	var ratios []float64
	look := func() []estimate {
		s := stats.Summarize(ratios)
		df := float64(s.N - 1)
		stdErr := s.StdErr() * stats.SequentialFactor(df)
		last = estimate{gap: s.Mean, halfWidth: quantiles[s.N-1] * stdErr, p: stats.TProbability(s.Mean/stdErr, df), units: s.N}
		return []estimate{last}
	}
	for reason == "" && len(ratios) < limit {
		ratios = append(ratios, draw())
		reason = rule.check(len(ratios), 0, look)
	}
	look()
	return last, reason
}

var quantiles = func() (table [150]float64) {
	for df := 1; df < len(table); df++ {
		table[df] = stats.TQuantile(0.975, float64(df))
	}
	return table
}()

// The noise is 1% a block. The cases put the moment of stopping from the first look to the limit.
func TestStoppingEarlyKeepsTheErrorRate(t *testing.T) {
	const trials = 4000
	for _, c := range []struct {
		budget Budget
		gap    float64
		want   Reason
	}{
		{Budget{Precision: 0.02}, 0, Precise},
		{Budget{Precision: 0.008}, 0, Precise},
		{Budget{Precision: 0.006}, 0, Precise},
		{Budget{Precision: 0.005}, 0, Precise},
		{Budget{Precision: 0.004}, 0, Precise},
		{Budget{Precision: 0.003, Decisive: true}, 0, Precise},
		{Budget{Decisive: true}, 0, ""},
		{Budget{Decisive: true}, 0.015, Decided},
		{Budget{Decisive: true}, 0.025, Decided},
		{Budget{Decisive: true}, 0.035, Decided},
		{Budget{Decisive: true}, 0.2, Decided},
	} {
		random := rand.New(rand.NewPCG(3, 9))
		var missed, blocks, expected float64
		for range trials {
			e, reason := untilStopped(c.budget, len(quantiles), func() float64 { return c.gap + 0.01*random.NormFloat64() })
			blocks += float64(e.units)
			if math.Abs(e.gap-c.gap) > e.halfWidth { // with no gap, a false alarm
				missed++
			}
			if reason == c.want {
				expected++
			}
			if reason == Precise && e.halfWidth > c.budget.Precision {
				t.Fatalf("stopped at ±%v", e.halfWidth)
			}
		}
		t.Logf("±%v, gap %v: %.1f%% missed, after %.0f blocks", c.budget.Precision, c.gap, 100*missed/trials, blocks/trials)
		if missed/trials > 0.058 || expected/trials < 0.99 {
			t.Errorf("%+v: %v missed and %v stopped as expected, of %d", c, missed, expected, trials)
		}
	}
}
