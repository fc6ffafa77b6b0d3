package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// maxDF is where Student's distribution has become normal to seven digits.
// Beyond it the beta function only loses precision.
const maxDF = 1e7

// TProbability is the two-sided p-value of t with df degrees of freedom.
func TProbability(t, df float64) float64 {
	df = min(df, maxDF)
	return mathext.RegIncBeta(df/2, 0.5, df/(df+t*t))
}

// TQuantile is the value that a share p of Student's distribution lies below.
// TQuantile(0.975, df) is the half-width of a 95% interval, in standard errors.
func TQuantile(p, df float64) float64 {
	df = min(df, maxDF)
	x := mathext.InvRegIncBeta(df/2, 0.5, 2*min(p, 1-p))
	return math.Copysign(math.Sqrt(df*(1-x)/x), p-0.5)
}

// SequentialFactor widens a standard error whose sample ended once it looked small
// enough. Stopping so favours samples whose variance is too low, by about 2/df of it.
func SequentialFactor(df float64) float64 { return math.Sqrt(1 + 2/df) }
