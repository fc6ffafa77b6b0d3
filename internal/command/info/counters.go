package info

import (
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/countfile"
)

// Instrumented describes an instrumented profile as a whole. Where it has counters
// from before and from after inlining, the figures are of the first.
type Instrumented struct {
	Kind    instrumented.Kind `json:"kind"`
	Version string            `json:"version"`
	Traits  []string          `json:"traits"`
	// Functions counts all that were instrumented, Ran those with a count, and Unnamed those without a name.
	Functions int `json:"functions"`
	Ran       int `json:"functions_run"`
	Unnamed   int `json:"functions_unnamed"`
	Counters  int `json:"counters"`
	// ValueSites counts the places where call targets, sizes or other values were counted one by one.
	ValueSites int    `json:"value_sites"`
	MaxCount   uint64 `json:"max_count"`
	// HotCount is the least count that the compiler takes for hot, and ColdCount the largest that it takes for cold.
	HotCount  *uint64 `json:"hot_count"`
	ColdCount *uint64 `json:"cold_count"`
	// Files and Runs are GCC's, and BuildIDs LLVM's.
	Files    *int     `json:"files"`
	Runs     *uint64  `json:"runs"`
	BuildIDs []string `json:"build_ids"`
}

func describeCounters(p *instrumented.Profile) *Instrumented {
	if p == nil {
		return nil
	}
	d := &Instrumented{
		Kind: p.Kind, Version: p.Version, Traits: p.Flags.Names(), Unnamed: len(p.Unnamed()), BuildIDs: append([]string{}, p.BuildIDs...),
	}
	for _, f := range p.FirstLayer() {
		d.Functions, d.Counters, d.MaxCount = d.Functions+1, d.Counters+len(f.Counts), max(d.MaxCount, f.Largest())
		if f.Weight() > 0 {
			d.Ran++
		}
		for _, series := range f.Series {
			d.ValueSites += len(series.Sites)
		}
	}
	if hot, cold, ok := countfile.Cutoffs(p); ok {
		d.HotCount, d.ColdCount = &hot, &cold
	}
	if runs, _ := p.Runs(); len(p.Objects) > 0 {
		d.Files, d.Runs = new(len(p.Objects)), &runs
	}
	return d
}
