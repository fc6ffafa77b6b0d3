package render

import (
	"cmp"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// writeCSV writes the document's main table or, without one, its facts as one row.
func writeCSV(w io.Writer, doc Document) error {
	table := mainTable(doc)
	header := make([]string, len(table.Columns))
	for i, name := range table.Columns {
		header[i] = csvText(name)
	}
	records := [][]string{header}
	for _, row := range table.Rows {
		record := make([]string, len(header))
		for i, cell := range row {
			record[i] = csvCell(cell)
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func mainTable(doc Document) *Table {
	var first *Table
	var facts Facts
	for _, block := range doc.Blocks {
		switch block := block.(type) {
		case *Table:
			if block.Main || block.CSVOnly {
				return block
			}
			first = cmp.Or(first, block)
		case Facts:
			facts = append(facts, block...)
		}
	}
	return cmp.Or(first, facts.AsRow())
}

// AsRow is the facts as the table that CSV holds, whichever tables follow them.
func (f Facts) AsRow() *Table {
	table := &Table{CSVOnly: true, Rows: make([][]Cell, 1)}
	for _, fact := range f {
		table.Columns, table.Rows[0] = append(table.Columns, fact.Name), append(table.Rows[0], fact.Value)
	}
	return table
}

func csvCell(cell Cell) string {
	switch {
	case !cell.Numeric:
		return csvText(cell.FullText())
	case math.IsNaN(cell.Value):
		return "n/a"
	default:
		return strconv.FormatFloat(cell.Value, 'f', -1, 64)
	}
}

// csvText keeps a spreadsheet from running text as a formula.
func csvText(text string) string {
	text = Printable(text)
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + text
	}
	return text
}
