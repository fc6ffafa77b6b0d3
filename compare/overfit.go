package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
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
	// MissedLines are such lines, in the functions that the benchmark does run.
	MissedLines []FitRow `json:"missed_lines"`
	// LeftOut are the files that are no part of the program, and were not judged.
	LeftOut []FitRow `json:"left_out"`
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
	// which the benchmark treats as hot, less MissedPaths where those decide the
	// verdict. It is nil if the field has no names.
	FieldCoverage *float64 `json:"field_coverage"`
	// MissedPaths is the share of the field's weight, beyond chance, on lines that the
	// benchmark leaves cold within its hot functions. It is nil where lines cannot be compared.
	MissedPaths *float64 `json:"missed_paths"`
	// MissedBranches is the share of the field's conditional branches that go a way
	// which the benchmark all but never takes. It is nil without branch stacks.
	MissedBranches *float64 `json:"missed_branches"`
	Verdict        Fit      `json:"verdict"`
	// Reason is one sentence on why the verdict is what it is.
	Reason string `json:"reason"`
	side   int
	// remoteness ranks the benchmarks.
	remoteness float64
	// byPaths is set where the lines overruled the functions.
	byPaths bool
}

// A FitRow is a row on which the field and the benchmark disagree.
type FitRow struct {
	Label
	FieldShare *float64 `json:"field_share"`
	// A share is nil where a truncated listing lacks the row.
	BenchmarkShare *float64 `json:"benchmark_share"`
}

// Overfit judges whether profiles of benchmarks stand for the field's. Unless
// opts.By says otherwise, it sees through inlining where every side allows it,
// and looks at the lines and branches within functions. Unless opts.DSOs says
// otherwise, it leaves out the kernel and the system's libraries.
// The default opts.Threshold is DefaultFitThreshold.
func Overfit(field Side, benchmarks []Side, opts Options) (*OverfitResult, error) {
	if len(benchmarks) == 0 {
		return nil, errors.New("there is no benchmark to judge")
	}
	sides := append([]Side{field}, benchmarks...)
	opts.Threshold = cmp.Or(opts.Threshold, DefaultFitThreshold)
	all, err := newComparison(sides, opts)
	if err != nil {
		return nil, err
	}
	foreign, doubtful := all.foreignFiles()
	j := all.without(foreign).judgeFits(sides, opts.By, foreign)
	if len(doubtful) > 0 {
		neither := slices.Concat(foreign, doubtful)
		j.doubt(all.without(neither).judgeFits(sides, opts.By, neither), doubtful)
	}
	result := j.result(sides)
	result.LeftOut = all.fileRows(foreign, result.side)
	return result, nil
}

// A judgement holds the fit of each benchmark, in the order given.
type judgement struct {
	*comparison
	table *table
	// paths is nil where lines cannot be compared.
	paths *pathTable
	fits  []BenchmarkFit
}

func (c *comparison) judgeFits(sides []Side, asked Grouping, foreign []string) *judgement {
	by := cmp.Or(asked, ByInline)
	if asked == "" && !c.hasInlineFrames() {
		by = ByFunction
		if slices.ContainsFunc(c.runs(), func(run *selection) bool { return run.Counters == nil }) {
			c.diagnostics.Add(warn.ComparedByFunction.New())
		}
	}
	j := &judgement{comparison: c, table: c.tabulate(by)}
	if asked == "" {
		j.paths = j.table.paths()
	}
	for side := 1; side < len(sides); side++ {
		p := j.table.pair(0, side)
		fit := p.fit(c.opts.Threshold)
		fit.side, fit.remoteness = side, p.distance()
		if j.paths != nil && fit.FieldCoverage != nil {
			j.paths.revise(&fit)
		}
		if asked == "" && fit.FieldCoverage != nil {
			fit.reviseByBranches(c.ownDecisions(sides[0], foreign), c.ownDecisions(sides[side], foreign))
		}
		j.fits = append(j.fits, fit)
		c.warnOfLimits(p)
	}
	return j
}

// doubt withdraws the verdicts that depend on whether some libraries are the program's own.
func (j *judgement) doubt(without *judgement, libraries []string) {
	for i, other := range without.fits {
		if fit := &j.fits[i]; fit.Verdict != other.Verdict && fit.Verdict != FitInconclusive {
			fit.Reason = fmt.Sprintf("The verdict is %s if the profile builds %s too, and %s if not. "+
				"Name the program's own files with --dsos.",
				fit.Verdict, words.List(libraries, 5), other.Verdict)
			fit.Verdict = FitInconclusive
		}
	}
}

func (j *judgement) result(sides []Side) *OverfitResult {
	t, opts := j.table, j.opts
	result := &OverfitResult{
		Field: t.sides[0].summary(), By: t.by, Threshold: opts.Threshold, LeastCoverage: leastCoverage,
		Ranking: j.fits, MissedLines: []FitRow{},
	}
	slices.SortStableFunc(result.Ranking, func(a, b BenchmarkFit) int { return cmp.Compare(a.remoteness, b.remoteness) })
	result.BenchmarkFit = result.Ranking[0]
	closest := t.pair(0, result.side)
	if opts.Pictures {
		result.Pictures = j.pictures(closest.changes(), nil)
	}
	result.Meaning = slices.Clone(meanings[result.Verdict])
	result.Missed, result.Overweighted = closest.fitRows(closest.missed(), opts), closest.fitRows(closest.overweighted(), opts)
	if j.paths != nil && result.byPaths {
		result.MissedLines = j.paths.missedRows(result.side, opts)
	}
	// Functions cannot show what a merge gains where only the paths differ.
	if j.paths != nil && slices.ContainsFunc(j.fits, func(fit BenchmarkFit) bool { return fit.byPaths }) {
		t = j.paths.table
	}
	result.Blends, result.Branches = t.pair(0, result.side).blends(), j.branches(sides[0], sides[result.side])
	if len(j.fits) > 1 {
		result.Mixture = t.closestMixture()
	}
	if closest.countsAgainstTime() || closest.countedUnlike() {
		result.dropProportions()
	}
	result.Diagnostics, result.Warnings = j.diagnostics, j.diagnostics.Messages()
	return result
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
