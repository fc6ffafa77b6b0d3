package compare

import (
	"fmt"

	"github.com/proflens/proflens/internal/stream/words"
)

// The limits of a benchmark's fit. docs/overfit.md has their calibration.
const (
	// DefaultFitThreshold is the distance up to which a benchmark is representative.
	DefaultFitThreshold = 0.20
	leastCoverage       = 0.90
)

// compilerHotShare is the cut-off above which LLVM and Go treat counts as hot.
const compilerHotShare = 0.99

// coverage is the share of the named weight that lies in hot rows, or 0 if nothing is named.
func (t *table) coverage(shares []float64, hot []bool) float64 {
	var covered, named float64
	for n, share := range shares {
		if !t.rows[n].unknown {
			named += share
			if hot[n] {
				covered += share
			}
		}
	}
	return fraction(covered, named)
}

// coverageBounds are the least and the most of the field that the benchmark
// could cover, had both been sampled for ever and all been named.
func (p pair) coverageBounds() (low, high float64) {
	hot := hotSet(p.test.shares, compilerHotShare)
	// Counts of one, two or three cannot show where the cut-off lies. Then a row
	// that the field has about as rarely may be hot in the benchmark, unseen.
	unseen, tooShort := 3/p.test.draws(), false
	for n, share := range p.test.shares {
		tooShort = tooShort || hot[n] && share <= unseen
	}
	// Unnamed code in the benchmark may be any of the field's, up to its own weight.
	doubtful := max(p.test.unnamedShare(p.rows)-p.base.unnamedShare(p.rows), 0)
	for n, share := range p.base.shares {
		switch {
		case p.rows[n].unknown:
		case hot[n]:
			low += share
		case p.test.lacks(n) && p.test.omitted > 1-compilerHotShare, tooShort && share <= unseen:
			doubtful += share
		}
	}
	judged := 1 - p.base.unnamedShare(p.rows)
	return fraction(low, judged), min(fraction(low+doubtful+p.base.omitted, judged), 1)
}

func (p pair) fit(threshold float64) BenchmarkFit {
	measured := p.measure()
	gap := measured.judge(threshold)
	fit := BenchmarkFit{Benchmark: p.test.summary(), Spacing: gap.Spacing, Verdict: FitInconclusive, Reason: gap.Reason}
	unnamed := max(p.base.unnamedShare(p.rows), p.test.unnamedShare(p.rows))
	if unnamed > mostUnnamed {
		fit.Reason = fmt.Sprintf("%s of a profile has no function names. "+
			"Supply the binaries and their debug files, or narrow it with --dsos.", words.Percent(unnamed))
		return fit
	}
	coverage := p.coverage(p.base.shares, hotSet(p.test.shares, compilerHotShare))
	fit.FieldCoverage = &coverage
	low, high := p.coverageBounds()
	apart := measured.low > measured.bar(DefaultThreshold)
	switch {
	case measured.againstTime, measured.countedUnlike:
		if gap.Verdict == Different && p.test.counters() != nil {
			fit.Verdict = FitOverfit
			fit.Reason = fmt.Sprintf("%s of the field's weight is in functions that the benchmark never ran.",
				words.Percent(measured.neverRan))
		}
	case gap.Verdict == Same:
		fit.Verdict = FitRepresentative
		fit.Reason = fmt.Sprintf("The benchmark's hot code holds %s of the field's weight, in much the same proportions.",
			words.Percent(coverage))
	case apart && high < leastCoverage:
		fit.Verdict = FitOverfit
		fit.Reason = fmt.Sprintf("The benchmark's hot code holds only %s of the field's weight.", words.Percent(coverage))
	case apart && low >= leastCoverage:
		fit.Verdict = FitDrifted
		fit.Reason = fmt.Sprintf("The benchmark's hot code holds %s of the field's weight, but in other proportions.",
			words.Percent(coverage))
		if gap.NoiseIsLowerBound {
			fit.Reason += " " + oneRunCaveat
		}
	case apart:
		fit.Reason = fmt.Sprintf("The profiles differ, "+
			"but the benchmark's hot code may hold anything from %s to %s of the field's weight. "+
			"Record it for longer, or give whole profiles.", words.Percent(low), words.Percent(high))
	}
	return fit
}
