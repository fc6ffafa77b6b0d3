package lbr

import (
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr/internal/stale"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// Staleness says how much of a compiler's profile no longer fits a binary.
type Staleness struct {
	Binary string `json:"binary"`
	// StaleShare is the sum of MissingShare, the weight of functions that the
	// binary does not have, and MovedShare, of those whose lines no longer fit.
	// MovedShare is nil where lines cannot be compared.
	StaleShare   float64  `json:"stale_share"`
	MissingShare float64  `json:"missing_share"`
	MovedShare   *float64 `json:"moved_share"`
	// Worst lists the stale functions, the heaviest first.
	Worst       []StaleFunction `json:"worst"`
	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// A StaleFunction no longer fits. It has a Name, a Cause ("missing" or "moved") and the
// Evidence for that, all strings. Its Share (float64) includes what was inlined
// into it, which the compiler can no longer reach either.
type StaleFunction = stale.Function

// MeasureStaleness compares a profile for LLVM, GCC, BOLT or Go with a binary
// built from today's source.
func MeasureStaleness(symbolizer *symbolize.Symbolizer, p *profile.Profile, path string) (*Staleness, error) {
	functions, diagnostics, err := stale.Find((*module.Finder)(symbolizer), p, path)
	if err != nil {
		return nil, err
	}
	s := &Staleness{Binary: path, Worst: functions, Warnings: diagnostics.Messages(), Diagnostics: diagnostics}
	shares := map[string]float64{}
	for _, function := range functions {
		shares[function.Cause] += function.Share
	}
	s.MissingShare, s.StaleShare = min(shares["missing"], 1), min(shares["missing"]+shares["moved"], 1)
	if !warn.LinesNotCompared.In(diagnostics) {
		s.MovedShare = new(min(shares["moved"], 1))
	}
	return s, nil
}
