package view

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/report/render"
)

// reportRows is how many rows of each step a report lists outside HTML and JSON.
const reportRows = 15

// InvestigationSummary describes the conclusion, the scores, and where the report is.
func InvestigationSummary(result *investigate.Result, report string) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Owners: result.SideTitles(), Document: func() render.Document {
		return render.Document{Blocks: append(conclusionBlocks(result, result.Untold()), render.Paragraph("The evidence is in "+report))}
	}}
}

// Demo is InvestigationSummary after a look at the main diff and cross-check,
// so that the conclusion is the last thing on the screen.
func Demo(result *investigate.Result, report string) render.Report {
	summary := InvestigationSummary(result, report)
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Owners: result.SideTitles(), Document: func() render.Document {
		var doc render.Document
		if d := result.MainDiff(); d != nil {
			short := shortDiff(d.ByFunction, 6)
			doc.Add(render.Section{Title: diffTitle(*d), Blocks: []render.Block{diffFacts(short), diffTable(short)}})
		}
		if len(result.Crosschecks) > 0 {
			c := result.Crosschecks[0]
			verdict := render.Paragraph(fmt.Sprintf("%s: %s", c.Verdict, c.Summary))
			doc.Add(render.Section{Title: crosscheckTitle(c), Blocks: []render.Block{verdict}})
		}
		doc.Add(render.Section{Title: "Conclusion", Blocks: summary.Document().Blocks})
		return doc
	}}
}

// shortDiff lists fewer rows. HTML still has them all, from the pictures.
func shortDiff(diff *compare.DiffResult, rows int) *compare.DiffResult {
	short := *diff
	short.Rows = short.Rows[:min(len(short.Rows), rows)]
	return &short
}

func shortOverfit(fit compare.OverfitResult) *compare.OverfitResult {
	fit.Missed, fit.Overweighted = fit.Missed[:min(len(fit.Missed), reportRows)], fit.Overweighted[:min(len(fit.Overweighted), reportRows)]
	return &fit
}

func diffTitle(d investigate.Diff) string {
	return fmt.Sprintf("Hot functions on the %s workload: the %s build against the %s build", d.Workload, d.Test, d.Base)
}

func crosscheckTitle(c investigate.Crosscheck) string {
	return fmt.Sprintf("Cross-check of the %s build on the %s workload", c.Build, c.Workload)
}

// Investigation describes the conclusion and then every step.
func Investigation(result *investigate.Result) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Owners: result.SideTitles(), Document: func() render.Document {
		doc := render.Document{Title: "Investigation"}
		section := func(title string, report render.Report) {
			doc.Add(render.Section{Title: title, Blocks: report.Document().Blocks})
		}
		doc.Add(render.Section{Title: "Conclusion", Blocks: conclusionBlocks(result, result.NotRun)})
		doc.Add(render.Section{Title: "Rival explanations", Blocks: []render.Block{rivalsTable(result), rivalsNames(result)}})
		if b := result.Bisect; b != nil {
			blocks := Bisection(b.Result, "the "+b.GoodBuild+" build", "the "+b.BadBuild+" build")
			doc.Add(render.Section{Title: "Bisection", Blocks: blocks})
		}
		if result.Bench != nil {
			section("Scores and counters", Scores(result.Bench, RowPerComparison))
		}
		for _, d := range result.Diffs {
			section(diffTitle(d), Diff(shortDiff(d.ByFunction, reportRows)))
			if d.ByInline != nil {
				section(diffTitle(d)+", without inlining", Diff(shortDiff(d.ByInline, reportRows)))
			}
		}
		for i, fit := range []*compare.OverfitResult{result.Overfit, result.ProfileOverfit} {
			if fit != nil {
				section("Overfit, by the "+[]string{"recordings", "compiler profiles"}[i], Overfit(shortOverfit(*fit)))
			}
		}
		for _, s := range result.Sizes {
			section(fmt.Sprintf("Code size of %s: %s against %s", s.File, s.TestBuild, s.BaseBuild),
				Size(s.Result, s.BaseBuild, s.TestBuild))
		}
		for _, c := range result.Crosschecks {
			section(crosscheckTitle(c), Crosscheck(c.Result, reportRows))
		}
		if facts := setupFacts(result); len(facts) > 0 {
			doc.Add(render.Section{Title: "What was compared", Blocks: []render.Block{facts}})
		}
		return doc
	}, Page: func() render.Document { return investigationPage(result) }}
}

func conclusionBlocks(result *investigate.Result, notRun []investigate.NotRun) []render.Block {
	blocks := []render.Block{render.List(result.Findings.List()), concludedNames(result, result.Conclusion)}
	if result.NextCommand != "" {
		blocks = append(blocks, render.Code{result.NextCommand})
	}
	if headline := result.Headline(); len(headline) > 0 {
		blocks = append(blocks, buildsByWorkload(headline, result.Bench.Labels))
	}
	var skipped render.List
	for _, n := range notRun {
		if n.Subject != "" {
			n.Subject = " (" + n.Subject + ")"
		}
		skipped = append(skipped, fmt.Sprintf("%s%s: %s", n.Step, n.Subject, n.Reason))
	}
	return append(blocks, onlyIf(len(skipped) > 0, render.Heading("Not run"), skipped)...)
}

func rivalsTable(result *investigate.Result) *render.Table {
	table := &render.Table{Columns: []string{"build", "workload", "rival", "status", "evidence"}}
	for _, f := range result.Judgement {
		for _, check := range f.Checks {
			table.Add(render.Text(f.Build), render.Text(f.Benchmark), render.Text(string(check.Rival)),
				render.Text(string(check.Status)), render.Text(check.Evidence))
		}
	}
	return table
}

// buildsByWorkload has a row for each workload and a column for each build.
func buildsByWorkload(comparisons []scores.Comparison, builds []string) *render.Table {
	table := &render.Table{Title: "Builds by workload", Columns: []string{"workload", "metric"}, Main: true}
	for _, build := range builds {
		table.Columns = append(table.Columns, "build "+build)
	}
	rows := map[scores.Subject][]render.Cell{}
	for _, c := range comparisons {
		show := quantityFor(c.Unit, c.Base.Mean)
		if rows[c.Subject] == nil {
			rows[c.Subject] = append([]render.Cell{render.Text(c.Benchmark), render.Text(c.Metric), show.cell(c.Base.Mean)},
				slices.Repeat([]render.Cell{render.NA()}, len(builds)-1)...)
			table.Add(rows[c.Subject]...)
		}
		cell := show.cell(c.Test.Mean).In(verdictCell(&c).Tone)
		cell.Text += fmt.Sprintf(" (%s, %s)", changeCell(&c, show).Text, c.Verdict)
		rows[c.Subject][2+slices.Index(builds, c.Test.Label)] = cell
	}
	return table
}

func setupFacts(result *investigate.Result) (facts render.Facts) {
	for _, build := range result.Builds {
		if build.Binary != "" {
			facts = append(facts, render.Fact{Name: "build " + build.Name, Value: render.Text(build.Binary)})
		}
	}
	for _, workload := range result.Workloads {
		if workload.Command != "" {
			facts = append(facts, render.Fact{Name: "workload " + workload.Name, Value: render.Text(workload.Command)})
		}
	}
	return facts
}
