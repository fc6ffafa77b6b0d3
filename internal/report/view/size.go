package view

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Size describes how code size differs between two builds.
func Size(r *size.Result) render.Report {
	return render.Report{Result: r, Diagnostics: r.Diagnostics, Document: func() render.Document {
		doc := render.Document{Blocks: []render.Block{render.Paragraph(SizeVerdict(r)), sizeFacts(r), sizeParts(r)}}
		doc.Add(sizeMissing(r)...)
		manyFiles := r.FilesTotal > 1
		if manyFiles {
			doc.Add(sizeRankings("file", &r.FileSummary, r.Metric, false)...)
		}
		if r.Hot != nil {
			doc.Add(sizeFootprint(r.Hot), sizeTable("Hottest functions", "function", r.Rows, manyFiles))
		}
		doc.Add(sizeRankings("function", &r.FunctionSummary, r.Metric, manyFiles)...)
		doc.Add(sizeInlining(r)...)
		sections := slices.DeleteFunc(slices.Clone(r.Sections), func(row *size.Row) bool { return row.Base+row.Test == 0 })
		doc.Add(unlessEmpty(sizeTable("Sections, in bytes", "kind", sections, false))...)
		doc.Add(sizeCSV(r))
		return doc
	}}
}

// SizeVerdict is the result in one sentence.
func SizeVerdict(r *size.Result) string {
	sentence := fmt.Sprintf("The total is the same: %s %s", figure(r.TestTotal).Text, sizeUnit(r.Metric))
	if r.Verdict != size.Same {
		formats := map[size.Verdict]string{
			size.Regression:  "A regression: test has %s more %s than base",
			size.Improvement: "An improvement: test has %s fewer %s than base",
		}
		sentence = fmt.Sprintf(formats[r.Verdict], figure(math.Abs(r.Delta)).Text, sizeUnit(r.Metric))
		if r.Relative != nil {
			sentence += " (" + render.Change(*r.Relative).Text + ")"
		}
	}
	if len(r.Missing) > 0 {
		s := r.FileSummary
		sentence += fmt.Sprintf(", in the %s of %s that both sides have", words.Number(s.Improved+s.Regressed+s.Unchanged),
			words.Count(r.FilesTotal, "file"))
	}
	return sentence + "."
}

func sizeUnit(metric size.Metric) string {
	switch metric {
	case size.Bytes, size.Instructions, size.Calls, "units":
		return string(metric)
	case size.Inlined:
		return "inlined copies"
	}
	return "units of " + string(metric)
}

// figure shows a whole number with its thousands, and any other as it is.
func figure(value float64) render.Cell {
	if value == math.Trunc(value) && math.Abs(value) < 1e18 {
		return render.Int(int64(value))
	}
	return render.Number(value, strconv.FormatFloat(value, 'g', 10, 64))
}

func growth(delta float64) render.Cell {
	cell := figure(delta).Signed()
	if delta > 0 {
		return cell.In(render.Bad)
	} else if delta < 0 {
		return cell.In(render.Good)
	}
	return cell
}

func sizeFacts(r *size.Result) render.Facts {
	tally := func(s size.Summary) render.Cell {
		return render.Text(fmt.Sprintf("%s improved, %s regressed, %s unchanged", words.Number(s.Improved),
			words.Number(s.Regressed), words.Number(s.Unchanged)))
	}
	missing := fmt.Sprintf("%s from base, %s from test, of %s", words.Number(r.MissingBase),
		words.Number(r.MissingTest), words.Count(r.FilesTotal, "file"))
	if len(r.Missing) == 0 {
		missing = "none; " + words.Count(r.FilesTotal, "file") + " compared"
	}
	return render.Facts{
		{Name: "missing", Value: render.Text(missing)},
		{Name: "files", Value: tally(r.FileSummary)},
		{Name: "functions", Value: tally(r.FunctionSummary)},
	}
}

func sizeParts(r *size.Result) *render.Table {
	table := &render.Table{Columns: []string{sizeUnit(r.Metric), "functions", "base", "test", "delta"}}
	add := func(name string, p size.Part) {
		table.Add(render.Text(name), render.Int(p.Functions), figure(p.Base), figure(p.Test), growth(p.Test-p.Base))
	}
	add("on both sides", r.Common)
	add("only in base", r.Removed)
	add("only in test", r.Added)
	add("total", size.Part{Functions: r.Common.Functions + r.Removed.Functions + r.Added.Functions, Base: r.BaseTotal, Test: r.TestTotal})
	return table
}

func sizeMissing(r *size.Result) []render.Block {
	table := &render.Table{Title: "Left out of both totals", Columns: []string{"file", "missing from", "why"}}
	for _, m := range r.Missing {
		table.Add(render.Text(m.Name), render.Text(m.Side), render.Text(m.Reason))
	}
	return unlessEmpty(table)
}

