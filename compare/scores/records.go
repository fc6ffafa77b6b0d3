package scores

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// columns are the names that mark a tool's own table, whatever separates them.
type columns []string

// header returns the separator of a line that has all the names, or 0.
func (c columns) header(line string) rune {
	lower := strings.ToLower(line)
	if len(line) > 1<<16 || slices.ContainsFunc(c, func(name string) bool { return !containsFold(lower, name) }) {
		return 0
	}
	for _, delimiter := range "|\t;," {
		rows, _ := splitCells([]string{line}, delimiter) // a line that cannot be split is no header
		if len(rows) == 1 && c.heads(rows[0]) {
			return delimiter
		}
	}
	return 0
}

func containsFold(lower, name string) bool { return strings.Contains(lower, strings.ToLower(name)) }

func (c columns) heads(r row) bool {
	return !slices.ContainsFunc(c, func(name string) bool { return !slices.ContainsFunc(r.Cells, isHeading(name)) })
}

// isHeading passes over a unit, and the mark of SPEC's estimates.
func isHeading(name string) func(string) bool {
	return func(cell string) bool {
		if end := strings.IndexAny(cell, "[(（"); end > 0 {
			cell = strings.TrimSpace(cell[:end])
		}
		return isOneOf(cell, name, "Est. "+name)
	}
}

func (c columns) in(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return c.header(line) != 0 })
}

// A record is a row of a tool's own table.
type record struct {
	row
	names []string
	// first is set for the row that follows a header, and last for the file's last.
	first, last bool
	notation    *notation
	// err is the first number that could not be read.
	err error
}

// readRecords calls read for each row below a header, which may recur.
func (s *source) readRecords(lines []string, c columns, read func(*record) error) error {
	start := slices.IndexFunc(lines, func(line string) bool { return c.header(line) != 0 })
	if start < 0 {
		return fmt.Errorf("no line names the columns %s", strings.Join(c, ", "))
	}
	rows, err := splitCells(append(make([]string, start, len(lines)), lines[start:]...), c.header(lines[start]))
	if err != nil {
		return err
	}
	r := record{notation: &notation{given: s.Decimal}}
	for _, row := range rows {
		for _, cell := range row.Cells {
			r.notation.learn(cell)
		}
	}
	for _, r.row = range rows {
		r.last = r.Line == rows[len(rows)-1].Line
		if c.heads(r.row) {
			r.names, r.first = r.Cells, true
		} else if r.Count(isFilled) > 1 && !r.isTotal() { // the others are titles and remarks
			if err := read(&r); err != nil || r.err != nil {
				return atLine(r.Line, cmp.Or(r.err, err))
			}
			r.first = false
		}
	}
	return nil
}

func atLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", number, err)
}

// isTotal knows the row that a spreadsheet adds below the tool's own.
func (r *record) isTotal() bool { return r.last && isOneOf(r.Cell(0), "total", "totals", "sum") }

func (r *record) column(name string) int { return slices.IndexFunc(r.names, isHeading(name)) }

func (r *record) text(name string) string { return r.Cell(r.column(name)) }

func (r *record) number(name string) float64 {
	value, _ := r.quantity(name)
	return value
}

// quantity reads a cell, less any spread, with the unit that it or its heading has.
func (r *record) quantity(name string) (value float64, unit string) {
	mean, _ := cutSpread(r.text(name))
	number, unit := cutUnit(mean)
	value, err := r.notation.parse(number)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s: %w", name, err)
	}
	_, headed := splitUnit(row{Cells: r.names}.Cell(r.column(name)))
	return value, cmp.Or(unit, headed)
}
