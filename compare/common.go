package compare

import (
	"math"
	"slices"
	"time"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/profile"
)

// A CommonCause says what is behind a change that most rows share.
type CommonCause string

// The causes of a common change.
const (
	// CauseChance is a change within the variation between runs.
	CauseChance CommonCause = "chance"
	// CauseCode is a change between interleaved runs, on which drift falls alike.
	CauseCode CommonCause = "code"
	// CauseUnknown may be the machine, the length of the recordings or the code.
	CauseUnknown CommonCause = "unknown"
)

// A CommonChange is what the rows' absolute values did together.
type CommonChange struct {
	// Ratio is test ÷ base.
	Ratio float64 `json:"ratio"`
	// OfReference is set if Ratio is that of the rows that kept their proportions, and not of all.
	OfReference bool        `json:"of_reference"`
	Cause       CommonCause `json:"cause"`
	// Interleaved is set if the recordings' times show that the sides ran in turns.
	Interleaved bool `json:"interleaved"`
}

func (c *CommonChange) is(cause CommonCause) bool { return c != nil && c.Cause == cause }

const (
	// codeLevel is strict, because a false alarm here becomes one in every hot row.
	codeLevel = 0.01
	// A common change beyond this factor is never put down to chance, however few the runs.
	mostChanceRatio = 1.25
)

func (c *changes) commonChange() *CommonChange {
	base, test := c.baseAnchors, c.testAnchors
	if base == nil {
		base, test = c.base.runWeights(), c.test.runWeights()
	}
	common := &CommonChange{Ratio: mean(test) / mean(base), OfReference: c.baseAnchors != nil, Interleaved: c.interleaved()}
	p := tTest(logEstimate(base, c.base.draws()), logEstimate(test, c.test.draws())).p()
	switch {
	case common.Interleaved && p <= codeLevel:
		common.Cause = CauseCode
	case !common.Interleaved && p <= 1-confidenceLevel, common.large():
		common.Cause = CauseUnknown
	default:
		common.Cause = CauseChance
	}
	return common
}

func (c *CommonChange) large() bool { return max(c.Ratio, 1/c.Ratio) > mostChanceRatio }

func (s *tally) runWeights() []float64 {
	weights := make([]float64, len(s.runs))
	for i, run := range s.runs {
		weights[i] = run.whole()
	}
	return weights
}

// logEstimate is the mean logarithm of the runs' weights.
func logEstimate(weights []float64, draws float64) estimate {
	logs := make([]float64, len(weights))
	for i, weight := range weights {
		logs[i] = math.Log(weight)
	}
	if len(logs) == 1 {
		return estimate{logs[0], square(unseenVariation) + 1/draws, ampleFreedom}
	}
	summary := stats.Summarize(logs)
	return estimate{summary.Mean, max(square(summary.SD)/float64(summary.N), 1/draws), float64(summary.N - 1)}
}

// restsOnDrift reports whether most of a row's change is there only once the common change is taken out.
func (c *changes) restsOnDrift(row int) bool {
	if c.common == nil || c.common.is(CauseCode) {
		return false
	}
	// One sample more keeps a row that a side never saw finite.
	value := func(s *tally) float64 { return (s.shares[row] + 1/s.draws()) * s.whole / float64(len(s.runs)) }
	measured := math.Log(value(c.test) / value(c.base))
	scaled := measured - math.Log(c.common.Ratio)
	return measured*scaled < scaled*scaled/2
}

func (c *changes) undecided(row int) bool {
	return c.adjusted[row] <= falseDiscoveryRate && c.restsOnDrift(row) && c.p(row) <= falseDiscoveryRate
}

// driftMatters reports whether a reader's conclusion could depend on the cause of the common change.
func (c *changes) driftMatters() bool {
	if !c.common.is(CauseUnknown) || c.common.Interleaved {
		return false
	}
	for row := range c.rows {
		if c.undecided(row) {
			return true
		}
	}
	return c.common.OfReference && c.common.large() && c.base.repeated() && c.test.repeated()
}

// interleaved reports whether the sides ran in turns on one machine, so that neither was ever far ahead.
func (p pair) interleaved() bool {
	type turn struct {
		*profile.Profile
		step float64
	}
	var turns []turn
	for i, side := range []*tally{p.base, p.test} {
		for _, run := range side.runs {
			turns = append(turns, turn{run.Profile, float64(1-2*i) / float64(len(side.runs))})
		}
	}
	slices.SortFunc(turns, func(a, b turn) int { return a.RecordedBy.Compare(b.RecordedBy) })
	mostLead := max(1/float64(min(len(p.base.runs), len(p.test.runs))), 0.25) + roundingError
	var lead float64
	var previous time.Time
	for _, t := range turns {
		lead += t.step
		// Runs that would have overlapped bear the times at which they were copied.
		if t.Duration == 0 || t.RecordedBy.Sub(previous) < t.Duration*9/10 || t.Host != turns[0].Host || math.Abs(lead) > mostLead {
			return false
		}
		previous = t.RecordedBy
	}
	return p.base.repeated() && p.test.repeated()
}
