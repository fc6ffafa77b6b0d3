package scores

import (
	"math"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/diagnostic"
)

// A Result compares every side with the base. What could not be computed is nil.
type Result struct {
	// Labels names the sides. The first is the base.
	Labels      []string     `json:"labels"`
	Correction  Correction   `json:"correction"`
	Comparisons []Comparison `json:"comparisons"`
	// Samples describes every series, whether or not it has a counterpart.
	Samples  []Sample  `json:"samples"`
	GeoMeans []GeoMean `json:"geomeans"`
	Missing  []Missing `json:"missing"`
	Outcomes []Outcome `json:"outcomes"`
	// Threshold is the regression that was asked to be flagged, as a fraction.
	Threshold *float64 `json:"regression_threshold"`
	// Inputs says how each file was read.
	Inputs []InputFormat `json:"inputs,omitempty"`
	// Unchecked says, if there is a threshold, what failed or could not be checked against it.
	// A gate passes only if this is empty and nothing has regressed.
	Unchecked []string `json:"unchecked,omitempty"`
	// Sweep is the raw runs, for the sources that have them.
	*Sweep
	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// Regressed reports whether any comparison is a regression beyond the threshold.
func (r *Result) Regressed() bool {
	for _, c := range r.Comparisons {
		if c.Regression {
			return true
		}
	}
	return false
}

// A Subject is what was measured.
type Subject struct {
	Benchmark string    `json:"benchmark"`
	Metric    string    `json:"metric"`
	Unit      string    `json:"unit"`
	Better    Direction `json:"better"`
	// BetterAssumed is set where neither the unit nor the name tells.
	BetterAssumed bool `json:"better_assumed"`
	Secondary     bool `json:"secondary"`
}

// A Side describes one series.
type Side struct {
	Label string `json:"label"`
	// N counts values. Blocks counts the blocks that they came in, if they did.
	N      int      `json:"n"`
	Blocks int      `json:"blocks,omitempty"`
	Mean   *float64 `json:"mean"`
	// SD is the sample standard deviation of the values.
	SD *float64 `json:"sd"`
	// CI is the 95% t interval of the mean.
	CI     *stats.Interval `json:"ci"`
	Median *float64        `json:"median"`
	// Outliers are values far from the rest. They count like any other.
	Outliers    []float64 `json:"outliers"`
	Failed      int       `json:"failed"`
	Unavailable string    `json:"unavailable,omitempty"`
	Scaled      bool      `json:"scaled,omitempty"`
	UpperBound  bool      `json:"upper_bound,omitempty"`
	// Values is nil where the source gave only a summary.
	Values []float64 `json:"-"`
}

// A Sample is one side of a subject.
type Sample struct {
	Subject
	Side
}

// A Comparison tests one side against the base.
type Comparison struct {
	Subject
	Base Side `json:"base"`
	Test Side `json:"test"`
	// Difference is test - base, and Ratio is test ÷ base, both of the means.
	Difference *float64        `json:"difference"`
	Ratio      *float64        `json:"ratio"`
	RatioCI    *stats.Interval `json:"ratio_ci"`
	// Speedup is the gain of the geometric means, positive when better.
	Speedup *float64 `json:"speedup"`
	Method  Test     `json:"method"`
	T       *float64 `json:"t"`
	// P is before the correction for many comparisons, and Significant after it.
	P           *float64 `json:"p"`
	PAdjusted   *float64 `json:"p_adjusted"`
	Significant bool     `json:"significant"`
	Verdict     Verdict  `json:"verdict"`
	// Caveat says why the verdict is not what the interval suggests, and is otherwise empty.
	Caveat string `json:"caveat,omitempty"`
	// Detectable is the smallest true change, as a fraction of the base, that
	// this many values would show four times in five.
	Detectable *float64 `json:"detectable"`
	// Regression is set if the whole interval is worse than the threshold.
	Regression bool `json:"regression"`
	// Layouts is set if each side was several links of its code.
	Layouts *Layouts `json:"layouts,omitempty"`
	// ByLoad is set if the ratio follows the speed of the machine.
	ByLoad *ByLoad `json:"by_load,omitempty"`
	// Notes say what limits the comparison.
	Notes []string `json:"notes"`

	sequential bool
}

// A Verdict sums up a comparison.
type Verdict string

// The verdicts.
const (
	Improved     Verdict = "better"
	Worsened     Verdict = "worse"
	NoDifference Verdict = "no difference found"
	TooFew       Verdict = "too few to test"
	Untested     Verdict = "not tested"
)

// A GeoMean is one side's geometric mean change in one metric, over the
// benchmarks that it shares with the base.
type GeoMean struct {
	Metric     string  `json:"metric"`
	Label      string  `json:"label"`
	Benchmarks int     `json:"benchmarks"`
	Ratio      float64 `json:"ratio"`
	Speedup    float64 `json:"speedup"`
	// LeftOut counts shared benchmarks without a positive ratio.
	LeftOut int `json:"left_out"`
}

// Missing is something that one side lacks and another has.
type Missing struct {
	Benchmark string `json:"benchmark"`
	// Metric is empty if the side lacks the whole benchmark.
	Metric string `json:"metric"`
	// Label is the side that lacks it.
	Label string `json:"label"`
}

// An Outcome counts one side's runs of a benchmark.
type Outcome struct {
	Benchmark string `json:"benchmark"`
	Label     string `json:"label"`
	Passed    int    `json:"passed"`
	Failed    int    `json:"failed"`
}

func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

func finiteInterval(interval stats.Interval) *stats.Interval {
	if finite(interval[0]) == nil || finite(interval[1]) == nil {
		return nil
	}
	return &interval
}
