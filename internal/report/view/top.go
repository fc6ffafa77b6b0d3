package view

import (
	"fmt"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// Top describes where a profile's weight lies.
func Top(result *compare.TopResult) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		doc := render.Document{Blocks: []render.Block{topFacts(result), topNames(result.Rows)}}
		doc.Add(topTable(result), topCSV(result))
		doc.Add(cutRows(result.Pictures, len(result.Rows), result.RowCount)...)
		return doc
	}, Page: func() render.Document { return topPage(result) }}
}

func topFacts(result *compare.TopResult) render.Facts {
	facts := render.Facts{
		{Name: "event", Value: render.Text(result.Event)},
		{Name: "samples", Value: render.Optional(result.Samples, render.Int)},
		{Name: "total", Value: amount(float64(result.Total), result.Unit)},
	}
	if result.OmittedShare > 0 {
		facts = append(facts, render.Fact{Name: "left out of the listing", Value: render.Percent(result.OmittedShare)})
	}
	return append(facts, stacksFact(result.CompleteStacks)...)
}

func stacksFact(complete *float64) render.Facts {
	return knownFact("complete stacks", complete, render.Percent)
}

func topNames(rows []compare.TopRow) (names render.Names) {
	for _, r := range rows {
		names = append(append(names, labelNames(compare.Label{Name: r.Name, Aliases: r.Aliases})...), r.Function)
	}
	return names
}

func topTable(result *compare.TopResult) *render.Table {
	columns := allColumns(result.Rows, result.Pictures)
	columns.add("share", func(r compare.TopRow) render.Cell { return render.Percent(r.Share) })
	if len(result.Rows) > 0 && result.Rows[0].CumulativeShare != nil {
		columns.add("cumulative", func(r compare.TopRow) render.Cell { return render.Optional(r.CumulativeShare, render.Percent) })
	}
	if result.Samples != nil {
		columns.add("samples", func(r compare.TopRow) render.Cell { return render.Optional(r.Samples, render.Int) })
	} else {
		columns.add("weight", func(r compare.TopRow) render.Cell { return render.Int(r.Value) })
	}
	if result.By != compare.ByDSO {
		columns.addUnlessBlank("dso", func(r compare.TopRow) string { return r.DSO })
	}
	repeated := map[[2]string]int{}
	for _, r := range columns.rows {
		repeated[[2]string{r.Name, r.DSO}]++
	}
	columns.add(groupingNoun(result.By), func(r compare.TopRow) render.Cell {
		if repeated[[2]string{r.Name, r.DSO}] < 2 {
			r.Source = ""
		}
		label := qualified(r.Name, r.Source, r.Aliases)
		if r.Confidence == profile.Inferred {
			label += " [inferred]"
		}
		return render.Text(label)
	})
	columns.addUnlessBlank("function", func(r compare.TopRow) string { return r.Function })
	return columns.table
}

func topCSV(result *compare.TopResult) *render.Table {
	table := csvTable("name dso samples value share cumulative_share aliases confidence source function")
	for _, r := range result.Rows {
		table.Add(render.Text(r.Name), render.Text(r.DSO), render.Optional(r.Samples, render.Int), render.Int(r.Value),
			render.Percent(r.Share), render.Optional(r.CumulativeShare, render.Percent), render.Text(strings.Join(r.Aliases, ";")),
			render.Text(r.Confidence.String()), render.Text(r.Source), render.Text(r.Function))
	}
	return table
}

func groupingNoun(by compare.Grouping) string {
	if by == compare.ByInline {
		return "source function"
	}
	return string(by)
}

// mostAliases is how many other names a cell lists.
const mostAliases = 2

// qualified is a name with what tells it apart, and its other names.
func qualified(name, source string, aliases []string) string {
	own := name
	if source != "" {
		name += fmt.Sprintf(" (%s)", source)
	}
	if aliases = otherNames(own, aliases); len(aliases) > 0 {
		name += fmt.Sprintf(" (also %s)", words.List(aliases, mostAliases))
	}
	return name
}
