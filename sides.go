package proflens

import (
	"cmp"
	"slices"
	"sync"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// A Source is a file or a directory of repeated recordings.
type Source struct {
	Path string
	// Symbolizer is for a build whose binaries lie in places of their own; see
	// [symbolize.Symbolizer.With]. The default is the Reader's.
	Symbolizer *symbolize.Symbolizer
	// CompiledWith is the path of the profile that the build was compiled with, for [Reader.Causes].
	CompiledWith string
}

// Diff says how far apart two profiles are, and which rows moved.
func (r *Reader) Diff(base, test Source, options compare.Options) (*compare.DiffResult, error) {
	sides, err := r.Sides(options, base, test)
	if err != nil {
		return nil, err
	}
	return compare.Diff(sides[0], sides[1], options)
}

// Sides reads the sources at once, each with the inline frames, the blocks of
// time and the branch decisions that a comparison with these options needs.
// They are the input of compare.Diff, compare.Matrix and compare.Overfit.
func (r *Reader) Sides(options compare.Options, sources ...Source) ([]compare.Side, error) {
	symbolizer, release := borrow(r.Symbolizer)
	defer release()
	sides, errs := make([]compare.Side, len(sources)), make([]error, len(sources))
	var group sync.WaitGroup
	for i, source := range sources {
		own := *r
		own.Symbolizer, own.Options.LeafOnly = cmp.Or(source.Symbolizer, symbolizer), !options.Pictures && !options.Stacks
		if source.Path == Stdin {
			r.Stdin = nil
		}
		group.Go(func() { sides[i], errs[i] = own.side(options.Filter, source.Path) })
	}
	group.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	var runs []*profile.Profile
	for _, side := range sides {
		runs = append(runs, side.Runs...)
	}
	countfile.ShareNames(runs)
	return sides, nil
}

func (r *Reader) side(filter compare.Filter, source string) (compare.Side, error) {
	var unlike diagnostic.List
	var branches *lbr.Counts
	runs, err := readRuns(source, func(path string, alone bool) (*profile.Profile, error) {
		var counter lbr.Counter
		// Repeats show their noise themselves, and are smaller without blocks.
		r.Options.TimeBlocks, r.Options.Branches = alone, filter.Counting(&counter)
		p, err := r.Read(path)
		if err != nil {
			return nil, err
		}
		r.Symbolizer.Resolve(p, symbolize.Lines)
		// A run without usable branches still has its samples to compare.
		counts, err := filter.Counts(&counter, p)
		switch {
		case err != nil:
		case branches == nil:
			branches = counts
		case branches.Merge(counts) != nil:
			unlike.Add(warn.UnlikeBranches.New(warn.Subject(path)))
		}
		return p, nil
	})
	side := compare.Side{Name: source, Runs: runs}
	if err != nil {
		return side, err
	}
	first := side.Runs[0]
	first.Warn(unlike...)
	if branches != nil {
		side.Decisions = branches.FindDecisions(r.Symbolizer)
	} else if first.Feedback != nil && len(side.Runs) == 1 {
		side.Decisions = lbr.FeedbackDecisions(first.Feedback)
	}
	return side, nil
}
