package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Scores describes a comparison of scores. rows is the shape of its CSV.
func Scores(result *scores.Result, rows Rows) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics,
		Document: func() render.Document { return render.Document{Blocks: scoresBlocks(result, rows)} },
		Page:     func() render.Document { return render.Document{Blocks: scoresPage(result)} },
	}
}

func scoresBlocks(result *scores.Result, rows Rows, moreNotes ...string) []render.Block {
	findings, notes := scoreFindings(result), append(scoreNotes(result), moreNotes...)
	return slices.Concat([]render.Block{scoreRows(result, rows)}, unlessEmpty(scoreTable(result)),
		unlessEmpty(geoMeanTable(result.GeoMeans)), onlyIf(len(findings) > 0, findings),
		onlyIf(len(notes) > 0, render.Heading("Notes"), notes))
}

type sampleKey struct{ benchmark, metric, label string }

// comparisonOf finds the comparison in which a sample is the test, or nil.
func comparisonOf(result *scores.Result) func(scores.Sample) *scores.Comparison {
	index := map[sampleKey]*scores.Comparison{}
	for i, c := range result.Comparisons {
		index[sampleKey{c.Benchmark, c.Metric, c.Test.Label}] = &result.Comparisons[i]
	}
	return func(s scores.Sample) *scores.Comparison { return index[sampleKey{s.Benchmark, s.Metric, s.Label}] }
}

// scoreTable has a row for each side of each metric.
func scoreTable(result *scores.Result) *render.Table {
	table := &render.Table{Columns: []string{"benchmark", "metric", "side", "mean", "95% interval", "SD", "n"}}
	if len(result.Comparisons) > 0 {
		table.Columns = append(table.Columns, "change", "95% interval", "p", "corrected", "verdict")
		table.Spare = []string{"95% interval", "SD", "n", "corrected", "p", "95% interval"}
	}
	find := comparisonOf(result)
	var previous scores.Subject
	var show quantity
	for _, s := range result.Samples {
		row := make([]render.Cell, len(table.Columns))
		if s.Subject != previous {
			show = quantityFor(s.Unit, s.Mean)
		} else if s.Unavailable != "" && s.N == 0 {
			continue
		}
		repeated := s.Subject == previous
		row[0], row[1] = render.Cell{Text: s.Benchmark, Ditto: repeated}, render.Cell{Text: s.Metric, Ditto: repeated}
		previous = s.Subject
		row[2], row[3] = render.Text(shortLabel(s.Label, result.Labels)), show.cell(s.Mean)
		if s.Unavailable != "" && s.N == 0 {
			row[2] = render.Cell{}
			table.Add(row...)
			continue
		}
		row[4], row[5], row[6] = show.interval(s.CI), show.cell(s.SD), render.Int(s.N)
		if s.UpperBound {
			row[3].Text, row[4], row[5] = "≤ "+row[3].Text, render.NA(), render.NA()
		} else if s.Scaled {
			row[3].Text += " (scaled)"
		}
		if c := find(s); c != nil {
			copy(row[7:], []render.Cell{changeCell(c, show), changeInterval(c.RatioCI), pCell(c.P), pCell(c.PAdjusted), verdictCell(c)})
		}
		table.Add(row...)
	}
	if !slices.ContainsFunc(result.Samples, func(s scores.Sample) bool { return s.Benchmark != previous.Benchmark }) {
		table.Title, table.Columns = givenName(previous.Benchmark), table.Columns[1:]
		for i, row := range table.Rows {
			table.Rows[i] = row[1:]
		}
	}
	return table
}

// shortLabel keeps long command lines from widening every row. The notes spell them out.
func shortLabel(label string, labels []string) string {
	const most = 28
	if runes := []rune(label); len(runes) > most {
		return fmt.Sprintf("[%d] %s…", slices.Index(labels, label)+1, string(runes[:most-8]))
	}
	return label
}