func sizeRankings(noun string, s *size.Summary, metric size.Metric, withFile bool) (blocks []render.Block) {
	add := func(kind string, all int, byAmount, inPercent []*size.Row) {
		title := "Top " + kind + " by " + noun
		if len(byAmount) < all {
			title += fmt.Sprintf(" (%d of %s)", len(byAmount), words.Number(all))
		}
		blocks = append(blocks, unlessEmpty(sizeTable(title+", in "+sizeUnit(metric), noun, byAmount, withFile))...)
		if len(inPercent) > 0 && !slices.Equal(inPercent, byAmount) {
			blocks = append(blocks, sizeTable("Top "+kind+" by "+noun+", in percent", noun, inPercent, withFile))
		}
	}
	add("regressions", s.Regressed, s.Regressions, s.RelativeRegressions)
	add("improvements", s.Improved, s.Improvements, s.RelativeImprovements)
	return blocks
}

func sizeTable(title, noun string, rows []*size.Row, withFile bool) *render.Table {
	c := newColumns(rows)
	c.table.Title = title
	if len(rows) > 0 && rows[0].Share != nil {
		c.add("share", func(r *size.Row) render.Cell { return render.Percent(*r.Share) })
	}
	c.add("base", func(r *size.Row) render.Cell { return figure(r.Base) })
	c.add("test", func(r *size.Row) render.Cell { return figure(r.Test) })
	c.add("delta", func(r *size.Row) render.Cell { return growth(r.Delta) })
	c.add("change", func(r *size.Row) render.Cell {
		cell := render.Optional(r.Relative, render.Change)
		if r.Only != "" {
			cell.Text = map[string]string{"base": "gone", "test": "new"}[r.Only]
		}
		return cell
	})
	if withFile {
		c.add("file", func(r *size.Row) render.Cell { return render.Text(r.File) })
	}
	c.add(noun, func(r *size.Row) render.Cell { return render.Text(qualified(r.Name, r.Source, r.Aliases)) })
	c.open([]string{"base copies", "test copies", "base bytes", "test bytes", "inlined callee", "within"}, sizeDetail)
	return c.table
}

func sizeDetail(row *size.Row) render.Detail {
	detail := render.Detail{Notes: aliasNote(row.Aliases)}
	for _, c := range row.Inlining {
		detail.Rows = append(detail.Rows, []render.Cell{
			render.Int(c.BaseCopies), render.Int(c.TestCopies), render.Int(c.BaseBytes), render.Int(c.TestBytes),
			render.Text(c.Name), render.Text(c.Within),
		})
	}
	return detail
}

func sizeFootprint(hot *size.Hot) *render.Table {
	c := newColumns([]size.Footprint{hot.Base, hot.Test})
	c.table.Title, c.table.Columns = "The code that holds 99% of the samples", []string{"side"}
	c.table.Rows = [][]render.Cell{{render.Text("base")}, {render.Text("test")}}
	for side, f := range c.rows {
		if !f.Recorded {
			c.table.Rows[side][0].Text += " (estimated)"
		}
	}
	c.add("share", func(f size.Footprint) render.Cell { return render.Percent(f.Share) })
	c.add("functions", func(f size.Footprint) render.Cell { return render.Int(f.Functions) })
	c.add("bytes", func(f size.Footprint) render.Cell { return render.Int(f.Bytes) })
	c.add("cache lines", func(f size.Footprint) render.Cell { return render.Optional(f.CacheLines, render.Int) })
	c.add("pages", func(f size.Footprint) render.Cell { return render.Optional(f.Pages, render.Int) })
	return c.table
}

// sizeInlining shows a few callees of each function, and none that came or went with another.
func sizeInlining(r *size.Result) []render.Block {
	const most = 3
	table := &render.Table{
		Title: "Inlining behind the changes", Columns: []string{"function", "inlined", "base bytes", "test bytes", "callee"},
	}
	for _, row := range r.Rows {
		outer := slices.DeleteFunc(slices.Clone(row.Inlining), func(c size.Inlining) bool { return c.Within != "" })
		for i, c := range outer[:min(len(outer), most)] {
			name, how := qualified(row.Name, row.Source, nil), fmt.Sprintf("%d → %d copies", c.BaseCopies, c.TestCopies)
			if c.BaseCopies == 0 {
				how = "only in test"
			} else if c.TestCopies == 0 {
				how = "only in base"
			}
			if i == most-1 && len(outer) > most {
				c.Name += fmt.Sprintf(" (and %d more)", len(outer)-most)
			}
			table.Add(render.Cell{Text: name, Ditto: i > 0}, render.Text(how), render.Int(c.BaseBytes),
				render.Int(c.TestBytes), render.Text(c.Name))
		}
	}
	return unlessEmpty(table)
}

func sizeCSV(r *size.Result) *render.Table {
	table := csvTable("name file source base test delta relative only share aliases")
	for _, row := range r.Rows {
		table.Add(render.Text(row.Name), render.Text(row.File), render.Text(row.Source), figure(row.Base), figure(row.Test),
			figure(row.Delta), render.Optional(row.Relative, render.Change), render.Text(row.Only),
			render.Optional(row.Share, render.Percent), render.Text(strings.Join(row.Aliases, "; ")))
	}
	return table
}
