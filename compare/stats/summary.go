// Package stats holds the tests and intervals behind every verdict. Start with
// [Summarize] and [Welch], or with [Paired] for values measured side by side.
//
// Every p-value is two-sided. Values must be finite.
package stats

import (
	"math"
	"slices"
)

// A Summary describes a sample. It is all that a t test needs.
type Summary struct {
	N    int
	Mean float64
	// SD is the sample standard deviation, with N-1 as its divisor. It is 0
	// for fewer than two values.
	SD float64
}

// Summarize describes values. Equal values have an SD of exactly 0.
func Summarize(values []float64) Summary {
	s := Summary{N: len(values)}
	if s.N == 0 {
		return s
	}
	var offsets float64 // from the first value, so that equal values add up to exactly 0
	for _, value := range values {
		offsets += value - values[0]
	}
	s.Mean = values[0] + offsets/float64(s.N)
	var spread float64 // kept as a root, so that no square overflows
	for _, value := range values {
		spread = math.Hypot(spread, value-s.Mean)
	}
	if s.N > 1 {
		s.SD = spread / math.Sqrt(float64(s.N-1))
	}
	return s
}

// StdErr is the standard error of the mean.
func (s Summary) StdErr() float64 { return s.SD / math.Sqrt(float64(max(s.N, 1))) }

// Interval is the t interval of the mean at a confidence such as 0.95.
func (s Summary) Interval(confidence float64) (Interval, error) {
	if s.N < 2 {
		return Interval{}, ErrTooFew
	}
	return around(s.Mean, s.StdErr(), float64(s.N-1), confidence), nil
}

// An Interval is a lower and an upper bound.
type Interval [2]float64

// Contains reports whether value lies within the bounds or on one.
func (i Interval) Contains(value float64) bool { return i[0] <= value && value <= i[1] }

func around(centre, stdErr, df, confidence float64) Interval {
	half := TQuantile((1+confidence)/2, df) * stdErr
	return Interval{centre - half, centre + half}
}

// GeoMean is the geometric mean. It exists only for positive values.
func GeoMean(values []float64) (mean float64, ok bool) {
	if len(values) == 0 || slices.Min(values) <= 0 {
		return 0, false
	}
	var sum float64
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values))), true
}

// Outliers returns the indexes of the values whose modified z-score, which
// rests on the median absolute deviation, is beyond 3.5. It finds none among
// fewer than five values.
func Outliers(values []float64) []int {
	if len(values) < 5 {
		return nil
	}
	centre := median(values)
	distances := make([]float64, len(values))
	for i, value := range values {
		distances[i] = math.Abs(value - centre)
	}
	// Both factors scale to the SD of a normal distribution.
	sd := 1.4826 * median(distances)
	if sd == 0 {
		sd = 1.2533 * Summarize(distances).Mean
	}
	var outliers []int
	for i, distance := range distances {
		if distance > 3.5*sd {
			outliers = append(outliers, i)
		}
	}
	return outliers
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)/2]/2 + sorted[(len(sorted)-1)/2]/2
}
