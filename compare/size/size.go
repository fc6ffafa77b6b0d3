// Package size compares the code size of two builds, function by function.
//
// Its totals compare like with like: a file that cannot be measured on one side
// is left out of both, and named. Start with [Compare].
package size

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// A Metric is what is counted in each function.
type Metric string

// The metrics that are taken from the binaries.
const (
	Bytes        Metric = "bytes"
	Instructions Metric = "instructions"
	// Calls counts call instructions, which tail calls are not.
	Calls Metric = "calls"
	// Inlined counts the copies of functions that were inlined, at any depth.
	Inlined Metric = "inlined"
)

// A Side is one build.
type Side struct {
	// Path is an executable, a library, an object file, an archive, or a
	// directory of them. It may be empty on both sides if Figures is not.
	Path string
	// Symbolizer opens the binaries and finds their debug files. It may be nil.
	Symbolizer *symbolize.Symbolizer
	// Symbols are places to look in before the symbolizer's own.
	Symbols symbolize.Options
	// Figures is the path of a CSV file with a figure for each function, to be
	// compared instead of a metric. If both sides name one file, its columns
	// "base" and "test" are used.
	Figures string
	// Profile, which must have been symbolized, says which functions are hot.
	// One profile may serve both sides.
	Profile *profile.Profile
}

// Options shape a comparison.
type Options struct {
	// Metric is Bytes by default. With Side.Figures, it names a column.
	Metric Metric
	// Limit is the length of each list, or 0 for no limit.
	Limit      int
	NoDemangle bool
	// Filter chooses the samples of the profiles.
	Filter compare.Filter
}

// The indexes of whatever is kept for each side.
const (
	base = iota
	test
)

var sideNames = [2]string{"base", "test"}

// Compare measures two builds. It fails if no file can be measured on both sides.
func Compare(baseSide, testSide Side, options Options) (*Result, error) {
	sides := [2]Side{baseSide, testSide}
	if (baseSide.Figures == "") != (testSide.Figures == "") || (baseSide.Profile == nil) != (testSide.Profile == nil) {
		return nil, errors.New("figures and profiles must be given for both sides or for neither")
	}
	trees := newTrees(sides)
	defer trees.close()
	found, metric, err := gather(trees, sides, options.Metric)
	if err != nil {
		return nil, err
	}
	if len(found.pairs) == 0 {
		return nil, nothingToCompare(sides, found.missing)
	}
	r := summarize(found, metric)
	if baseSide.Profile != nil {
		if err := r.addHeat(found.pairs, sides, options.Filter); err != nil {
			return nil, err
		}
	}
	listed := r.rank(options.Limit)
	if bare := trees.explain(listed); len(bare) > 0 {
		r.Diagnostics.Add(warn.SizeUntraced.New(words.List(bare, 3)))
	}
	r.Warnings = r.Diagnostics.Messages()
	for _, row := range listed {
		row.spell(!options.NoDemangle)
	}
	return r, nil
}

// gather measures the binaries, and lays the figures over them if there are any.
func gather(trees *trees, sides [2]Side, metric Metric) (found *findings, measured Metric, err error) {
	if sides[base].Figures == "" {
		metric = cmp.Or(metric, Bytes)
		if !slices.Contains([]Metric{Bytes, Instructions, Calls, Inlined}, metric) {
			return nil, "", fmt.Errorf("no metric %q; choose from bytes, instructions, calls and inlined", metric)
		}
		found, err = trees.measure(metric)
		return found, metric, err
	}
	found = &findings{}
	if sides[base].Path != "" {
		if found, err = trees.measure(Bytes); err != nil {
			return nil, "", err
		}
	}
	return applyFigures(found, [2]string{sides[base].Figures, sides[test].Figures}, metric)
}

func nothingToCompare(sides [2]Side, missing []Missing) error {
	if len(missing) == 0 {
		return fmt.Errorf("neither %s nor %s holds an ELF file", sides[base].Path, sides[test].Path)
	}
	return fmt.Errorf("nothing can be measured on both sides: %s", describeMissing(missing))
}

func describeMissing(missing []Missing) string {
	names := make([]string, len(missing))
	for i, m := range missing {
		names[i] = fmt.Sprintf("%s (%s: %s)", m.Name, m.Side, m.Reason)
	}
	return words.List(names, 10)
}
