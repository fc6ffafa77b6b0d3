package compare

import (
	"errors"

	"github.com/proflens/proflens/profile"
)

// ErrNoCost says that two sides do not measure one cost in full, as compiler
// profiles, different events and truncated listings do not.
var ErrNoCost = errors.New("the two sides must be whole recordings of the same event")

// A Breakdown divides two sides' cost among the same rows. Side 0 is the base
// and side 1 the test. It is for analyses that need more than [Diff] reports.
type Breakdown struct {
	// By is ByInline where both sides have inline frames, and else ByFunction.
	By Grouping
	// Rows is the number of rows.
	Rows  int
	pair  pair
	names Options
}

// An Estimate is a mean, its variance and that variance's degrees of freedom.
type Estimate struct {
	Mean, Variance, Freedom float64
}

// BreakDown matches the functions of two sides. It ignores opts.By.
func BreakDown(base, test Side, opts Options) (*Breakdown, error) {
	c, err := newComparison([]Side{base, test}, opts)
	if err != nil {
		return nil, err
	}
	if c.sides[0].event().Weighted || c.sides[1].event().Weighted {
		return nil, ErrNoCost
	}
	by := ByFunction
	if c.hasInlineFrames() {
		by = ByInline
	}
	p := c.tabulate(by).pair(0, 1)
	if !p.sameQuantity() || p.truncated() {
		return nil, ErrNoCost
	}
	return &Breakdown{By: by, Rows: len(p.rows), pair: p, names: opts}, nil
}

// Label names a row, and reports whether its code has a name.
func (b *Breakdown) Label(row int) (label Label, named bool) {
	return b.pair.label(row, b.names), !b.pair.rows[row].unknown
}

// Summary says what was read for a side, and which share of it the filter kept.
func (b *Breakdown) Summary(side int) (summary SideSummary, kept float64) {
	s := b.pair.sides[side]
	var unfiltered float64
	for _, run := range s.runs {
		unfiltered += float64(run.unfiltered)
	}
	return s.summary(), s.whole / unfiltered
}

// EachSample visits a side's samples, each with its row and its share of the side.
func (b *Breakdown) EachSample(side int, visit func(run *profile.Profile, leaf *profile.Location, row int, share float64)) {
	s := b.pair.sides[side]
	for _, run := range s.runs {
		for i, sample := range run.samples {
			visit(run.Profile, run.leaf(sample), int(run.rowOf[i]), float64(sample.Value)/s.whole)
		}
	}
}

// Move puts those samples of a row that are chosen into another row, on both sides.
func (b *Breakdown) Move(row, into int, chosen func(leaf *profile.Location) bool) {
	for _, s := range b.pair.sides {
		s.shares[row] = 0
		for _, run := range s.runs {
			for i, sample := range run.samples {
				if int(run.rowOf[i]) == row && chosen(run.leaf(sample)) {
					value := float64(sample.Value)
					run.rowOf[i], run.values[row], run.values[into] = int32(into), run.values[row]-value, run.values[into]+value
					s.shares[into] += value / s.whole
				}
			}
			s.shares[row] += run.values[row] / s.whole
		}
	}
}

// Share is a row's part of a side.
func (b *Breakdown) Share(side, row int) float64 { return b.pair.sides[side].shares[row] }

// Estimates returns each row's share of a side, and its value in one run as measured.
func (b *Breakdown) Estimates(side int) (shares, values []Estimate) {
	s := b.pair.sides[side]
	shares, values = make([]Estimate, b.Rows), make([]Estimate, b.Rows)
	for row, share := range s.shareEstimates() {
		value := s.valueEstimate(row, share, nil, 0)
		shares[row], values[row] = Estimate{share.mean, share.variance, share.freedom}, Estimate{value.mean, value.variance, value.freedom}
	}
	return shares, values
}
