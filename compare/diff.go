package compare

import (
	"math"
	"sync"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A DiffResult says how far two sides are apart, and what moved.
type DiffResult struct {
	Base      SideSummary `json:"base"`
	Test      SideSummary `json:"test"`
	By        Grouping    `json:"by"`
	Threshold float64     `json:"threshold"`
	Gap
	// Inlining is nil unless both sides have inline frames.
	Inlining *Inlining `json:"inlining"`
	Measures Measures  `json:"measures"`
	// Branches is nil unless both sides have branch stacks or call targets.
	Branches *BranchResult `json:"branches"`
	// Drift is test ÷ base for the value of the rows that kept their proportions:
	// the machine's speed, or a change common to them all. It is nil where too
	// few rows did, or where Common shows it to be the code's.
	Drift *float64 `json:"drift"`
	// Common is nil where the sides' absolute values cannot be compared.
	Common *CommonChange `json:"common"`
	// RowCount is the number of rows before Options.Limit.
	RowCount int `json:"row_count"`
	// Rows are ordered by the size of their change in share.
	Rows []DiffRow `json:"rows"`
	// Pictures is nil without Options.Pictures.
	Pictures    *Pictures[DiffRow] `json:"-"`
	Warnings    []string           `json:"-"`
	Diagnostics diagnostic.List    `json:"-"`
}

// Inlining holds the distance with inlining beside the distance without it.
// The two do not add up, and the second is noisier.
type Inlining struct {
	ByFunction DistanceEstimate `json:"by_function"`
	ByInline   DistanceEstimate `json:"by_inline"`
}

// A DiffRow is the change in one row.
type DiffRow struct {
	Label
	// A share is nil where a truncated listing lacks the row. It then lies
	// below BaseBelow or TestBelow.
	BaseShare *float64 `json:"base_share"`
	TestShare *float64 `json:"test_share"`
	BaseBelow *float64 `json:"base_below,omitempty"`
	TestBelow *float64 `json:"test_below,omitempty"`
	// Delta is TestShare − BaseShare, and DeltaCI its 95% interval.
	Delta   *float64    `json:"delta"`
	DeltaCI *[2]float64 `json:"delta_ci"`
	// BaseValue and TestValue are the mean values of a run, as measured.
	BaseValue *float64 `json:"base_value"`
	TestValue *float64 `json:"test_value"`
	// ValueDelta is their difference. Only a common change that is chance is taken out.
	ValueDelta   *float64    `json:"value_delta"`
	ValueDeltaCI *[2]float64 `json:"value_delta_ci"`
	// P is the raw p-value, and Q the one adjusted for the false discovery rate.
	P *float64 `json:"p"`
	Q *float64 `json:"q"`
	// Significant is nil where the change cannot be tested.
	Significant *bool `json:"significant"`
	// Undecided is set where the share moved, but the time changed only if the machine drifted.
	Undecided bool `json:"undecided,omitempty"`
	// Explanation is a sentence, where inlining accounts for the change.
	Explanation string `json:"explanation,omitempty"`
	// Partners are the other functions that it names.
	Partners []string `json:"-"`
}

// Diff compares two sides. Rows match although the builds' file names,
// addresses and compiler suffixes differ.
func Diff(base, test Side, opts Options) (*DiffResult, error) {
	c, err := newComparison([]Side{base, test}, opts)
	if err != nil {
		return nil, err
	}
	opts = c.opts
	result := &DiffResult{By: opts.By, Threshold: opts.Threshold}
	withInlining := opts.By.namesFunctions() && c.hasInlineFrames()
	var aside sync.WaitGroup
	var other DistanceEstimate
	var similarity *float64
	aside.Go(func() { similarity = c.llvmSimilarity() })
	if withInlining {
		aside.Go(func() { other = c.tabulate(opts.By.otherByFunction()).pair(0, 1).measure().estimate() })
	}
	p := c.tabulate(opts.By).pair(0, 1)
	result.Base, result.Test, result.RowCount = p.base.summary(), p.test.summary(), len(p.rows)
	result.Gap, result.Measures, result.Branches = p.measure().judge(opts.Threshold), p.measures(), c.branches(base, test)
	var moves *inlineMoves
	if withInlining && opts.By == ByFunction {
		moves = p.inlineMoves()
	}
	tested := p.changes()
	result.Common = tested.common
	if tested.baseAnchors != nil && tested.common != nil && !tested.common.is(CauseCode) {
		result.Drift = &tested.common.Ratio
	}
	if tested.driftMatters() {
		c.diagnostics.Add(warn.DriftOrChange.New(test.Name, tested.common.Ratio, base.Name))
	}
	if opts.Pictures {
		result.Pictures = c.pictures(tested, moves)
	}
	result.Rows = tested.describe(limited(p.byMovement(), opts.Limit), moves, opts)
	aside.Wait()
	result.Measures.LLVMSimilarity = similarity
	if withInlining && opts.By == ByFunction {
		result.Inlining = &Inlining{ByFunction: result.Spacing, ByInline: other}
	} else if withInlining {
		result.Inlining = &Inlining{ByFunction: other, ByInline: result.Spacing}
	}
	c.warnOfLimits(p)
	result.Diagnostics, result.Warnings = c.diagnostics, c.diagnostics.Messages()
	return result, nil
}

// otherByFunction is the other of the two groupings that name functions.
func (g Grouping) otherByFunction() Grouping {
	if g == ByFunction {
		return ByInline
	}
	return ByFunction
}

// byMovement orders the rows by the least that their share must have changed.
func (p pair) byMovement() []int {
	movement := make([]float64, len(p.rows))
	for n := range p.rows {
		base, test := p.base.shares[n], p.test.shares[n]
		movement[n] = math.Abs(test - base)
		if p.base.lacks(n) {
			movement[n] -= p.base.ceiling
		} else if p.test.lacks(n) {
			movement[n] -= p.test.ceiling
		}
	}
	return descending(movement)
}

// lacks reports whether a row may be among those that a listing left out.
func (s *tally) lacks(row int) bool { return s.omitted > 0 && s.shares[row] == 0 }

func (s *tally) shareOrCeiling(row int) (share, ceiling *float64) {
	if s.lacks(row) {
		return nil, &s.ceiling
	}
	return &s.shares[row], nil
}

// sameQuantity reports whether the sides' absolute values can be compared.
func (p pair) sameQuantity() bool {
	base, test := p.base.event(), p.test.event()
	return !p.weighted() && base.Unit == test.Unit && (base.Name == test.Name || base.Unit == "nanoseconds")
}

// describe returns the numbered rows in full.
func (c *changes) describe(numbers []int, moves *inlineMoves, opts Options) []DiffRow {
	rows := make([]DiffRow, len(numbers))
	for i, n := range numbers {
		row := c.row(n)
		row.Label = c.label(n, opts)
		if row.Significant == nil || *row.Significant || row.Undecided {
			row.Explanation, row.Partners = moves.explain(n, opts)
		}
		rows[i] = row
	}
	return rows
}

func (c *changes) row(n int) DiffRow {
	var row DiffRow
	row.BaseShare, row.BaseBelow = c.base.shareOrCeiling(n)
	row.TestShare, row.TestBelow = c.test.shareOrCeiling(n)
	if row.BaseShare == nil || row.TestShare == nil {
		return row
	}
	row.Delta = new(*row.TestShare - *row.BaseShare)
	if c.weighted() {
		return row
	}
	row.DeltaCI, row.P = c.share(n).interval(), new(c.p(n))
	row.Q = new(max(c.adjusted[n], *row.P))
	if c.undecided(n) {
		row.Undecided, row.P, row.Q = true, new(1.0), new(1.0)
	}
	row.Significant = new(*row.Q <= falseDiscoveryRate)
	if c.sameQuantity() {
		value, interval := c.value(n)
		row.BaseValue = new(c.base.shares[n] * c.base.whole / float64(len(c.base.runs)))
		row.TestValue = new(c.test.shares[n] * c.test.whole / float64(len(c.test.runs)))
		row.ValueDelta, row.ValueDeltaCI = &value, interval
	}
	return row
}

// warnOfLimits says where the rows of a pair mean less than they seem to.
func (c *comparison) warnOfLimits(p pair) {
	for _, side := range []*tally{p.base, p.test} {
		if side.omitted > 0 {
			c.diagnostics.Add(warn.DistanceIsRange.New(warn.Subject(side.name), words.Percent(side.omitted)))
		}
	}
	if cut := p.matcher.cutNames(); len(cut) > 0 {
		c.diagnostics.Add(warn.NamesCut.New(words.List(cut, 3)))
	}
	c.diagnostics.Add(p.counterCaveats()...)
	if p.by == ByAddress {
		c.diagnostics.Add(warn.ComparedByAddress.New())
	}
}
