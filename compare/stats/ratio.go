package stats

import "math"

// A Ratio is test ÷ base, with its uncertainty by the delta method.
type Ratio struct {
	Value float64
	// LogStdErr is the standard error of the ratio's logarithm.
	LogStdErr float64
	// DF is the degrees of freedom.
	DF float64
}

// Interval bounds the true ratio at a confidence such as 0.95. It is symmetric
// in the logarithm, so it is positive, and swapping the sides inverts it.
func (r Ratio) Interval(confidence float64) Interval {
	logs := around(0, r.LogStdErr, r.DF, confidence)
	return Interval{r.Value * math.Exp(logs[0]), r.Value * math.Exp(logs[1])}
}

// RatioOfMeans compares two independent samples. Both means must be positive.
func RatioOfMeans(base, test Summary) (Ratio, error) {
	if err := checkRatio(base, test); err != nil {
		return Ratio{}, err
	}
	stdErr, df := satterthwaite(Summary{N: base.N, SD: base.SD / base.Mean}, Summary{N: test.N, SD: test.SD / test.Mean})
	return Ratio{Value: test.Mean / base.Mean, LogStdErr: stdErr, DF: df}, nil
}

// PairedRatio is [RatioOfMeans] for values measured in pairs. Noise that moves
// both values of a pair by one factor does not widen it.
func PairedRatio(base, test []float64) (Ratio, error) {
	if len(base) != len(test) {
		return Ratio{}, ErrUnpaired
	}
	b, t := Summarize(base), Summarize(test)
	if err := checkRatio(b, t); err != nil {
		return Ratio{}, err
	}
	value := t.Mean / b.Mean
	return Ratio{Value: value, LogStdErr: residuals(base, test, value).StdErr() / t.Mean, DF: float64(b.N - 1)}, nil
}

func checkRatio(base, test Summary) error {
	switch {
	case base.N < 2 || test.N < 2:
		return ErrTooFew
	case base.Mean <= 0 || test.Mean <= 0:
		return ErrNotPositive
	}
	return nil
}
