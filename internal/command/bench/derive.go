package bench

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/compare/scores"
)

// A quotient is a metric that is derived from two counters.
type quotient struct {
	name, over, under string
	better            scores.Direction
}

var quotients = [...]quotient{
	{"ipc", "instructions", "cycles", scores.Higher},
	{"cache-miss-rate", "cache-misses", "cache-references", scores.Lower},
	{"branch-miss-rate", "branch-misses", "branches", scores.Lower},
}

// derivedMetrics lists the quotients of the given metrics.
func derivedMetrics(metrics []scores.Metric) []scores.Metric {
	var derived []scores.Metric
	for _, q := range quotients {
		over := slices.IndexFunc(metrics, func(m scores.Metric) bool { return m.Name == q.over })
		under := slices.IndexFunc(metrics, func(m scores.Metric) bool { return m.Name == q.under })
		if over < 0 || under < 0 {
			continue
		}
		unavailable := cmp.Or(metrics[over].Unavailable, metrics[under].Unavailable)
		derived = append(derived, scores.Metric{Name: q.name, Better: q.better, Secondary: true, Unavailable: unavailable})
	}
	return derived
}

// derive adds the quotients to the runs of a block that have their dividends.
// A divisor of another counter set comes from the same command in that block.
func derive(block []scores.Run) {
	for _, q := range quotients {
		for i := range block {
			run := &block[i]
			over, asked := run.Values[q.over]
			under, found := q.divisor(run, block)
			if !asked || !found {
				continue
			}
			run.Values[q.name] = nil
			if divisor := under.Values[q.under]; over != nil && divisor != nil && *divisor > 0 {
				run.Values[q.name] = new(*over / *divisor)
				if slices.Contains(run.Scaled, q.over) || slices.Contains(under.Scaled, q.under) {
					run.Scaled = append(run.Scaled, q.name)
				}
			}
		}
	}
}

func (q quotient) divisor(run *scores.Run, block []scores.Run) (scores.Run, bool) {
	for _, other := range append([]scores.Run{*run}, block...) {
		if _, has := other.Values[q.under]; has && other.Label == run.Label {
			return other, true
		}
	}
	return scores.Run{}, false
}
