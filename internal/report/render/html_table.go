package render

import (
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
)

// tableData is a table by column, which is quick to parse and compresses well.
type tableData struct {
	Columns []columnData `json:"columns"`
	// First is the number of rows to show at first.
	First         int           `json:"first"`
	Details       []*detailData `json:"details"`
	DetailColumns []columnData  `json:"detailColumns"`
	About         *aboutData    `json:"about"`
}

type aboutData struct {
	Comparison
	Topic       Topic   `json:"topic"`
	Title       string  `json:"title"`
	Bars        []int   `json:"bars"`
	DetailTitle string  `json:"detailTitle"`
	Unquoted    string  `json:"unquoted"`
	Functions   []int32 `json:"functions"`
}

type columnData struct {
	Name    string   `json:"name"`
	Numeric bool     `json:"numeric"`
	Text    []string `json:"text"`
	Value   Numbers  `json:"value,omitempty"`
	// Tone holds a class for the rows that have one.
	Tone map[int]string `json:"tone,omitempty"`
}

type detailData struct {
	Notes []string   `json:"notes,omitempty"`
	Code  []string   `json:"code,omitempty"`
	Rows  [][]string `json:"rows,omitempty"`
}

// firstRows is how many rows a page starts with.
func (t *Table) firstRows() int {
	const whole, part, most = 60, 20, 500
	switch {
	case t.Brief > 0:
		return min(len(t.Rows), t.Brief, most)
	case len(t.Rows) > whole:
		return part
	}
	return len(t.Rows)
}

func (w *htmlWriter) table(table *Table) {
	data, scope := table.data(w.mentions), ""
	if table.About != nil {
		scope = table.About.Scope
	}
	if table.About != nil && table.About.Hidden {
		w.hiddenData("table", data)
		return
	}
	fmt.Fprintf(w, "<div id=\"%s\" data-draw=\"table\" data-scope=\"%s\"><div class=\"scroll\"><table>\n<thead><tr>",
		w.id("table"), htmlText(scope))
	for _, column := range data.Columns {
		fmt.Fprintf(w, "<th class=\"%s\">%s</th>", column.class(), htmlText(column.Name))
	}
	w.WriteString("</tr></thead>\n<tbody>\n")
	for row := range data.First {
		w.WriteString("<tr>")
		for _, column := range data.Columns {
			fmt.Fprintf(w, "<td class=\"%s %s\">%s</td>", column.class(), column.Tone[row], w.mentions.markup(column.Text[row]))
		}
		w.WriteString("</tr>\n")
	}
	w.WriteString("</tbody></table></div>\n")
	if more := len(table.Rows) - data.First; more > 0 {
		fmt.Fprintf(w, "<noscript><p>JavaScript shows %s.</p></noscript>\n", words.Count(more, "more row"))
	}
	w.data(data)
	w.WriteString("</div>\n")
}

func (c columnData) class() string {
	if c.Numeric {
		return "number"
	}
	return "text"
}

// data puts a function's name first, where a narrow window shows it.
func (t *Table) data(m *mentions) tableData {
	data := tableData{First: t.firstRows(), Columns: make([]columnData, len(t.Columns))}
	for i := range t.Columns {
		data.Columns[i] = t.columnData(i, m)
	}
	data.Details, data.DetailColumns = t.detailData(m)
	about := t.About
	if about == nil {
		return data
	}
	data.Columns = slices.Concat(data.Columns[about.Column:][:1], data.Columns[:about.Column], data.Columns[about.Column+1:])
	data.About = &aboutData{
		Comparison: about.Comparison, Topic: about.Topic, Title: Printable(about.Title), Bars: []int{},
		DetailTitle: Printable(about.DetailTitle), Unquoted: about.Unquoted, Functions: m.numbers(about.Functions),
	}
	for _, column := range about.Bars {
		data.About.Bars = append(data.About.Bars, column+1)
	}
	return data
}

func (t *Table) columnData(i int, m *mentions) columnData {
	column := columnData{Name: Printable(t.Columns[i]), Numeric: t.numeric(i), Tone: map[int]string{}, Text: make([]string, len(t.Rows))}
	for n, row := range t.Rows {
		var cell Cell
		if i < len(row) {
			cell = row[i]
		}
		switch {
		case cell.Numeric:
			column.Text[n] = Printable(cell.Text)
		case t.About != nil && i == t.About.Column:
			column.Text[n], cell.Value = m.label(Label{cell.FullText(), t.About.Functions[n]}), math.NaN()
		default:
			column.Text[n], cell.Value = m.mark(cell.FullText()), math.NaN()
		}
		if column.Numeric {
			column.Value = append(column.Value, cell.Value)
		}
		if cell.Tone != Plain {
			column.Tone[n] = cell.Tone.class()
		}
	}
	return column
}

func (t *Table) detailData(m *mentions) (details []*detailData, columns []columnData) {
	for _, name := range t.DetailColumns {
		columns = append(columns, columnData{Name: Printable(name)})
	}
	details = make([]*detailData, len(t.Details))
	for n, detail := range t.Details {
		if len(detail.Notes)+len(detail.Code)+len(detail.Rows) == 0 {
			continue
		}
		details[n] = &detailData{Code: printableAll(detail.Code), Rows: make([][]string, len(detail.Rows))}
		for _, note := range detail.Notes {
			details[n].Notes = append(details[n].Notes, m.mark(note, detail.Functions...))
		}
		for r, row := range detail.Rows {
			texts := make([]string, len(columns))
			for i, cell := range row {
				texts[i], columns[i].Numeric = m.whole(cell), columns[i].Numeric || cell.Numeric
			}
			details[n].Rows[r] = texts
		}
	}
	if !slices.ContainsFunc(details, func(detail *detailData) bool { return detail != nil }) {
		return nil, nil
	}
	return details, columns
}
