package view

import (
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
)

// topPage describes a profile for HTML.
func topPage(result *compare.TopResult) render.Document {
	const hottest = 5
	table, rows := topTable(result), result.Rows
	if result.Pictures != nil {
		rows = result.Pictures.Rows
	}
	about := &render.About{
		Column: slices.Index(table.Columns, groupingNoun(result.By)), Topic: render.TimeTopic, Bars: []int{0}, Unquoted: unquoted,
	}
	about.Title, about.DetailTitle = ownTitles(result.By)
	table.About, table.DetailColumns, table.Details = about, lineColumns("share"), make([]render.Detail, len(rows))
	bars := &render.Intervals{Bars: true}
	for i, row := range rows {
		label := render.Label{Text: table.Rows[i][about.Column].FullText(), Function: functionOf(row.Name, row.DSO)}
		if label.Function != row.Name {
			label.Text, table.Rows[i][about.Column] = label.Function, render.Text(label.Function)
		}
		about.Functions, table.Details[i] = append(about.Functions, label.Function), topDetail(row)
		if i < hottest {
			bars.Rows = append(bars.Rows, render.Estimate{Label: label, Value: render.Percent(row.Share)})
		}
	}
	doc := render.Document{Blocks: []render.Block{render.Cards{
		{Title: "The first rows, by their own share", Blocks: []render.Block{render.Figure{Plot: bars}}},
		{Title: "The profile", Blocks: []render.Block{topFacts(result)}},
	}}}
	if result.Pictures != nil {
		doc.Add(flameFigure(result.Pictures.Flame, "share"))
	}
	doc.Add(tableHeading(result.By), table)
	return doc
}