func geoMeanTable(means []scores.GeoMean) *render.Table {
	table := &render.Table{
		Title:   "Geometric mean over the benchmarks that both sides have",
		Columns: []string{"metric", "side", "benchmarks", "change", "direction"},
	}
	for _, mean := range means {
		if mean.Benchmarks < 2 {
			continue
		}
		count := render.Int(mean.Benchmarks)
		if mean.LeftOut > 0 {
			count.Text += fmt.Sprintf(" (and %d without a ratio)", mean.LeftOut)
		}
		direction := map[int]string{-1: "towards worse", 1: "towards better"}[cmp.Compare(mean.Speedup, 0)]
		table.Add(render.Text(mean.Metric), render.Text(mean.Label), count, render.Change(mean.Ratio-1), render.Text(direction))
	}
	return table
}

// scoreFindings puts the main comparisons into sentences, if they are few, and
// always those that fail.
func scoreFindings(result *scores.Result) render.List {
	var all, regressions, spreads render.List
	for _, c := range result.Comparisons {
		if !c.Secondary {
			all, spreads = append(all, finding(&c)), append(spreads, spreadFindings(&c)...)
		}
		if c.Regression {
			regressions = append(regressions, fmt.Sprintf("Regression beyond %s: %s", words.Percent(*result.Threshold), finding(&c)))
		}
	}
	if len(regressions) > 0 || len(all) > 6 {
		all = regressions
	}
	if len(result.Unchecked) > 0 {
		all = append(all, "The gate does not pass: "+words.List(result.Unchecked, 10)+".")
	}
	return append(all, spreads...)
}

// spreadFindings says what one mean hides: how the change varies with the machine's load and with the link.
func spreadFindings(c *scores.Comparison) (list render.List) {
	change := func(ratio float64) string { return render.Change(ratio - 1).Text }
	subject := subjectText(c.Subject) + ": the change of " + c.Test.Label
	if load := c.ByLoad; load != nil {
		list = append(list,
			fmt.Sprintf("%s depends on the machine's state: %s %s when it was quiet, and %s %s when it was busy and ran %s slower.",
				subject, change(load.Quiet), changeInterval(&load.QuietCI).Text, change(load.Busy), changeInterval(&load.BusyCI).Text,
				words.Percent(load.Slowdown-1)))
	}
	if layouts := c.Layouts; layouts != nil && layouts.Count > 1 {
		share := "Each ran in one block only, so how much of that is noise is unknown"
		if layouts.SD != nil {
			share = "With the noise taken out, the link alone moves it with an SD of " + words.Percent(*layouts.SD)
		}
		list = append(list, fmt.Sprintf("%s runs from %s to %s over %d layouts, which the interval allows for. %s.",
			subject, change(layouts.Range[0]), change(layouts.Range[1]), layouts.Count, share))
	}
	return list
}

func finding(c *scores.Comparison) string {
	sentence := subjectText(c.Subject) + ": "
	switch c.Verdict {
	case scores.Improved, scores.Worsened:
		sentence += fmt.Sprintf("%s is %s than %s, with a change of %s", c.Test.Label, c.Verdict,
			c.Base.Label, changeCell(c, quantityFor(c.Unit, c.Base.Mean)).Text)
	case scores.NoDifference:
		if c.Caveat != "" {
			return sentence + fmt.Sprintf("the change of %s from %s to %s is unconfirmed (%s).",
				render.Change(*c.Ratio-1).Text, c.Base.Label, c.Test.Label, c.Caveat)
		}
		sentence += fmt.Sprintf("no difference found between %s and %s", c.Base.Label, c.Test.Label)
		if c.Detectable != nil {
			sentence += "; the smallest change that this many runs could have shown is about " + words.Percent(*c.Detectable)
		}
	default:
		sentence += fmt.Sprintf("%s against %s: %s", c.Test.Label, c.Base.Label, c.Verdict)
	}
	return sentence + "."
}

// givenName is empty for the name that stands in where commands are compared.
func givenName(benchmark string) string {
	if benchmark == "command" {
		return ""
	}
	return benchmark
}

func subjectText(s scores.Subject) string {
	return strings.TrimPrefix(givenName(s.Benchmark)+", "+s.Metric, ", ")
}
