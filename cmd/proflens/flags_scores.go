package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
)

const formatCrosperf render.Format = "crosperf"

// verdictFlags are the flags that bench and scores share.
type verdictFlags struct {
	*output
	compare   scores.Options
	rows      view.Rows
	better    []string
	threshold percent
}

func addVerdictFlags(cmd *cobra.Command, rows view.Rows) *verdictFlags {
	f := &verdictFlags{output: outputFlags(cmd, render.FormatHTML, formatCrosperf),
		rows: rows, compare: scores.Options{Correction: scores.Holm}}
	choiceFlag(cmd, &f.rows, "rows", "what a row of CSV holds", view.RowPerRun, view.RowPerConfig, view.RowPerComparison)
	choiceFlag(cmd, &f.compare.Correction, "correction", "how to correct p for many comparisons",
		scores.Holm, scores.BenjaminiHochberg, scores.NoCorrection)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.compare.Metrics, "metric", nil, "compare only the metric `NAME` (repeatable)")
	flags.StringArrayVar(&f.better, "better", nil, "which way is better, as `[METRIC=]lower|higher` (repeatable)")
	flags.Var(&f.threshold, "fail-on-regression",
		"exit 1 if a change's whole interval is worse than `PERCENT`, such as 2%; 2 if some went unchecked")
	return f
}

// options parses the flags. A --better without a metric applies to unnamed.
func (f *verdictFlags) options(unnamed string) (scores.Options, error) {
	options := f.compare
	options.Threshold = f.threshold.fraction
	var err error
	options.Better, err = parseBetter(f.better, unnamed)
	return options, err
}

func parseBetter(texts []string, unnamed string) (map[string]scores.Direction, error) {
	better := map[string]scores.Direction{}
	for _, text := range texts {
		metric, direction := unnamed, scores.Direction(text)
		if cut := strings.LastIndexByte(text, '='); cut >= 0 {
			metric, direction = text[:cut], direction[cut+1:]
		}
		if direction != scores.Lower && direction != scores.Higher {
			return nil, fmt.Errorf("--better %s: write lower, higher, METRIC=lower or METRIC=higher", text)
		}
		better[metric] = direction
	}
	return better, nil
}

// conclude writes the report, and fails on a regression, or where one could not be ruled out.
func (f *verdictFlags) conclude(cmd *cobra.Command, result *scores.Result, report render.Report) error {
	var err error
	if f.format == formatCrosperf {
		err = f.write(cmd, report.Diagnostics, func(w io.Writer) error { return view.WriteCrosperf(w, result) })
	} else {
		err = f.emit(cmd, report)
	}
	switch {
	case err != nil:
		return err
	case result.Regressed():
		return exitFinding
	case len(result.Unchecked) > 0:
		return exitBadInput
	}
	return nil
}
