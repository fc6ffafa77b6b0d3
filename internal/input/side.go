package input

import (
	"errors"
	"fmt"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/symbolize"
)

// Side reads a file or a directory of repeated recordings, with the inline
// frames and the blocks of time that a comparison needs.
func (r *Reader) Side(path string, symbolizer *symbolize.Symbolizer) (compare.Side, error) {
	side := compare.Side{Name: path}
	paths, err := Runs(path)
	if err != nil {
		return side, err
	}
	// Repeats show their noise themselves, and are smaller without blocks.
	r.Options.TimeBlocks = len(paths) == 1
	var skipped []string
	for _, run := range paths {
		p, err := r.File(run)
		if errors.Is(err, load.ErrUnknownFormat) && run != path {
			skipped = append(skipped, fmt.Sprintf("%s is not a profile, and is left out", run))
			continue
		} else if err != nil {
			return side, err
		}
		symbolizer.Resolve(p, symbolize.Lines)
		side.Runs = append(side.Runs, p)
	}
	if len(side.Runs) == 0 {
		return side, fmt.Errorf("%s holds no profile in a known format", path)
	}
	side.Runs[0].Warnings = append(side.Runs[0].Warnings, skipped...)
	return side, nil
}

// DetailFor is how much of the debug information a grouping needs.
func DetailFor(by compare.Grouping) symbolize.Detail {
	if by == compare.ByInline || by == compare.ByLine {
		return symbolize.Lines
	}
	return symbolize.Functions
}
