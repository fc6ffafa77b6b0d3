package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// scoresAnswer counts what got worse and better, and draws the changes with the worst first.
func scoresAnswer(result *scores.Result) []render.Block {
	const first = 10
	main := slices.DeleteFunc(slices.Clone(result.Comparisons), func(c scores.Comparison) bool { return c.Secondary })
	if len(main) == 0 {
		return nil
	}
	slices.SortStableFunc(main, worseFirst)
	plot := &render.Intervals{First: first, Axis: "against " + shortLabel(main[0].Base.Label, result.Labels) + ", with 95% intervals"}
	if result.Threshold != nil {
		plot.Band = *result.Threshold
	}
	for _, c := range main {
		label := render.Label{Text: cmp.Or(givenName(c.Benchmark), c.Metric)}
		e := render.Estimate{Label: label, Note: meansText(&c), Value: verdictCell(&c)}
		if len(result.Labels) > 2 || givenName(c.Benchmark) == "" {
			e.Label.Text += ", " + shortLabel(c.Test.Label, result.Labels)
		}
		if e.Value.Text, _, _ = strings.Cut(e.Value.Text, " ("); c.Ratio != nil {
			e.Value = render.Number(*c.Ratio-1, render.Change(*c.Ratio-1).Text+" "+e.Value.Text).In(e.Value.Tone)
		}
		if c.RatioCI != nil {
			e.Interval, e.Range = &[2]float64{c.RatioCI[0] - 1, c.RatioCI[1] - 1}, changeInterval(c.RatioCI).Text
		}
		plot.Rows = append(plot.Rows, e)
	}
	return []render.Block{scoresVerdict(main, result.Labels), render.Figure{Plot: plot}}
}

// worseFirst puts what got worse before what got better, and the larger changes first.
func worseFirst(a, b scores.Comparison) int {
	rank := map[scores.Verdict]int{scores.Worsened: -2, scores.Improved: -1}
	size := func(c scores.Comparison) float64 { return math.Abs(math.Log(math.Abs(*cmp.Or(c.Ratio, new(1.0))))) }
	return cmp.Or(rank[a.Verdict]-rank[b.Verdict], cmp.Compare(size(b), size(a)))
}

func scoresVerdict(sorted []scores.Comparison, labels []string) render.Verdict {
	counts := map[scores.Verdict]int{}
	var order []scores.Verdict
	for _, c := range sorted {
		if counts[c.Verdict]++; counts[c.Verdict] == 1 {
			order = append(order, c.Verdict)
		}
	}
	verdict := render.Verdict{Text: capital(string(order[0])) + ".", Tone: verdictCell(&sorted[0]).Tone}
	if c := sorted[0]; verdict.Tone != render.Plain {
		verdict.Text = fmt.Sprintf("%s is %s than %s.", shortLabel(c.Test.Label, labels), c.Verdict, shortLabel(c.Base.Label, labels))
	}
	if len(sorted) > 1 {
		var parts []string
		for _, v := range order {
			parts = append(parts, fmt.Sprintf("%s %s", words.Number(counts[v]), v))
		}
		verdict.Text = fmt.Sprintf("Of %s: %s.", words.Count(len(sorted), "comparison"), strings.Join(parts, ", "))
	}
	return verdict
}

func meansText(c *scores.Comparison) string {
	show := quantityFor(c.Unit, c.Base.Mean)
	return fmt.Sprintf("%s: %s → %s", c.Metric, show.cell(c.Base.Mean).Text, show.cell(c.Test.Mean).Text)
}

// scoresEvidence is what lies behind the answer.
func scoresEvidence(result *scores.Result, moreNotes ...string) []render.Block {
	blocks := runsFigure(result)
	if len(result.Samples) > 0 {
		blocks = append(blocks, changeFirst(*scoreTable(result)))
	}
	notes := append(scoreNotes(result), moreNotes...)
	return slices.Concat(blocks, unlessEmpty(geoMeanTable(result.GeoMeans)), onlyIf(len(notes) > 0, render.Heading("Notes"), notes))
}

// changeFirst rearranges scoreTable for a page, on which the last columns may be out of view.
func changeFirst(table render.Table) *render.Table {
	table.Title = cmp.Or(table.Title, "Every metric")
	mean, change := slices.Index(table.Columns, "mean"), slices.Index(table.Columns, "change")
	// What the machine cannot count names no side, and goes last.
	table.Rows = slices.SortedStableFunc(slices.Values(table.Rows), func(a, b []render.Cell) int {
		return min(len(b[mean-1].Text), 1) - min(len(a[mean-1].Text), 1)
	})
	if change >= 0 {
		table.Columns = changeBefore(table.Columns, mean, change)
		for i, row := range table.Rows {
			table.Rows[i] = changeBefore(row, mean, change)
		}
	}
	return &table
}

// changeBefore is a copy of a row in which the change, its interval and the last column, the verdict, precede the mean.
func changeBefore[T any](row []T, mean, change int) []T {
	last := len(row) - 1
	return slices.Concat(row[:mean], row[change:change+2], row[last:], row[mean:change], row[change+2:last])
}

func scoresPage(result *scores.Result, moreNotes ...string) []render.Block {
	findings := scoreFindings(result)
	return slices.Concat(scoresAnswer(result), onlyIf(len(findings) > 0, findings), scoresEvidence(result, moreNotes...))
}
