// Package cause explains a gap between two builds without building anything:
// which functions lost the time, how hot each build's profile made them, and what
// the compiler then did differently.
//
// Start with [Explain].
package cause

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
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
	Gap         float64         `json:"gap"`
	Unexplained float64         `json:"unexplained"`
	Diagnostics diagnostic.List `json:"-"`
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
	Kernel   bool     `json:"kernel,omitempty"`
	Unnamed  bool     `json:"unnamed,omitempty"`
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
	breakdown, err := compare.BreakDown(base.Side, test.Side, compare.Options{Filter: options.Filter, NoDemangle: options.NoDemangle})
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
	functions := gather(breakdown)
	losses := measure(breakdown, options.Timing)
	table.Gap, table.Unexplained = losses.gap, losses.gap
	for _, n := range losses.ranked() {
		row := losses.row(n)
		label, named := breakdown.Label(n)
		row.Name, row.DSO, row.Unnamed = label.Name, label.DSO, !named
		row.Symbol, row.Hosts, row.Kernel = functions[n].symbol(), heaviestFirst(functions[n].hosts), functions[n].kernel
		row.Decisions = []Decision{}
		table.Rows = append(table.Rows, row)
		table.Unexplained -= row.Loss
	}
	return table, nil
}

// A function is where one row's samples lie.
type function struct {
	// names and hosts hold shares by linkage name.
	names, hosts map[string]float64
	kernel       bool
}

func gather(b *compare.Breakdown) []function {
	functions := make([]function, b.Rows)
	for side := range 2 {
		b.EachSample(side, func(_ *profile.Profile, l *profile.Location, row int, share float64) {
			f := &functions[row]
			if f.names == nil {
				f.names, f.hosts = map[string]float64{}, map[string]float64{}
			}
			f.kernel = l.Mapping != nil && l.Mapping.Kernel
			switch {
			case b.By == compare.ByInline && len(l.Frames) > 1:
				f.names[l.Frames[0].Function] += share
				f.hosts[symname.InLLVMProfile(l.Frames[len(l.Frames)-1].Function)] += share
			case l.Symbol != nil:
				f.names[l.Symbol.Name] += share
			}
		})
	}
	return functions
}

func (f *function) symbol() string {
	if len(f.names) == 0 {
		return ""
	}
	return symname.InLLVMProfile(symname.Parent(heaviestFirst(f.names)[0]))
}

func heaviestFirst(shares map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(shares), func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) })
}
