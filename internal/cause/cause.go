// Package cause explains a gap between two builds without building anything:
// which functions lost the time, how hot each build's profile made them, and what
// the compiler then did differently.
//
// Start with [Explain].
package cause

import (
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// A Build is one side of a gap.
type Build struct {
	// Side is resolved with symbolize.Lines.
	Side compare.Side
	// Symbolizer finds the binaries. Without one there are no decisions.
	Symbolizer *symbolize.Symbolizer
	// Profile is what the build was compiled with, or nil.
	Profile *profile.Profile
}

// Timing is test ÷ base for the CPU cost that the recordings sample, measured
// outside them by interleaved runs.
type Timing struct {
	// BaseSeconds is the cost of one run of the base, or 0 if it is unknown.
	BaseSeconds float64
	Ratio       float64
	// RatioCI is a 95% interval.
	RatioCI [2]float64
}

// Options shape a table.
type Options struct {
	Filter     compare.Filter
	NoDemangle bool
	// Timing makes the losses independent of the machine's speed during the recordings.
	Timing *Timing
}

// A Table divides a gap among functions.
type Table struct {
	// Rows are all that changed significantly, and the largest of the others. They
	// are ranked by their loss in the direction of the gap.
	Rows []Row `json:"causes"`
	// Gap and Unexplained are fractions of the base's cost. The rows' losses and
	// Unexplained add up to Gap.
	Gap         float64 `json:"gap"`
	Unexplained float64 `json:"unexplained"`
	// Costs are what each side's samples stand for, as fractions of the base's cost, and CostError is the
	// half-width of the gap's interval. Both are 0 without a Timing. Seconds is the base's cost, or 0.
	Costs              [2]float64      `json:"-"`
	CostError, Seconds float64         `json:"-"`
	Diagnostics        diagnostic.List `json:"-"`
}

// Head returns the table with at most limit rows, or all for 0. The others count as unexplained.
func (t Table) Head(limit int) *Table {
	for limit > 0 && len(t.Rows) > limit {
		last := len(t.Rows) - 1
		t.Rows, t.Unexplained = t.Rows[:last], t.Unexplained+t.Rows[last].Loss
	}
	return &t
}

// A Row is a source function wherever it was inlined, or a symbol where there is no debug information.
type Row struct {
	Name string `json:"name"`
	// Symbol is the linkage name, as a compiler profile spells it.
	Symbol string `json:"symbol"`
	// Hosts are the linkage names of the functions that either build inlined it
	// into, hottest first. Their records in a profile hold its inlined copies.
	Hosts []string `json:"hosts,omitempty"`
	// Includes names the small callees whose time counts here, because only one
	// build inlines them into this function.
	Includes []string `json:"includes,omitempty"`
	DSO      string   `json:"dso"`
	// Source is the source file, where it tells apart functions of one name.
	Source  string `json:"source,omitempty"`
	Kernel  bool   `json:"kernel,omitempty"`
	Unnamed bool   `json:"unnamed,omitempty"`
	// Loss is a fraction of the base's whole cost, and negative for a gain. LossCI is its 95% interval.
	Loss   float64     `json:"loss"`
	LossCI *[2]float64 `json:"loss_ci"`
	// TimeLost is in seconds a run. It is nil where the cost is not known as a time.
	TimeLost    *float64    `json:"time_lost"`
	TimeLostCI  *[2]float64 `json:"time_lost_ci"`
	Significant bool        `json:"significant"`
	BaseHeat    Heat        `json:"base_heat"`
	TestHeat    Heat        `json:"test_heat"`
	// Decisions come in the order of the time that their code holds.
	Decisions []Decision `json:"decisions"`
}

// Explain divides the gap between two builds among their functions. It fails
// with [compare.ErrNoCost] unless both sides are recordings of one event.
func Explain(base, test Build, options Options) (*Table, error) {
	sides := withoutHelpers([2]compare.Side{base.Side, test.Side})
	breakdown, err := compare.BreakDown(sides[0], sides[1], compare.Options{Filter: options.Filter, NoDemangle: options.NoDemangle})
	if err != nil {
		return nil, err
	}
	table := &Table{Rows: []Row{}}
	if options.Timing == nil {
		table.Diagnostics.Add(warn.CausesUntimed.New())
	}
	if breakdown.By != compare.ByInline {
		table.Diagnostics.Add(warn.CausesBySymbol.New())
	}
	builds := [2]Build{base, test}
	findings, diagnostics := findDecisions(breakdown, builds)
	table.Diagnostics.Add(diagnostics...)
	functions := gather(breakdown, options)
	functions.joinCallees(findings)
	var scales [2]scale
	for side, build := range builds {
		scales[side], diagnostics = newScale(build, functions)
		table.Diagnostics.Add(diagnostics...)
	}
	losses := measure(breakdown, options.Timing)
	table.Gap, table.Unexplained = losses.gap, losses.gap
	table.Costs, table.CostError, table.Seconds = losses.costs, losses.costError, losses.seconds
	for _, n := range losses.ranked() {
		row, f := losses.row(n), &functions.rows[n]
		label, named := breakdown.Label(n)
		row.Name, row.DSO, row.Source, row.Unnamed, row.Kernel = label.Name, label.DSO, label.Source, !named, f.kernel
		row.Symbol, row.Hosts, row.Includes = f.symbol(0), heaviestFirst(f.hosts), f.includes
		row.BaseHeat, row.TestHeat = scales[0].heat(f, 0), scales[1].heat(f, 1)
		row.Decisions = functions.decisions(n, findings)
		table.Rows = append(table.Rows, row)
		table.Unexplained -= row.Loss
	}
	return table, nil
}
