package view

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// TopBranches describes a recording's most frequent edges and loops.
func TopBranches(result *compare.TopBranchesResult) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		doc := render.Document{}
		taken := fmt.Sprintf("%s, from %s", words.Number(result.Total), cmp.Or(result.Source, "an unnamed sampler"))
		doc.Add(render.Facts{
			{Name: "event", Value: render.Text(result.Event)},
			{Name: "samples", Value: render.Int(result.Samples)},
			{Name: "taken branches", Value: render.Number(float64(result.Total), taken)},
			{Name: "mispredicted", Value: render.Optional(result.MispredictedRate, render.Percent)},
		}, edgeTable("Edges", result.Rows, result))
		doc.Add(moreRows(len(result.Rows), result.RowCount)...)
		doc.Add(unlessEmpty(edgeTable("Loops", result.Loops, result))...)
		csv := csvTable("name dso samples value share confidence mispredicted_rate from_line to_line")
		for _, r := range result.Rows {
			csv.Add(render.Text(r.Name), render.Text(r.DSO), render.Int(r.Samples), render.Int(r.Value), render.Percent(r.Share),
				render.Text(r.Confidence.String()), render.Optional(r.MispredictedRate, render.Percent),
				render.Text(r.From.Line), render.Text(r.To.Line))
		}
		for _, r := range slices.Concat(result.Rows, result.Loops) {
			doc.Add(render.Names{functionAt(r.From.Name), functionAt(r.To.Name)})
		}
		doc.Add(csv)
		return doc
	}}
}

func edgeTable(title string, rows []compare.BranchRow, result *compare.TopBranchesResult) *render.Table {
	columns := newColumns(rows)
	columns.table.Title = title
	columns.add("share", func(r compare.BranchRow) render.Cell { return render.Percent(r.Share) })
	columns.add("taken", func(r compare.BranchRow) render.Cell { return render.Int(r.Value) })
	if result.MispredictedRate != nil {
		columns.add("mispredicted", func(r compare.BranchRow) render.Cell { return render.Optional(r.MispredictedRate, render.Percent) })
	}
	columns.add("from", func(r compare.BranchRow) render.Cell { return render.Text(r.From.Name) })
	columns.add("to", func(r compare.BranchRow) render.Cell {
		if r.Confidence == profile.Inferred {
			return render.Text(r.To.Name + " [inferred]")
		}
		return render.Text(r.To.Name)
	})
	columns.addUnlessBlank("line", func(r compare.BranchRow) string {
		_, line := path.Split(r.From.Line)
		return line
	})
	return columns.table
}

// branchBlocks describes the decisions that two sides make differently.
func branchBlocks(result *compare.BranchResult, base, test string) (blocks []render.Block) {
	if result == nil {
		return nil
	}
	list := func(title string, rows []compare.Reversal) {
		table := &render.Table{Title: title, Columns: []string{"weight", "line", "function", base, test}}
		usual := func(u compare.Usual) render.Cell {
			return render.Text(fmt.Sprintf("%s (%s)", u.Outcome, words.Percent(u.Share)))
		}
		for _, r := range rows {
			if !strings.HasPrefix(r.Name, r.Function+"+") {
				r.Name = path.Base(r.Name)
			}
			table.Add(render.Percent(r.Weight), render.Text(r.Name), render.Text(r.Function), usual(r.Base), usual(r.Test))
			blocks = append(blocks, render.Names{r.Function, r.Base.Outcome, r.Test.Outcome})
		}
		blocks = append(blocks, unlessEmpty(table)...)
	}
	list("Hot branches that usually go another way", result.Flipped)
	mayBeDirect := map[bool][]compare.Reversal{}
	for _, r := range result.Retargeted {
		mayBeDirect[r.MayBeDirect] = append(mayBeDirect[r.MayBeDirect], r)
	}
	list("Indirect calls whose usual target changed", mayBeDirect[false])
	list("Calls with another callee: indirect, or else edited or renamed", mayBeDirect[true])
	if result.Compared > result.Untold && len(result.Flipped) == 0 {
		blocks = append(blocks, render.Paragraph(fmt.Sprintf("No flip among %s.",
			words.Count(result.Compared-result.Untold, "hot branch"))))
	}
	if result.Untold > 0 {
		blocks = append(blocks, render.Paragraph(fmt.Sprintf("%s cannot be compared: the two builds' code goes to different lines.",
			words.Count(result.Untold, "hot branch"))))
	}
	return blocks
}
