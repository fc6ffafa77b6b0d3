package compare

import (
	"cmp"
	"errors"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
)

// A Fit says how well a benchmark stands for the field.
type Fit string

// The verdicts on a benchmark.
const (
	// FitRepresentative is the same code in much the same proportions.
	FitRepresentative Fit = "representative"
	// FitDrifted is the same code in other proportions.
	FitDrifted Fit = "drifted"
	// FitOverfit leaves much of the field's hot code cold.
	FitOverfit      Fit = "overfit"
	FitInconclusive Fit = "inconclusive"
)

// An OverfitResult judges benchmarks against the field. Its own keys describe
// the benchmark that is closest to the field.
type OverfitResult struct {
	Field SideSummary `json:"field"`
	By    Grouping    `json:"by"`
	// Threshold is the distance up to which a benchmark is representative, and
	// LeastCoverage the field coverage below which it is overfit.
	Threshold     float64 `json:"threshold"`
	LeastCoverage float64 `json:"least_coverage"`
	BenchmarkFit
	// Meaning says what the verdict means for a score on this benchmark.
	Meaning []string `json:"meaning"`
	// Missed are the rows that are hot in the field and cold in the benchmark.
	Missed []FitRow `json:"missed"`
	// Overweighted are the rows to which the benchmark gives over twice their share.
	Overweighted []FitRow `json:"overweighted"`
	// Branches is nil unless both sides have branch stacks or call targets. The
	// field is its base.
	Branches *BranchResult `json:"branches"`
	// Blends are merges of the two profiles. One of them is suggested.
	Blends []Blend `json:"blends"`
	// Ranking holds every benchmark, closest first.
	Ranking []BenchmarkFit `json:"ranking"`
	// Mixture is nil unless there are several benchmarks.
	Mixture *Mixture `json:"mixture"`
	// Pictures is nil without Options.Pictures. The field is its base.
	Pictures    *Pictures[DiffRow] `json:"-"`
	Warnings    []string           `json:"-"`
	Diagnostics diagnostic.List    `json:"-"`
}

// A BenchmarkFit is the verdict on one benchmark.
type BenchmarkFit struct {
	Benchmark SideSummary `json:"benchmark"`
	Spacing
	// FieldCoverage is the share of the field's named weight that lies in rows
	// which the benchmark treats as hot. It is nil if the field has no names.
	FieldCoverage *float64 `json:"field_coverage"`
	Verdict       Fit      `json:"verdict"`
	// Reason is one sentence on why the verdict is what it is.
	Reason string `json:"reason"`
	side   int
}

// A FitRow is a row on which the field and the benchmark disagree.
type FitRow struct {
	Label
	FieldShare *float64 `json:"field_share"`
	// A share is nil where a truncated listing lacks the row.
	BenchmarkShare *float64 `json:"benchmark_share"`
}

// Overfit judges whether profiles of benchmarks stand for the field's. Unless
// opts.By says otherwise, it sees through inlining where every side allows it.
// The default opts.Threshold is DefaultFitThreshold.
func Overfit(field Side, benchmarks []Side, opts Options) (*OverfitResult, error) {
	if len(benchmarks) == 0 {
		return nil, errors.New("there is no benchmark to judge")
	}
	by := opts.By
	opts.Threshold = cmp.Or(opts.Threshold, DefaultFitThreshold)
	c, err := newComparison(append([]Side{field}, benchmarks...), opts)
	if err != nil {
		return nil, err
	}
	if by == "" {
		by = ByInline
		if !c.hasInlineFrames() {
			by = ByFunction
			c.diagnostics.Add(warn.ComparedByFunction.New())
		}
	}
	t := c.tabulate(by)
	result := &OverfitResult{Field: t.sides[0].summary(), By: by, Threshold: opts.Threshold, LeastCoverage: leastCoverage}
	for side := 1; side < len(t.sides); side++ {
		fit := t.pair(0, side).fit(opts.Threshold)
		fit.side = side
		result.Ranking = append(result.Ranking, fit)
		c.warnOfLimits(t.pair(0, side))
	}
	slices.SortStableFunc(result.Ranking, func(a, b BenchmarkFit) int {
		return cmp.Compare(t.pair(0, a.side).distance(), t.pair(0, b.side).distance())
	})
	result.BenchmarkFit = result.Ranking[0]
	closest := t.pair(0, result.side)
	if opts.Pictures {
		result.Pictures = c.pictures(closest.changes(), nil)
	}
	result.Meaning = slices.Clone(meanings[result.Verdict])
	result.Missed, result.Overweighted = closest.fitRows(closest.missed(), opts), closest.fitRows(closest.overweighted(), opts)
	result.Blends, result.Branches = closest.blends(), c.branches(field, benchmarks[result.side-1])
	if len(benchmarks) > 1 {
		result.Mixture = t.closestMixture()
	}
	result.Diagnostics, result.Warnings = c.diagnostics, c.diagnostics.Messages()
	return result, nil
}

var meanings = map[Fit][]string{
	FitRepresentative: {
		"A profile from either side should give much the same build.",
		"Take a regression on this benchmark seriously: the field runs the same code, and will probably see it too.",
	},
	FitDrifted: {
		"A build trained on the benchmark still optimizes the field's hot code, but the score weighs that code differently.",
		"A regression on this benchmark may be real in the field, though not at the same size: " +
			"check that the functions which slowed are ones that the field spends time in.",
	},
	FitOverfit: {
		"A build trained on the benchmark treats much of the field's hot code as cold, so its better score says little about the field.",
		"A build trained on the field can score worse here with no loss to users: " +
			"do not call that a regression without measuring a field workload.",
	},
	FitInconclusive: {
		"These profiles cannot say whether a regression on this benchmark would reach the field.",
	},
}

// missed orders the field's hot rows that the benchmark leaves cold.
func (p pair) missed() []int {
	fieldHot, benchmarkHot := hotSet(p.base.shares, compilerHotShare), hotSet(p.test.shares, compilerHotShare)
	return slices.DeleteFunc(descending(p.base.shares), func(n int) bool {
		// A row near the cut-off on both sides falls either way by chance.
		return !fieldHot[n] || benchmarkHot[n] || p.base.shares[n] < 2*max(p.test.shares[n], p.test.ceiling) ||
			p.rows[n].unknown || !p.beyondCounting(n)
	})
}

func (p pair) overweighted() []int {
	const leastExcess = 0.005
	excess := mix([]float64{1, -1}, []*tally{p.test, p.base})
	return slices.DeleteFunc(descending(excess), func(n int) bool {
		return excess[n] < leastExcess || p.test.shares[n] < 2*max(p.base.shares[n], p.base.ceiling) ||
			p.rows[n].unknown || !p.beyondCounting(n)
	})
}

// beyondCounting reports whether a row's shares differ by over three standard
// errors of counting.
func (p pair) beyondCounting(n int) bool {
	base, test := p.base.shares[n], p.test.shares[n]
	pooled := (base*p.base.draws() + test*p.test.draws()) / (p.base.draws() + p.test.draws())
	return (test-base)*(test-base) > 9*(p.base.countingVariance(pooled)+p.test.countingVariance(pooled))
}

func (p pair) fitRows(numbers []int, opts Options) []FitRow {
	rows := []FitRow{}
	for _, n := range limited(numbers, opts.Limit) {
		row := FitRow{Label: p.label(n, opts)}
		row.FieldShare, _ = p.base.shareOrCeiling(n)
		row.BenchmarkShare, _ = p.test.shareOrCeiling(n)
		rows = append(rows, row)
	}
	return rows
}
