package proflens

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// Top ranks the rows of a profile, or of a directory's profiles together, by their own share.
func (r *Reader) Top(path string, options compare.Options) (*compare.TopResult, error) {
	return r.rank(path, options, compare.Top)
}

// TopCumulative ranks the rows by their share with their callees.
func (r *Reader) TopCumulative(path string, options compare.Options) (*compare.TopResult, error) {
	return r.rank(path, options, compare.TopCumulative)
}

type ranking func(*profile.Profile, compare.Options) (*compare.TopResult, error)

func (r *Reader) rank(path string, options compare.Options, rank ranking) (*compare.TopResult, error) {
	detail := symbolize.Functions
	if options.By == compare.ByInline || options.By == compare.ByLine || options.Pictures {
		detail = symbolize.Lines
	}
	symbolizer, release := borrow(r.Symbolizer)
	defer release()
	runs, err := readRuns(path, func(path string, alone bool) (*profile.Profile, error) {
		p, err := r.open(symbolizer, path, detail)
		if err == nil && !alone {
			// Its figures are of one run, and not of the sum.
			p.Diagnostics = warn.About(path, warn.Of(p.Warnings, p.Diagnostics)...)
			p.Warnings = p.Diagnostics.Messages()
		}
		return p, err
	})
	if err != nil {
		return nil, err
	}
	p, err := pool(runs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	result, err := rank(p, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// TopBranches ranks the edges and the loops of a recording that has branch stacks, or of a directory of them.
func (r *Reader) TopBranches(path string, options compare.Options) (*compare.TopBranchesResult, error) {
	symbolizer, release := borrow(r.Symbolizer)
	defer release()
	var counts *lbr.Counts
	runs, err := readRuns(path, func(path string, _ bool) (*profile.Profile, error) {
		var counter lbr.Counter
		reading := r.Options
		reading.LeafOnly, reading.Branches = true, options.Counting(&counter)
		p, err := r.read(path, reading)
		if err != nil {
			return nil, err
		}
		own, err := options.Counts(&counter, p)
		if err == nil && counts != nil {
			err = counts.Merge(own)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		counts = cmp.Or(counts, own)
		return p, nil
	})
	if err != nil {
		return nil, err
	}
	p, err := pool(runs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	edges, ofSymbols, err := counts.NamedEdges(symbolizer, p)
	if err != nil {
		return nil, err
	}
	result := compare.TopBranches(counts, edges, options)
	result.Diagnostics = slices.Concat(warn.Of(p.Warnings, p.Diagnostics), ofSymbols, result.Diagnostics)
	result.Warnings = result.Diagnostics.Messages()
	return result, nil
}
