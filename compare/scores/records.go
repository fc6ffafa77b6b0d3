package scores

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// columns are the names that mark a tool's own table, whatever separates them.
type columns []string

// header returns the separator of a line that has all the names, or 0.
func (c columns) header(line string) rune {
	if len(line) > 1<<16 {
		return 0
	}
	letters := headingLetters(line)
	if slices.ContainsFunc(c, func(name string) bool { return !strings.Contains(letters, headingLetters(name)) }) {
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

// headingLetters makes "Std Dev", "std_dev" and "StdDev" one name.
func headingLetters(text string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

func (c columns) heads(r row) bool {
	return !slices.ContainsFunc(c, func(name string) bool { return !slices.ContainsFunc(r.Cells, isHeading(name)) })
}

// isHeading passes over a unit, and the mark of SPEC's estimates.
func isHeading(name string) func(string) bool {
	return func(cell string) bool {
		if end := strings.IndexAny(cell, "[(（"); end > 0 {
			cell = strings.TrimSpace(cell[:end])
		}
		return strings.TrimPrefix(headingLetters(cell), "est.") == headingLetters(name)
	}
}

func (c columns) in(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return c.header(line) != 0 })
}

// ownTables have headings that only one tool writes. Without its other columns,
// the table reader would pool its parameters or take its settings for results.
var ownTables = []struct {
	tool          string
	marks, needed columns
}{
	{"JMH", columns{"Score Error", "Samples"}, jmhColumns},
	{"SPEC CPU", columns{"Base Run Time", "Base Selected"}, specColumns},
	{"Criterion", columns{"sample_measured_value"}, criterionColumns},
	{"Google Benchmark", columns{"real_time", "cpu_time", "time_unit", "error_occurred"}, googleColumns},
	{"BenchmarkDotNet", columns{"Error", "StdDev", "Allocated"}, dotNetColumns},
}

// checkIncomplete refuses a tool's own table that has lost a column.
func checkIncomplete(lines []string) error {
	for _, own := range ownTables {
		at := slices.IndexFunc(lines, func(line string) bool { return own.marks.header(line) != 0 })
		if at < 0 {
			continue
		}
		for _, name := range own.needed {
			if append(columns{name}, own.marks...).header(lines[at]) == 0 {
				return atLine(at+1, fmt.Errorf("it looks like a table from %s, but has no column %s; "+
					"give the file as the tool wrote it, or read it with --input-format table and --column", own.tool, name))
			}
		}
	}
	return nil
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
	delimiter := c.header(lines[start])
	rows, err := splitCells(append(make([]string, start, len(lines)), lines[start:]...), delimiter)
	if err != nil {
		return err
	}
	r := record{notation: &notation{given: s.Decimal, distrustPoint: delimiter == ';'}}
	for _, row := range rows {
		for i, cell := range row.Cells {
			if len(cell) > 4 && strings.HasPrefix(cell, "**") && strings.HasSuffix(cell, "**") { // bold, as pasted from Markdown
				row.Cells[i] = cell[2 : len(cell)-2]
			}
			r.notation.learn(row.Cells[i])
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
