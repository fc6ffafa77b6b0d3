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
}

type columnData struct {
	Name    string   `json:"name"`
	Numeric bool     `json:"numeric"`
	Text    []string `json:"text,omitempty"`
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
	data := tableData{Columns: table.columnData(), First: table.firstRows()}
	data.Details, data.DetailColumns = table.detailData()
	w.WriteString("<div data-draw=\"table\"><div class=\"scroll\"><table>\n<thead><tr>")
	for _, column := range data.Columns {
		fmt.Fprintf(w, "<th class=\"%s\">%s</th>", column.class(), htmlText(column.Name))
	}
	w.WriteString("</tr></thead>\n<tbody>\n")
	for row := range data.First {
		w.WriteString("<tr>")
		for _, column := range data.Columns {
			fmt.Fprintf(w, "<td class=\"%s %s\">%s</td>", column.class(), column.Tone[row], htmlText(column.Text[row]))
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

func (t *Table) columnData() []columnData {
	columns := make([]columnData, len(t.Columns))
	for i, name := range t.Columns {
		column := columnData{Name: Printable(name), Numeric: t.numeric(i), Tone: map[int]string{}, Text: make([]string, 0, len(t.Rows))}
		for n, row := range t.Rows {
			var cell Cell
			if i < len(row) {
				cell = row[i]
			}
			if !cell.Numeric {
				cell.Value = math.NaN()
			}
			column.Text = append(column.Text, Printable(cell.Text))
			if column.Numeric {
				column.Value = append(column.Value, cell.Value)
			}
			if cell.Tone != Plain {
				column.Tone[n] = cell.Tone.class()
			}
		}
		columns[i] = column
	}
	return columns
}

func (t *Table) detailData() (details []*detailData, columns []columnData) {
	for _, name := range t.DetailColumns {
		columns = append(columns, columnData{Name: Printable(name)})
	}
	details = make([]*detailData, len(t.Details))
	for n, detail := range t.Details {
		if len(detail.Notes)+len(detail.Code)+len(detail.Rows) == 0 {
			continue
		}
		details[n] = &detailData{Notes: printableAll(detail.Notes), Code: printableAll(detail.Code)}
		for _, row := range detail.Rows {
			texts := make([]string, len(columns))
			for i, cell := range row {
				texts[i], columns[i].Numeric = Printable(cell.Text), columns[i].Numeric || cell.Numeric
			}
			details[n].Rows = append(details[n].Rows, texts)
		}
	}
	if !slices.ContainsFunc(details, func(detail *detailData) bool { return detail != nil }) {
		return nil, nil
	}
	return details, columns
}
