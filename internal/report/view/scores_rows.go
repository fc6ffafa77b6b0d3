package view

import (
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/report/render"
)

// Rows says what a row of the CSV of scores stands for.
type Rows string

// The shapes. RowPerRun and RowPerConfig need a result that has its runs.
const (
	RowPerComparison Rows = "comparison"
	RowPerRun        Rows = "run"
	RowPerConfig     Rows = "config"
)

func scoreRows(result *scores.Result, rows Rows) *render.Table {
	switch {
	case result.Sweep == nil || rows == RowPerComparison:
		return comparisonRows(result)
	case rows == RowPerRun:
		return runRows(result.Sweep)
	}
	return configRows(result.Sweep)
}

// exactCells are for CSV, which shows values and not their text.
func exactCells(values ...*float64) (cells []render.Cell) {
	for _, value := range values {
		cells = append(cells, render.Optional(value, threeDecimals))
	}
	return cells
}

func ends(interval *[2]float64) (low, high *float64) {
	if interval == nil {
		return nil, nil
	}
	return &interval[0], &interval[1]
}

func sideCells(side scores.Side) []render.Cell {
	return append([]render.Cell{render.Text(side.Label), render.Int(side.N)}, exactCells(side.Mean, side.SD)...)
}

// comparisonRows lists the comparisons or, if there are none, the samples.
func comparisonRows(result *scores.Result) *render.Table {
	table := csvTable("benchmark metric unit better label n mean sd")
	subject := func(s scores.Subject) []render.Cell {
		return []render.Cell{render.Text(s.Benchmark), render.Text(s.Metric), render.Text(s.Unit), render.Text(string(s.Better))}
	}
	if len(result.Comparisons) == 0 {
		for _, s := range result.Samples {
			table.Add(slices.Concat(subject(s.Subject), sideCells(s.Side))...)
		}
		return table
	}
	table.Columns = strings.Fields(`benchmark metric unit better base_label base_n base_mean base_sd test_label test_n test_mean test_sd
		ratio ratio_low ratio_high speedup p p_adjusted detectable verdict`)
	if slices.ContainsFunc(result.Comparisons, func(c scores.Comparison) bool { return c.Caveat != "" }) {
		table.Columns = append(table.Columns, "caveat")
	}
	for _, c := range result.Comparisons {
		low, high := ends((*[2]float64)(c.RatioCI))
		row := slices.Concat(subject(c.Subject), sideCells(c.Base), sideCells(c.Test),
			exactCells(c.Ratio, low, high, c.Speedup, c.P, c.PAdjusted, c.Detectable))
		table.Add(append(row, render.Text(string(c.Verdict)), render.Text(c.Caveat))[:len(table.Columns)]...)
	}
	return table
}

func sweepTable(sweep *scores.Sweep, columns ...string) *render.Table {
	table := &render.Table{CSVOnly: true, Columns: slices.Concat([]string{"benchmark", "label"}, sweep.Params, columns)}
	for _, metric := range sweep.Metrics {
		table.Columns = append(table.Columns, metric.Name)
	}
	table.Columns = append(table.Columns, "notes")
	return table
}

// sweepRow merges the runs of one configuration into their means.
func sweepRow(sweep *scores.Sweep, runs []scores.Run, middle ...render.Cell) []render.Cell {
	row := []render.Cell{render.Text(runs[0].Benchmark), render.Text(runs[0].Label)}
	for _, name := range sweep.Params {
		row = append(row, render.Text(runs[0].Params[name]))
	}
	row = append(row, middle...)
	for _, metric := range sweep.Metrics {
		row = append(row, metricCell(metric, runs))
	}
	var notes []string
	for _, run := range runs {
		notes = append(notes, run.Failure)
		for _, name := range run.Scaled {
			notes = append(notes, name+" is scaled")
		}
		for _, name := range run.UpperBounds {
			notes = append(notes, name+" is an upper bound")
		}
	}
	notes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(notes))), func(note string) bool { return note == "" })
	return append(row, render.Text(strings.Join(notes, "; ")))
}

// metricCell is a mean, "failed", n/a for what the machine lacks, or empty for
// what the runs did not ask for.
func metricCell(metric scores.Metric, runs []scores.Run) render.Cell {
	var values []float64
	var cell render.Cell
	for _, run := range runs {
		switch value, asked := run.Values[metric.Name]; {
		case !asked:
		case value != nil:
			values = append(values, *value)
		case run.Failure != "" && metric.Unavailable == "":
			cell = render.Text("failed")
		default:
			cell = render.NA()
		}
	}
	if len(values) > 0 {
		return render.Number(stats.Summarize(values).Mean, "")
	}
	return cell
}

func runRows(sweep *scores.Sweep) *render.Table {
	columns := []string{"counter_set", "block", "status"}
	if slices.ContainsFunc(sweep.Runs, func(run scores.Run) bool { return run.Layout > 0 }) {
		columns = append(columns, "layout")
	}
	table := sweepTable(sweep, columns...)
	for _, run := range sweep.Runs {
		status, block := "ok", render.Cell{}
		if run.Failure != "" {
			status = "failed"
		}
		if run.Block > 0 {
			block = render.Int(run.Block)
		}
		cells := []render.Cell{render.Text(run.CounterSet), block, render.Text(status), render.Int(run.Layout)}
		table.Add(sweepRow(sweep, []scores.Run{run}, cells[:len(columns)]...)...)
	}
	return table
}

func configRows(sweep *scores.Sweep) *render.Table {
	var order []sampleKey
	configs := map[sampleKey][]scores.Run{}
	for _, run := range sweep.Runs {
		key := sampleKey{benchmark: run.Benchmark, label: run.Label}
		if configs[key] == nil {
			order = append(order, key)
		}
		configs[key] = append(configs[key], run)
	}
	table := sweepTable(sweep, "passed", "failed")
	for _, key := range order {
		failed := 0
		for _, run := range configs[key] {
			failed += min(1, len(run.Failure))
		}
		table.Add(sweepRow(sweep, configs[key], render.Int(len(configs[key])-failed), render.Int(failed))...)
	}
	return table
}
