package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/sourcetext"
	"github.com/proflens/proflens/profile"
)

var groupings = []compare.Grouping{compare.ByFunction, compare.ByInline, compare.ByLine, compare.ByAddress, compare.ByDSO, compare.ByComm}

// A rowLimit is the value of -n.
type rowLimit int

// limitFlag adds -n, whose default is the current *limit.
func limitFlag(cmd *cobra.Command, limit *int) {
	cmd.Flags().VarP((*rowLimit)(limit), "rows", "n", "list `N` rows; 0 lists all")
}

func (l *rowLimit) String() string { return strconv.Itoa(int(*l)) }

func (l *rowLimit) Type() string { return "N" }

func (l *rowLimit) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return errors.New("give a number of rows, or 0 for all")
	}
	*l = rowLimit(n)
	return nil
}

// sourceFlag adds --no-source, and returns a compare.Options.Quote that obeys it.
func sourceFlag(cmd *cobra.Command) func(*profile.Profile, *profile.Location) string {
	omit := cmd.Flags().Bool("no-source", false, "leave the text of source lines out of an HTML report")
	var reader sourcetext.Reader
	return func(p *profile.Profile, l *profile.Location) string {
		if *omit {
			return ""
		}
		return reader.Line(p, l)
	}
}

// comparisonOptions are the flags that diff and overfit share.
type comparisonOptions struct {
	opts     compare.Options
	profiles *profileOptions
	symbols  *symbolOptions
}

func comparisonFlags(cmd *cobra.Command, defaults compare.Options) *comparisonOptions {
	o := &comparisonOptions{opts: defaults, profiles: profileFlags(cmd), symbols: symbolFlags(cmd, "base", "test")}
	choiceFlag(cmd, &o.opts.By, "by", "what a row stands for", groupings...)
	limitFlag(cmd, &o.opts.Limit)
	o.opts.Quote = sourceFlag(cmd)
	cmd.Flags().Float64Var(&o.opts.Threshold, "threshold", defaults.Threshold, "the least `DISTANCE` that matters")
	return o
}

// read opens each path as a side. The first is the base, and the others are tests.
func (o *comparisonOptions) read(cmd *cobra.Command, paths []string) ([]compare.Side, compare.Options, error) {
	reader, sources, opts, err := o.open(cmd, paths)
	if err != nil {
		return nil, opts, err
	}
	defer reader.Symbolizer.Close()
	sides, err := reader.Sides(opts, sources...)
	return sides, opts, err
}

// open is for a caller that needs the binaries after reading, and then closes the reader's symbolizer.
func (o *comparisonOptions) open(cmd *cobra.Command, paths []string) (*proflens.Reader, []proflens.Source, compare.Options, error) {
	opts := o.opts
	opts.Filter, opts.NoDemangle = o.profiles.filter, o.symbols.noDemangle
	if !(opts.Threshold > 0 && opts.Threshold < 1) {
		return nil, nil, opts, usageError(cmd, errors.New("--threshold is a distance above 0 and below 1, such as 0.1"))
	}
	symbolizer := o.symbols.open()
	sources := make([]proflens.Source, len(paths))
	for i, path := range paths {
		sources[i] = proflens.Source{Path: path, Symbolizer: symbolizer.With(o.symbols.options("test"))}
	}
	sources[0].Symbolizer = symbolizer.With(o.symbols.options("base"))
	return o.profiles.reader(cmd, symbolizer), sources, opts, nil
}
