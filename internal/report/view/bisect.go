package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// What the two builds are called where they have no names.
const goodEnd, badEnd = "the good profile's build", "the bad profile's build"

// Bisect describes a bisection on its own.
func Bisect(r *bisect.Result) render.Report {
	title := "Bisection from " + r.Good + " (good) to " + r.Bad + " (bad)"
	return render.Report{Result: r, Diagnostics: r.Diagnostics, Document: func() render.Document {
		return render.Document{Title: title, Blocks: Bisection(r, goodEnd, badEnd)}
	}, Page: func() render.Document { return bisectPage(r, title) }}
}

func bisectionText(r *bisect.Result, good, bad string) string {
	gap, findings := r.Conclusion(good, bad, "")
	return strings.TrimSpace(gap + " " + strings.Join(findings, " "))
}

// Bisection is the conclusion, the culprits, the repair and the trials. It calls the builds good and bad.
func Bisection(r *bisect.Result, good, bad string) []render.Block {
	blocks := []render.Block{render.Paragraph(bisectionText(r, good, bad)), render.Names(r.CulpritNames())}
	blocks = slices.Concat(blocks, unlessEmpty(culpritTable(r, "of good profile", "of bad profile")),
		unlessEmpty(repairTable(r, "against good", "against bad")))
	if r.Repaired != nil {
		blocks = append(blocks, render.Paragraph("To make it again, from these profiles or later ones:"), render.Code{r.Repaired.Command})
	}
	return append(blocks, unlessEmpty(trialTable(r))...)
}

func wholePercent(share float64) render.Cell {
	return render.Number(share, fmt.Sprintf("%.0f%%", 100*share))
}

func ratioCell(ratio float64) render.Cell { return render.Change(ratio - 1) }

func culpritTable(r *bisect.Result, ofGood, ofBad string) *render.Table {
	table := &render.Table{Title: "Culprits", Columns: []string{ofGood, ofBad, "function"}}
	if r.Gap != nil {
		table.Columns = slices.Concat([]string{"of the gap", "time", "95% interval"}, table.Columns)
	}
	for _, c := range r.Culprits {
		for i, name := range c.Functions {
			figures := []render.Cell{render.Optional(c.Share, wholePercent), render.Optional(c.Ratio, ratioCell), changeInterval(c.RatioCI)}
			name = symname.Demangle(name)
			if i > 0 {
				figures, name = make([]render.Cell, len(figures)), "with "+name
			}
			heat := c.Heats[i]
			table.Add(append(figures[:len(table.Columns)-3], recordShare(heat.Good), recordShare(heat.Bad), render.Text(name))...)
		}
	}
	return table
}

func recordShare(share *float64) render.Cell {
	if share == nil {
		return render.Number(0, "absent")
	}
	return render.Percent(*share)
}

func repairTable(r *bisect.Result, againstGood, againstBad string) *render.Table {
	table := &render.Table{
		Title: "Repair", Columns: []string{"profile", "workload", againstGood, "95% interval", againstBad, "95% interval"},
	}
	add := func(name string, checks []bisect.Check) {
		for i, c := range checks {
			table.Add(render.Cell{Text: name, Ditto: i > 0}, render.Text(c.Workload),
				ratioCell(c.Ratio), changeInterval(&c.RatioCI), ratioCell(c.ToBad), changeInterval(&c.ToBadCI))
		}
	}
	if len(r.Candidates) > 1 || r.Repaired == nil {
		for _, candidate := range r.Candidates {
			add(repairName(candidate), candidate.Checks)
		}
	}
	if r.Repaired != nil {
		add(repairName(*r.Repaired)+", in fresh runs", r.Repaired.Checks)
	}
	return table
}

func repairName(repair bisect.Repair) string {
	if repair.Blend != nil {
		return fmt.Sprintf("%.0f:%.0f blend", 100-100**repair.Blend, 100**repair.Blend)
	}
	return "splice of " + words.Count(len(repair.Functions), "record")
}

func trialTable(r *bisect.Result) *render.Table {
	table := &render.Table{
		Title:   words.Count(r.Trials, "trial") + ", of " + words.Count(r.Builds, "profile"),
		Columns: []string{"trial", "for", "outcome", "against good", "95% interval", "gap closed", "taken from the good profile"},
	}
	if r.Gap == nil {
		table.Columns = slices.Delete(table.Columns, 3, 6)
	}
	for i, trial := range r.History {
		row := []render.Cell{render.Int(i + 1), render.Text(string(trial.Purpose)), render.Text(string(trial.Outcome))}
		if r.Gap != nil {
			row = append(row, render.Optional(trial.Ratio, ratioCell),
				changeInterval(trial.RatioCI), render.Optional(trial.Share, wholePercent))
		}
		if trial.Purpose == bisect.ForEnd {
			trial.Label = "(" + trial.Label + ")"
		}
		table.Add(append(row, render.Name(symname.Abridge(trial.Label), trial.Label))...)
	}
	return table
}
