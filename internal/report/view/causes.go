package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// DiffWithCauses adds the causes, which may be nil, to a diff. Unless they were
// asked for, people see them only where a real change has a decision behind it,
// and CSV stays the diff's. limit is the most rows to show, or 0.
func DiffWithCauses(diff *compare.DiffResult, causes *cause.Table, asked bool, limit int) render.Report {
	report := Diff(diff)
	result := struct {
		*compare.DiffResult
		Causes      []cause.Row `json:"causes"`
		CostChange  *float64    `json:"cost_change"`
		Unexplained *float64    `json:"unexplained"`
	}{DiffResult: diff}
	if causes != nil {
		causes = causes.Head(limit)
		result.Causes, result.CostChange, result.Unexplained = causes.Rows, &causes.Gap, &causes.Unexplained
	}
	report.Result = result
	if !asked && !slices.ContainsFunc(result.Causes, func(r cause.Row) bool { return r.Significant && len(r.Decisions) > 0 }) {
		return report
	}
	report.Diagnostics = slices.Concat(report.Diagnostics, causes.Diagnostics)
	describe := report.Document
	report.Page = func() render.Document { return diffPage(diff, causes) }
	report.Document = func() render.Document {
		doc := describe()
		if asked {
			doc.Blocks = slices.Insert(doc.Blocks, 0, render.Block(causesCSV(causes)))
		}
		doc.Add(render.Heading("Causes"))
		base, test := diffSides(diff)
		doc.Add(causeBlocks(causes, base, test)...)
		return doc
	}
	return report
}

const lossLegend = "A loss is a part of the whole cost of %s, with its 95%% interval. Marking one real allows for the number of rows. " +
	"A row here counts its function wherever it was inlined, so its time is not that of the table above."

// causeTable ends with the rows that make it add up.
func causeTable(causes *cause.Table, base, test string) *render.Table {
	rows := causes.Rows
	type row = cause.Row
	columns := newColumns(rows)
	columns.add("loss", func(r row) render.Cell {
		return toned(render.Change(r.Loss), compare.DiffRow{Significant: &r.Significant})
	})
	columns.add("±", func(r row) render.Cell { return halfWidth(r.LossCI, render.Percent) })
	if slices.ContainsFunc(rows, func(r row) bool { return r.TimeLost != nil }) {
		seconds := func(s float64) render.Cell { return amount(s*1e9, "nanoseconds") }
		columns.add("time lost", func(r row) render.Cell { return render.Optional(r.TimeLost, seconds).Signed() })
	}
	columns.addUnlessBlank("real", func(r row) string { return map[bool]string{true: "yes"}[r.Significant] })
	columns.addUnlessBlank(base+" heat", func(r row) string { return string(r.BaseHeat) })
	columns.addUnlessBlank(test+" heat", func(r row) string { return string(r.TestHeat) })
	columns.add("function", func(r row) render.Cell { return render.Text(causeName(r)) })
	total := func(loss float64, name string) {
		cells := make([]render.Cell, len(columns.table.Columns))
		cells[0], cells[len(cells)-1] = render.Change(loss), render.Text(name)
		columns.table.Add(cells...)
	}
	total(causes.Unexplained, "(the rest)")
	total(causes.Gap, "(the whole gap)")
	return columns.table
}

func causeBlocks(causes *cause.Table, base, test string) []render.Block {
	var decisions render.List
	for _, r := range causes.Rows {
		if len(r.Decisions) > 0 {
			decisions = append(decisions, fmt.Sprintf("%s: %s.", r.Name, decisionsText(r)))
		}
	}
	legend := render.Paragraph(fmt.Sprintf(lossLegend, base))
	return slices.Concat([]render.Block{legend, causeTable(causes, base, test), causeNames(causes.Rows)},
		onlyIf(len(decisions) > 0, render.Paragraph("What the compiler did differently:"), decisions))
}

// mostIncluded is how many callees a row's name lists.
const mostIncluded = 3

func causeName(r cause.Row) string {
	name := qualified(r.Name, r.Source, nil)
	if r.Unnamed && r.DSO != "" && r.DSO != r.Name {
		name += " in " + r.DSO
	}
	if len(r.Includes) > 0 {
		name += ", with " + words.List(r.Includes, mostIncluded)
	}
	return name
}

func decisionsText(r cause.Row) string {
	phrases := make([]string, len(r.Decisions))
	for i, d := range r.Decisions {
		phrases[i] = d.Phrase()
	}
	return strings.Join(phrases, "; ")
}

func causesCSV(causes *cause.Table) *render.Table {
	table := csvTable("name dso source loss loss_low loss_high time_lost significant base_heat test_heat includes decisions")
	for _, r := range causes.Rows {
		low, high := ends(r.LossCI)
		table.Add(slices.Concat([]render.Cell{render.Text(r.Name), render.Text(r.DSO), render.Text(r.Source)},
			exactCells(&r.Loss, low, high, r.TimeLost),
			[]render.Cell{
				render.Text(fmt.Sprint(r.Significant)), render.Text(string(r.BaseHeat)), render.Text(string(r.TestHeat)),
				render.Text(strings.Join(r.Includes, "; ")), render.Text(decisionsText(r)),
			})...)
	}
	table.Add(slices.Concat([]render.Cell{render.Text("(the rest)"), {}, {}}, exactCells(&causes.Unexplained))...)
	return table
}
