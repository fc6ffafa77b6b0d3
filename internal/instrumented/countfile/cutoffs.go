package countfile

import (
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/profdata"
)

// Cutoffs returns the least count that the compiler takes for hot, and the largest
// that it takes for cold, with its default parameters. ok is false if the profile does not say.
func Cutoffs(p *instrumented.Profile) (hot, cold uint64, ok bool) {
	if p.Kind == instrumented.Arcs {
		// These are --param hot-bb-count-fraction and unlikely-bb-count-fraction.
		const hotFraction, unlikelyFraction = 10000, 20
		runs, sumMax := p.Runs()
		return max(sumMax/hotFraction, runs+1), (max(runs, 1) - 1) / unlikelyFraction, runs > 0
	}
	hot, cold = profdata.Summarize(p.FirstLayer()).Thresholds()
	return hot, cold, hot > 0 && p.Flags&instrumented.Coverage == 0
}
