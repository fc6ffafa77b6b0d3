package stats

import (
	"slices"

	"golang.org/x/perf/benchmath"
)

// MannWhitney is the p-value of the rank test, as benchstat computes it: exact
// up to 50 values a side (25 with ties), and by the normal approximation beyond.
func MannWhitney(base, test []float64) (float64, error) {
	if len(base) == 0 || len(test) == 0 {
		return 1, ErrTooFew
	}
	sample := func(values []float64) *benchmath.Sample {
		return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds) // which sorts in place
	}
	return min(1, benchmath.AssumeNothing.Compare(sample(base), sample(test)).P), nil
}
