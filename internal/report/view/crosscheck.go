package view

import (
	"fmt"
	"strings"

	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// Crosscheck describes a diagnosis. Its table has at most limit findings, or all
// for 0, and the evidence is shown for the largest finding of each cause. In
// HTML every finding opens to its own.
func Crosscheck(result *crosscheck.Result, limit int) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		verdict := render.Text(string(result.Verdict))
		switch result.Verdict {
		case crosscheck.Agree:
			verdict = verdict.In(render.Good)
		case crosscheck.Disagree:
			verdict = verdict.In(render.Bad)
		}
		doc := render.Document{Blocks: []render.Block{render.Facts{{Name: "verdict", Value: verdict}}, render.Paragraph(result.Summary)}}
		shown := result.Findings
		if limit > 0 {
			shown = shown[:min(limit, len(shown))]
		}
		if len(shown) > 0 {
			doc.Add(findingsTable(result.Findings, len(shown)), render.NotHTML(moreRows(len(shown), len(result.Findings))...))
		}
		explained := map[string]bool{}
		for _, f := range shown {
			doc.Add(render.Names{f.Claimed, f.Actual})
			if !explained[f.Cause] {
				explained[f.Cause] = true
				doc.Add(diagnosis(f)...)
			}
		}
		doc.Add(checksTable(result.Checks), findingsCSV(result.Findings))
		return doc
	}}
}

func findingsTable(findings []crosscheck.Finding, listed int) *render.Table {
	table := &render.Table{Title: "Findings", Brief: listed, Columns: []string{"samples", "tool", "dso", "claimed", "actual", "cause"}}
	for _, f := range findings {
		claimed, cause := render.Text(f.Claimed), f.Cause
		if f.Disagreement {
			claimed = claimed.In(render.Bad)
		} else {
			cause += " (no disagreement)"
		}
		table.Add(render.Int(f.Samples), render.Text(f.Tool), render.Text(f.DSO), claimed, render.Text(f.Actual), render.Text(cause))
		table.Details = append(table.Details, evidence(f))
	}
	return table
}

func evidence(f crosscheck.Finding) render.Detail {
	var statements render.List
	var commands render.Code
	for line := range strings.SplitSeq(f.Evidence, "\n") {
		if command, found := strings.CutPrefix(line, "$ "); found {
			commands = append(commands, command)
		} else {
			statements = append(statements, line)
		}
	}
	claim := fmt.Sprintf("For %s, %s gives %s, and proflens %s.", words.Count(f.Samples, "sample"), f.Tool, f.Claimed, f.Actual)
	if f.Tool == "proflens" {
		claim = fmt.Sprintf("This concerns %s (%s).", f.Claimed, words.Count(f.Samples, "sample"))
	}
	return render.Detail{Notes: append(render.List{claim}, append(statements, "Cure: "+f.Cure)...), Code: commands}
}

func diagnosis(f crosscheck.Finding) []render.Block {
	detail := evidence(f)
	return append([]render.Block{render.Heading("Cause: " + f.Cause), detail.Notes}, onlyIf(len(detail.Code) > 0, detail.Code)...)
}

func checksTable(checks []crosscheck.Check) *render.Table {
	table := &render.Table{Title: "Checks", Columns: []string{"tool", "subject", "result"}}
	for _, c := range checks {
		outcome := "not checked: " + c.Note
		if c.Compared != nil {
			outcome = fmt.Sprintf("%s of %s %s agree", words.Number(*c.Compared-*c.Differing), words.Number(*c.Compared), c.Unit)
			if c.Note != "" {
				outcome += "; " + c.Note
			}
		}
		table.Add(render.Text(c.Tool), render.Text(c.Subject), render.Text(outcome))
	}
	return table
}

func findingsCSV(findings []crosscheck.Finding) *render.Table {
	table := csvTable("tool kind disagreement dso claimed actual samples cause cure evidence")
	for _, f := range findings {
		table.Add(render.Text(f.Tool), render.Text(string(f.Kind)), render.Text(fmt.Sprint(f.Disagreement)), render.Text(f.DSO),
			render.Text(f.Claimed), render.Text(f.Actual), render.Int(f.Samples), render.Text(f.Cause),
			render.Text(f.Cure), render.Text(f.Evidence))
	}
	return table
}
