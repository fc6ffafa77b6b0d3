package stats

import (
	"errors"
	"math"
)

// The reasons why there is no test or interval.
var (
	ErrTooFew      = errors.New("too few values")
	ErrNoVariance  = errors.New("the values do not vary")
	ErrNotPositive = errors.New("a mean is not positive")
	ErrUnpaired    = errors.New("the sides differ in length")
)

// A Difference is a t test of test minus base.
type Difference struct {
	Mean, StdErr float64
	// DF is the degrees of freedom.
	DF   float64
	T, P float64
}

// Interval bounds the true difference at a confidence such as 0.95.
func (d Difference) Interval(confidence float64) Interval {
	return around(d.Mean, d.StdErr, d.DF, confidence)
}

// Detectable is the smallest true difference that a test like this one, at
// level alpha, finds with the probability power.
func (d Difference) Detectable(alpha, power float64) float64 {
	return (TQuantile(1-alpha/2, d.DF) + TQuantile(power, d.DF)) * d.StdErr
}

// Welch tests two independent samples whose variances may differ. It fails
// with [ErrTooFew] unless each has two values, and with [ErrNoVariance] if
// neither varies. The result's Mean is set in either case.
func Welch(base, test Summary) (Difference, error) {
	if base.N < 2 || test.N < 2 {
		return Difference{Mean: test.Mean - base.Mean, P: 1}, ErrTooFew
	}
	stdErr, df := satterthwaite(base, test)
	return tTest(test.Mean-base.Mean, stdErr, df)
}

// Student is [Welch] for samples that share one variance.
func Student(base, test Summary) (Difference, error) {
	if base.N < 2 || test.N < 2 {
		return Difference{Mean: test.Mean - base.Mean, P: 1}, ErrTooFew
	}
	n, m := float64(base.N), float64(test.N)
	df := n + m - 2
	pooled := math.Hypot(base.SD*math.Sqrt((n-1)/df), test.SD*math.Sqrt((m-1)/df))
	return tTest(test.Mean-base.Mean, pooled*math.Sqrt(1/n+1/m), df)
}

// Paired tests the differences test[i] - base[i].
func Paired(base, test []float64) (Difference, error) {
	if len(base) != len(test) {
		return Difference{P: 1}, ErrUnpaired
	}
	differences := residuals(base, test, 1)
	if differences.N < 2 {
		return Difference{Mean: differences.Mean, P: 1}, ErrTooFew
	}
	// Decimal fractions that differ by a constant leave only rounding error.
	if differences.SD <= 1e-14*math.Abs(Summarize(base).Mean) {
		differences.SD = 0
	}
	return tTest(differences.Mean, differences.StdErr(), float64(differences.N-1))
}

// residuals describes test[i] - slope×base[i].
func residuals(base, test []float64, slope float64) Summary {
	values := make([]float64, len(base))
	for i := range values {
		values[i] = test[i] - slope*base[i]
	}
	return Summarize(values)
}

func tTest(mean, stdErr, df float64) (Difference, error) {
	d := Difference{Mean: mean, StdErr: stdErr, DF: df, P: 1}
	if math.IsNaN(mean/stdErr) || stdErr == 0 || math.IsInf(stdErr, 0) {
		return d, ErrNoVariance
	}
	d.T = mean / stdErr
	d.P = TProbability(d.T, df)
	return d, nil
}

// satterthwaite returns the standard error of a sum of independent means, and
// its degrees of freedom.
func satterthwaite(samples ...Summary) (stdErr, df float64) {
	for _, s := range samples {
		stdErr = math.Hypot(stdErr, s.StdErr())
	}
	var sum float64
	for _, s := range samples {
		sum += math.Pow(s.StdErr()/stdErr, 4) / float64(s.N-1)
	}
	if math.IsNaN(sum) || sum == 0 {
		return stdErr, 1
	}
	return stdErr, 1 / sum
}
