package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Size describes how code size differs between two builds, given their names or paths.
func Size(r *size.Result, base, test string) render.Report {
	base, test = sideNames(base, test)
	return render.Report{Result: r, Diagnostics: r.Diagnostics, Document: func() render.Document {
		return render.Document{Blocks: append(sizeBlocks(r, [2]string{base, test}), sizeCSV(r))}
	}}
}

// A sizeView shows a comparison of two named builds.
type sizeView struct {
	*size.Result
	sides [2]string
	// hosts are the listed functions into which either build inlined a function.
	hosts map[string][]inlinedIn
}

type inlinedIn struct {
	host string
	size.Inlining
}

func sizeBlocks(result *size.Result, sides [2]string) []render.Block {
	r := sizeView{result, sides, inliningHosts(result)}
	tone := map[size.Verdict]render.Tone{size.Regression: render.Bad, size.Improvement: render.Good}[r.Verdict]
	doc := render.Document{Blocks: []render.Block{
		render.NotHTML(render.Paragraph(r.verdict())), render.OnlyHTML(render.Verdict{Text: r.verdict(), Tone: tone}), r.facts(), r.parts(),
	}}
	doc.Add(r.missing()...)
	manyFiles := r.FilesTotal > 1
	if manyFiles {
		doc.Add(r.rankings("file", &r.FileSummary, false)...)
	}
	if r.Hot != nil {
		doc.Add(r.footprint(), r.table("Hottest functions", "function", r.Rows, manyFiles))
	}
	doc.Add(r.rankings("function", &r.FunctionSummary, manyFiles)...)
	doc.Add(r.inlining()...)
	sections := slices.DeleteFunc(slices.Clone(r.Sections), func(row *size.Row) bool { return row.Base+row.Test == 0 })
	doc.Add(unlessEmpty(r.table("Sections, in bytes", "kind", sections, false))...)
	return append(doc.Blocks, render.NotHTML(sizeNames(result)))
}

func inliningHosts(r *size.Result) map[string][]inlinedIn {
	s, seen, hosts := &r.FunctionSummary, map[*size.Row]bool{}, map[string][]inlinedIn{}
	for _, row := range slices.Concat(r.Rows, s.Regressions, s.Improvements, s.RelativeRegressions, s.RelativeImprovements) {
		if seen[row] {
			continue
		}
		seen[row] = true
		for _, c := range row.Inlining {
			hosts[c.Name] = append(hosts[c.Name], inlinedIn{row.Name, c})
		}
	}
	return hosts
}

