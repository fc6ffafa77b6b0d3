// Package compare says where a profile's time goes, how far two profiles are
// apart, and whether a benchmark stands for the field.
//
// Start with [Top], [Diff] or [Overfit]. They take profiles that package
// symbolize has resolved; inline frames make their answers fuller.
package compare

import (
	"cmp"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

// A Grouping says what a row of a result stands for.
type Grouping string

// The groupings.
const (
	// ByFunction is the function that holds the address.
	ByFunction Grouping = "function"
	// ByInline is the innermost source function, whatever it was inlined into.
	ByInline  Grouping = "inline"
	ByLine    Grouping = "line"
	ByAddress Grouping = "address"
	ByDSO     Grouping = "dso"
	ByComm    Grouping = "comm"
)

// Options shape a result. The zero value takes the default event whole, by
// function, and lists every row.
type Options struct {
	By Grouping
	Filter
	// Limit is the most rows to list, or 0 for all.
	Limit int
	// NoDemangle leaves names as the linker spells them.
	NoDemangle bool
	// Threshold is the least distance that matters, or 0 for DefaultThreshold.
	Threshold float64
	// Pictures adds the data of an interactive report to the result.
	Pictures bool
	// Stacks has a Reader keep the callers, as Pictures does, so that each side can say how many of its stacks are complete.
	Stacks bool
	// Quote, if set, gives Pictures the text of a location's source line, or "".
	Quote func(*profile.Profile, *profile.Location) string
}

// DefaultThreshold is the distance below which two profiles count as the same.
// docs/overfit.md has its calibration.
const DefaultThreshold = 0.10

// A Side is one build on one workload: a profile, or several from repeated runs.
type Side struct {
	Name string
	Runs []*profile.Profile
	// Decisions, if both sides have them, add a comparison of their branches.
	Decisions *lbr.Decisions
}

func (o Options) withDefaults() Options {
	o.By = cmp.Or(o.By, ByFunction)
	o.Threshold = cmp.Or(o.Threshold, DefaultThreshold)
	return o
}

func (o Options) spell(name string) string {
	if o.NoDemangle {
		return name
	}
	return symname.Demangle(name)
}

// spellLine is spell for the function in a compiler profile's FUNCTION:+OFFSET. Other lines stay as they are.
func (o Options) spellLine(name string) string {
	if at := strings.LastIndex(name, ":+"); at > 0 {
		return o.spell(name[:at]) + name[at:]
	}
	return name
}

func (o Options) spellAll(names []string) []string {
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i] = o.spell(name)
	}
	return spelled
}

// limited cuts rows to limit, unless that is 0.
func limited[T any](rows []T, limit int) []T {
	if limit > 0 && len(rows) > limit {
		return rows[:limit]
	}
	return rows
}
