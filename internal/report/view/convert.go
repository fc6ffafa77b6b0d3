package view

import (
	"fmt"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/lbr"
)

// Convert describes a converted profile, and what became of what was recorded.
func Convert(result *convert.Result) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		facts := render.Facts{{Name: "format", Value: render.Text(string(result.To))}}
		if result.GCOVVersion != 0 {
			facts = append(facts, render.Fact{Name: "gcov version", Value: render.Int(result.GCOVVersion)})
		}
		if result.Binary != "" {
			facts = append(facts, render.Fact{Name: "binary", Value: render.Text(result.Binary)})
		}
		if result.BuildID != "" {
			facts = append(facts, render.Fact{Name: "build ID", Value: render.Text(result.BuildID)})
		}
		facts = append(facts,
			render.Fact{Name: "made from", Value: render.Text(result.MadeFrom)},
			render.Fact{Name: "functions", Value: render.Optional(result.Functions, render.Int)})
		if result.Contexts != nil {
			facts = append(facts, render.Fact{Name: "contexts", Value: render.Int(*result.Contexts)})
		}
		facts = append(facts,
			render.Fact{Name: "samples used", Value: render.Percent(result.UsedShare)},
			render.Fact{Name: "density", Value: render.Optional(result.Density, func(density float64) render.Cell {
				advice := "enough"
				if *result.RecordLonger > 1 {
					advice = fmt.Sprintf("record %g times as long", *result.RecordLonger)
				}
				return render.Number(density, fmt.Sprintf("%.1f (%s)", density, advice))
			})})
		table := &render.Table{Columns: []string{"of", "count", "share", "fate"}}
		addAccount(table, "samples", result.Samples)
		addAccount(table, "branches", result.Branches)
		addAccount(table, "ranges", result.Ranges)
		if len(table.Rows) == 0 {
			return render.Document{Blocks: []render.Block{facts}}
		}
		return render.Document{Blocks: []render.Block{facts, table}}
	}}
}

// fewBinaries are listed however light they are. JSON lists all.
const fewBinaries = 4

func addAccount(table *render.Table, noun string, account lbr.Account) {
	if account.Total == 0 {
		return
	}
	add := func(count int64, use string) {
		table.Add(render.Text(noun), render.Int(count), render.Percent(float64(count)/float64(account.Total)), render.Text(use))
	}
	add(account.Used, "used")
	var rest int64
	listed := counting.Heavy(account.Elsewhere, account.Total, fewBinaries)
	for i, part := range account.Elsewhere {
		if i < listed {
			add(part.Count, "in "+part.Name)
		} else {
			rest += part.Count
		}
	}
	if rest > 0 {
		add(rest, "in "+words.Count(len(account.Elsewhere)-listed, "other binary"))
	}
	for _, part := range account.Dropped {
		add(part.Count, "dropped: "+part.Name)
	}
}
