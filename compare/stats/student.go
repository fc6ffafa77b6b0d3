package stats

import (
	"math"
	"sync/atomic"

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
	if last := lastQuantile.Load(); last != nil && last.p == p && last.df == df {
		return last.t
	}
	x := mathext.InvRegIncBeta(df/2, 0.5, 2*min(p, 1-p))
	t := math.Copysign(math.Sqrt(df*(1-x)/x), p-0.5)
	lastQuantile.Store(&quantile{p, df, t})
	return t
}

type quantile struct{ p, df, t float64 }

// lastQuantile spares a slow search, since all the rows of a table mostly ask for the same one.
var lastQuantile atomic.Pointer[quantile]

// SequentialFactor widens a standard error whose sample ended once it looked small
// enough. Stopping so favours samples whose variance is too low, by about 2/df of it.
func SequentialFactor(df float64) float64 { return math.Sqrt(1 + 2/df) }