func (r sizeView) verdict() string {
	sentence := fmt.Sprintf("The total is the same: %s %s", figure(r.TestTotal).Text, sizeUnit(r.Metric))
	if r.Verdict != size.Same {
		// Not "an improvement": the smaller build may well be the slower one.
		formats := map[size.Verdict]string{
			size.Regression:  "Larger: %s has %s more %s than %s",
			size.Improvement: "Smaller: %s has %s fewer %s than %s",
		}
		sentence = fmt.Sprintf(formats[r.Verdict], r.sides[1], figure(math.Abs(r.Delta)).Text, sizeUnit(r.Metric), r.sides[0])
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

func (r sizeView) facts() render.Facts {
	tally := func(s size.Summary) render.Cell {
		return render.Text(fmt.Sprintf("%s improved, %s regressed, %s unchanged", words.Number(s.Improved),
			words.Number(s.Regressed), words.Number(s.Unchanged)))
	}
	missing := fmt.Sprintf("%s from %s, %s from %s, of %s", words.Number(r.MissingBase), r.sides[0],
		words.Number(r.MissingTest), r.sides[1], words.Count(r.FilesTotal, "file"))
	if len(r.Missing) == 0 {
		missing = "none; " + words.Count(r.FilesTotal, "file") + " compared"
	}
	return render.Facts{
		{Name: "missing", Value: render.Text(missing)},
		{Name: "files", Value: tally(r.FileSummary)},
		{Name: "functions", Value: tally(r.FunctionSummary)},
	}
}

func (r sizeView) parts() *render.Table {
	table := &render.Table{Columns: []string{sizeUnit(r.Metric), "functions", r.sides[0], r.sides[1], "delta"}}
	add := func(name string, p size.Part) {
		table.Add(render.Text(name), render.Int(p.Functions), figure(p.Base), figure(p.Test), growth(p.Test-p.Base))
	}
	add("on both sides", r.Common)
	add("only in "+r.sides[0], r.Removed)
	add("only in "+r.sides[1], r.Added)
	add("total", size.Part{Functions: r.Common.Functions + r.Removed.Functions + r.Added.Functions, Base: r.BaseTotal, Test: r.TestTotal})
	return table
}

func (r sizeView) missing() []render.Block {
	table := &render.Table{Title: "Left out of both totals", Columns: []string{"file", "missing from", "why"}}
	for _, m := range r.Missing {
		side := cmp.Or(map[string]string{"base": r.sides[0], "test": r.sides[1]}[m.Side], m.Side)
		table.Add(render.Text(m.Name), render.Text(side), render.Text(m.Reason))
	}
	return unlessEmpty(table)
}

func (r sizeView) rankings(noun string, s *size.Summary, withFile bool) (blocks []render.Block) {
	add := func(kind string, all int, byAmount, inPercent []*size.Row) {
		title := "Top " + kind + " by " + noun
		if len(byAmount) < all {
			title += fmt.Sprintf(" (%d of %s)", len(byAmount), words.Number(all))
		}
		blocks = append(blocks, unlessEmpty(r.table(title+", in "+sizeUnit(r.Metric), noun, byAmount, withFile))...)
		if len(inPercent) > 0 && !slices.Equal(inPercent, byAmount) {
			blocks = append(blocks, r.table("Top "+kind+" by "+noun+", in percent", noun, inPercent, withFile))
		}
	}
	add("regressions", s.Regressed, s.Regressions, s.RelativeRegressions)
	add("improvements", s.Improved, s.Improvements, s.RelativeImprovements)
	return blocks
}

func (r sizeView) table(title, noun string, rows []*size.Row, withFile bool) *render.Table {
	c := newColumns(rows)
	c.table.Title = title
	if len(rows) > 0 && rows[0].Share != nil {
		c.add("share", func(r *size.Row) render.Cell { return render.Percent(*r.Share) })
	}
	c.add(r.sides[0], func(r *size.Row) render.Cell { return figure(r.Base) })
	c.add(r.sides[1], func(r *size.Row) render.Cell { return figure(r.Test) })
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
	if noun == "function" {
		r.about(c.table, rows)
	}
	return c.table
}

// about makes a table of functions a part of their places.
func (r sizeView) about(table *render.Table, rows []*size.Row) {
	first := slices.Index(table.Columns[:len(table.Columns)-1], "delta") - 2
	table.About = &render.About{
		Column: len(table.Columns) - 1, Topic: render.CompilerTopic, Title: "Size, in " + sizeUnit(r.Metric), Bars: []int{first, first + 1},
		DetailTitle: "Callees that were inlined differently",
	}
	base, test := r.sides[0], r.sides[1]
	table.DetailColumns = []string{base + " copies", test + " copies", base + " bytes", test + " bytes", "inlined callee", "within"}
	for _, row := range rows {
		table.About.Functions, table.Details = append(table.About.Functions, row.Name), append(table.Details, r.detail(row))
	}
}

func (r sizeView) detail(row *size.Row) render.Detail {
	detail := render.Detail{Notes: aliasNote(row.Aliases), Functions: slices.Clone(row.Aliases)}
	if row.Only != "" {
		note, hosts := r.onlyNote(row)
		detail.Notes, detail.Functions = append(detail.Notes, note), append(detail.Functions, hosts...)
	}
	for _, c := range row.Inlining {
		detail.Functions = append(detail.Functions, c.Name)
		detail.Rows = append(detail.Rows, []render.Cell{
			render.Int(c.BaseCopies), render.Int(c.TestCopies), render.Int(c.BaseBytes), render.Int(c.TestBytes),
			render.Text(c.Name), render.Text(c.Within),
		})
	}
	return detail
}

// onlyNote says where the build that lacks a function has its code.
func (r sizeView) onlyNote(row *size.Row) (note string, hosts []string) {
	has, lacks := r.sides[1], r.sides[0]
	if row.Only == "base" {
		has, lacks = lacks, has
	}
	for _, in := range r.hosts[row.Name] {
		if row.Only == "test" && in.BaseCopies > 0 || row.Only == "base" && in.TestCopies > 0 {
			hosts = words.AppendNew(hosts, in.host)
		}
	}
	note = fmt.Sprintf("It is a function of its own only in %s. ", has)
	if len(hosts) == 0 {
		return note + fmt.Sprintf("In the functions listed here, no copy that %s inlined was found.", lacks), nil
	}
	return note + fmt.Sprintf("In %s it is inlined into %s.", lacks, words.List(hosts, 5)), hosts
}

func (r sizeView) footprint() *render.Table {
	c := newColumns([]size.Footprint{r.Hot.Base, r.Hot.Test})
	c.table.Title, c.table.Columns = "The code that holds 99% of the samples", []string{"side"}
	c.table.Rows = [][]render.Cell{{render.Text(r.sides[0])}, {render.Text(r.sides[1])}}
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

// mostCallees is how many of a function's callees are printed.
const mostCallees = 3

// outerCallees leaves out those that came or went with another.
func outerCallees(row *size.Row) []size.Inlining {
	return slices.DeleteFunc(slices.Clone(row.Inlining), func(c size.Inlining) bool { return c.Within != "" })
}

func (r sizeView) inlining() []render.Block {
	table := &render.Table{
		Title:   "Inlining behind the changes",
		Columns: []string{"function", "inlined", r.sides[0] + " bytes", r.sides[1] + " bytes", "callee"},
	}
	for _, row := range r.Rows {
		outer := outerCallees(row)
		for i, c := range outer[:min(len(outer), mostCallees)] {
			name, how := qualified(row.Name, row.Source, nil), fmt.Sprintf("%d → %d copies", c.BaseCopies, c.TestCopies)
			if c.BaseCopies == 0 {
				how = "only in " + r.sides[1]
			} else if c.TestCopies == 0 {
				how = "only in " + r.sides[0]
			}
			table.Add(render.Cell{Text: name, Ditto: i > 0}, render.Text(how), render.Int(c.BaseBytes),
				render.Int(c.TestBytes), render.Text(c.Name))
		}
		if more := len(outer) - mostCallees; more > 0 {
			table.Add(append(make([]render.Cell, len(table.Columns)-1), render.Text(fmt.Sprintf("and %d more", more)))...)
		}
	}
	// A page has all of this in the functions' places.
	return []render.Block{render.NotHTML(unlessEmpty(table)...)}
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
