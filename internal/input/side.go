package input

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/symbolize"
)

// A Source is a file or a directory of repeated recordings, and where to find
// its binaries.
type Source struct {
	Path    string
	Symbols symbolize.Options
}

// Sides reads the sources at once, each with the inline frames, the blocks of
// time and the branch decisions that a comparison needs.
func (r *Reader) Sides(filter compare.Filter, sources ...Source) ([]compare.Side, error) {
	sides, errs := make([]compare.Side, len(sources)), make([]error, len(sources))
	var group sync.WaitGroup
	for i, source := range sources {
		own := *r
		if source.Path == Stdin {
			r.Stdin = nil
		}
		group.Go(func() { sides[i], errs[i] = own.side(filter, source) })
	}
	group.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	return sides, nil
}

func (r *Reader) side(filter compare.Filter, source Source) (compare.Side, error) {
	side := compare.Side{Name: source.Path}
	paths, err := Runs(source.Path)
	if err != nil {
		return side, err
	}
	symbolizer := symbolize.New(source.Symbols)
	defer symbolizer.Close()
	// Repeats show their noise themselves, and are smaller without blocks.
	r.Options.TimeBlocks = len(paths) == 1
	var skipped []string
	var branches *lbr.Counts
	for _, path := range paths {
		var counter lbr.Counter
		r.Options.Branches = filter.Counting(&counter)
		p, err := r.File(path)
		if errors.Is(err, load.ErrUnknownFormat) && path != source.Path {
			skipped = append(skipped, fmt.Sprintf("%s is not a profile, and is left out", path))
			continue
		} else if err != nil {
			return side, err
		}
		symbolizer.Resolve(p, symbolize.Lines)
		side.Runs = append(side.Runs, p)
		// A run without usable branches still has its samples to compare.
		if counts, err := filter.Counts(&counter, p); err == nil && branches == nil {
			branches = counts
		} else if err == nil && branches.Merge(counts) != nil {
			skipped = append(skipped, fmt.Sprintf("%s is not of the same kind as the other runs, and is left out of the branches", path))
		}
	}
	if len(side.Runs) == 0 {
		return side, fmt.Errorf("%s holds no profile in a known format", source.Path)
	}
	first := side.Runs[0]
	first.Warnings = append(first.Warnings, skipped...)
	if branches != nil {
		side.Decisions = branches.Decisions(source.Symbols)
	} else if first.Feedback != nil && len(side.Runs) == 1 {
		side.Decisions = lbr.FeedbackDecisions(first.Feedback)
	}
	return side, nil
}

// DetailFor is how much of the debug information a result needs.
func DetailFor(opts compare.Options) symbolize.Detail {
	if opts.By == compare.ByInline || opts.By == compare.ByLine || opts.Pictures {
		return symbolize.Lines
	}
	return symbolize.Functions
}
