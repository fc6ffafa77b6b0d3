package info

import (
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// AddStaleness compares a profile with a binary, if it is of a
// kind that a compiler reads.
func (r *Result) AddStaleness(symbolizer *symbolize.Symbolizer, p *profile.Profile, binary string) (err error) {
	if !p.Has(profile.CompilerInput) {
		r.Warnings = append(r.Warnings, "staleness is measured for a compiler's profile; 'proflens crosscheck' checks a recording against a binary")
		return nil
	}
	if r.Staleness, err = lbr.MeasureStaleness(symbolizer, p, binary); err != nil {
		return err
	}
	r.Warnings = append(r.Warnings, r.Staleness.Warnings...)
	return nil
}
