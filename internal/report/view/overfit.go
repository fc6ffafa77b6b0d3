package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Overfit describes how well benchmarks stand for the field.
func Overfit(result *compare.OverfitResult) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		return render.Document{Blocks: append(overfitBlocks(result, overfitPlace{}), overfitCSV(result))}
	}, Page: func() render.Document {
		tone := map[compare.Fit]render.Tone{compare.FitRepresentative: render.Good, compare.FitOverfit: render.Bad}[result.Verdict]
		verdict := render.Verdict{Text: fitVerdicts[result.Verdict], Tone: tone}
		return render.Document{Blocks: append([]render.Block{verdict}, overfitBlocks(result, overfitPlace{})...)}
	}}
}

var fitVerdicts = map[compare.Fit]string{
	compare.FitRepresentative: "The benchmark stands for the field.", compare.FitDrifted: "The benchmark has drifted from the field.",
	compare.FitOverfit: "The benchmark is overfit.", compare.FitInconclusive: "The benchmark cannot be judged.",
}

// An overfitPlace says where the functions' places show the shares: in a scope of their own, or as heat.
type overfitPlace struct {
	scope string
	heat  bool
}

func overfitBlocks(result *compare.OverfitResult, place overfitPlace) []render.Block {
	doc, p := render.Document{}, pair{sides: [2]string{"field", "benchmark"}, scope: place.scope}
	doc.Add(render.Facts{
		{Name: "field", Value: render.Text(sideText(result.Field))},
		{Name: "benchmark", Value: render.Text(sideText(result.Benchmark))},
		{Name: "distance", Value: render.Text(estimateText(result.Spacing, result.By))},
		{Name: "field coverage", Value: render.Optional(result.FieldCoverage, render.Percent)},
		{Name: "verdict", Value: render.Text(string(result.Verdict))},
	}, render.Paragraph(result.Reason+" "+strings.Join(result.Meaning, " ")))
	if len(result.Ranking) > 1 {
		doc.Add(rankingTable(result))
	}
	if result.Mixture != nil {
		doc.Add(render.Paragraph(mixtureText(result.Mixture)))
	}
	// Only the table of every row adds to the places. The others lead there.
	list := func(title string, rows []compare.FitRow, by compare.Grouping) {
		table := p.fitTable(title, rows, by)
		if table.About.Topic = ""; by != result.By {
			table.About = nil
		}
		doc.Add(unlessEmpty(table)...)
	}
	list("Hot in the field, cold in the benchmark", result.Missed, result.By)
	list("Paths that the benchmark does not take", result.MissedLines, compare.ByLine)
	list("Overweighted by the benchmark", result.Overweighted, result.By)
	list("Not judged: no part of the program", result.LeftOut, compare.ByDSO)
	if result.Pictures != nil {
		every, figures := p.fitTable("", everyFit(result.Pictures.Rows), result.By), p.figures(result.Pictures, result.By)
		if place.heat {
			every.About.Topic, every.About.Title = render.HeatTopic, "Own share of the profile"
			every.About.DetailTitle, every.About.Unquoted = "Hot lines in the compiler profiles", ""
		}
		doc.Add(render.OnlyHTML(append(figures, every)...))
	}
	doc.Add(branchBlocks(result.Branches, "field", "benchmark")...)
	for _, row := range slices.Concat(result.Missed, result.MissedLines, result.Overweighted) {
		doc.Add(labelNames(row.Label))
	}
	doc.Add(unlessEmpty(blendTable(result.Blends))...)
	return doc.Blocks
}

func rankingTable(result *compare.OverfitResult) *render.Table {
	table := &render.Table{Title: "Benchmarks, closest first", Columns: []string{"distance", "field coverage", "verdict", "benchmark"}}
	for _, fit := range result.Ranking {
		table.Add(distanceCell(fit.Spacing), render.Optional(fit.FieldCoverage, render.Percent),
			render.Text(string(fit.Verdict)), render.Text(fit.Benchmark.Name))
	}
	return table
}

func mixtureText(mixture *compare.Mixture) string {
	var parts []string
	for _, part := range mixture.Weights {
		if part.Weight >= 0.005 {
			parts = append(parts, fmt.Sprintf("%.0f%% %s", 100*part.Weight, part.Name))
		}
	}
	return fmt.Sprintf("The mixture closest to the field is %s: distance %.3f, field coverage %s.",
		words.List(parts, len(parts)), mixture.Distance, words.Percent(mixture.FieldCoverage))
}

func (p pair) fitTable(title string, rows []compare.FitRow, by compare.Grouping) *render.Table {
	table := &render.Table{Title: title, Columns: []string{"field", "benchmark", "change", groupingNoun(by)}}
	labels := make([]compare.Label, len(rows))
	for i, row := range rows {
		change := render.NA()
		if row.FieldShare != nil && row.BenchmarkShare != nil {
			change = render.Change(*row.BenchmarkShare - *row.FieldShare)
		}
		table.Add(render.Optional(row.FieldShare, render.Percent), render.Optional(row.BenchmarkShare, render.Percent), change,
			labelCell(row.Label, by))
		labels[i], table.Details = row.Label, append(table.Details, labelDetail(row.Label, ""))
	}
	p.about(table, labels, by)
	return table
}

func everyFit(rows []compare.DiffRow) []compare.FitRow {
	fits := make([]compare.FitRow, len(rows))
	for i, row := range rows {
		fits[i] = compare.FitRow{Label: row.Label, FieldShare: row.BaseShare, BenchmarkShare: row.TestShare}
	}
	return fits
}

func blendTable(blends []compare.Blend) *render.Table {
	table := &render.Table{
		Title: "Weights for proflens merge", Columns: []string{"field", "benchmark", "field covered", "benchmark covered", "advice"},
	}
	if !slices.ContainsFunc(blends, func(b compare.Blend) bool { return b.Suggested }) {
		return table
	}
	for _, blend := range blends {
		advice := ""
		if blend.Suggested {
			advice = "suggested"
		}
		table.Add(render.Float(100*blend.FieldWeight, 0), render.Float(100-100*blend.FieldWeight, 0),
			render.Percent(blend.FieldCoverage), render.Percent(blend.BenchmarkCoverage), render.Text(advice))
	}
	return table
}

func overfitCSV(result *compare.OverfitResult) *render.Table {
	table := csvTable("name dso source field_share benchmark_share finding")
	add := func(rows []compare.FitRow, finding string) {
		for _, r := range rows {
			table.Add(render.Text(r.Name), render.Text(r.DSO), render.Text(r.Source),
				render.Optional(r.FieldShare, render.Percent), render.Optional(r.BenchmarkShare, render.Percent), render.Text(finding))
		}
	}
	add(result.Missed, "missed")
	add(result.MissedLines, "missed line")
	add(result.Overweighted, "overweighted")
	return table
}
