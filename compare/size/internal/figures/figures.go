// Package figures reads a table with a figure for each function.
package figures

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/internal/warn"
)

// A Figure is one row. Its Value is nil where the cell is blank or says "n/a".
type Figure struct {
	File, Function string
	Value          *float64
}

// A Table is one column of figures.
type Table struct {
	Figures []Figure
	// Column is the heading, or "" if there is no header.
	Column string
	// Chosen is set if there were several columns to choose from.
	Chosen      bool
	HasFiles    bool
	Diagnostics diagnostic.List
}

// Read takes the figures under a heading, or the first ones if that is "".
func Read(path, column string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table, err := parse(file, column)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	table.Diagnostics = warn.About(path, table.Diagnostics...)
	return table, nil
}

type record struct {
	line  int
	cells []string
}

func (r record) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func parse(r io.Reader, column string) (*Table, error) {
	var lines []string
	scanner := textin.NewScanner(r)
	for scanner.Scan() {
		if lines = append(lines, scanner.Text()); strings.ContainsRune(scanner.Text(), 0) {
			return nil, errors.New("not a text file; save the figures as CSV")
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(lines, hasOpenQuote); at >= 0 {
		return nil, fmt.Errorf("line %d: a quote is not closed; a name cannot span lines", at+1)
	}
	l, err := findLayout(lines)
	if err != nil {
		return nil, err
	}
	return l.read(column)
}

func hasOpenQuote(line string) bool {
	return strings.Count(line, `"`)%2 == 1 && !strings.HasPrefix(line, "#")
}

func split(lines []string, delimiter rune) (records []record) {
	for i, line := range lines {
		if strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "#"+string(delimiter)) || strings.HasPrefix(line, "sep=") {
			continue
		}
		cells := strings.Split(line, string(delimiter))
		if strings.Contains(line, `"`) {
			reader := csv.NewReader(strings.NewReader(strings.TrimSpace(line)))
			reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, true, delimiter != '\t'
			cells, _ = reader.Read() // with lazy quotes, any line is valid
		}
		for j, cell := range cells {
			cells[j] = strings.TrimSpace(strings.ReplaceAll(cell, "\u00a0", " "))
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-:") != "" }) {
			records = append(records, record{i + 1, cells})
		}
	}
	return records
}

func (l *layout) read(column string) (*Table, error) {
	table := &Table{HasFiles: l.file >= 0}
	value, err := l.valueColumn(column, table)
	if err != nil {
		return nil, err
	}
	decimal, err := l.decimalMark(value)
	if err != nil {
		return nil, err
	}
	for _, r := range l.records {
		figure, cell := Figure{File: r.cell(l.file), Function: r.cell(l.function)}, r.cell(value)
		number, ok := textin.ParseNumber(cell, decimal)
		switch {
		case slices.Equal(r.cells, l.header.cells):
			continue // several reports were joined
		case slices.ContainsFunc(r.cells[min(l.width, len(r.cells)):], func(cell string) bool { return cell != "" }):
			return nil, fmt.Errorf("line %d has %d cells, not %d; put a name that holds %q in double quotes", r.line, len(r.cells), l.width, l.delimiter)
		case figure.Function == "" || figure.Function == "Total" || figure.Function == "TOTAL":
			table.Diagnostics.Add(warn.FigureWithoutFunction.New(r.line))
			continue
		case ok:
			figure.Value = &number
		case !isBlank(cell):
			return nil, fmt.Errorf("line %d: %.40q is not a number", r.line, cell)
		}
		table.Figures = append(table.Figures, figure)
	}
	return table, nil
}

// decimalMark learns it from a number that can be read only one way.
func (l *layout) decimalMark(column int) (rune, error) {
	var doubtful *record
	for _, r := range l.records {
		asPoint, withPoint := textin.ParseNumber(r.cell(column), '.')
		asComma, withComma := textin.ParseNumber(r.cell(column), ',')
		switch {
		case withPoint && !withComma:
			return '.', nil
		case withComma && !withPoint:
			return ',', nil
		case asPoint != asComma:
			doubtful = &r
		}
	}
	// Commas between the cells show that the point is the decimal mark. Semicolons suggest that it is not.
	if doubtful != nil && (l.delimiter == ';' || l.delimiter != ',' && strings.Contains(doubtful.cell(column), ",")) {
		return 0, fmt.Errorf("line %d: %q may have a decimal mark or a thousands separator; save the figures with commas between the cells",
			doubtful.line, doubtful.cell(column))
	}
	return '.', nil
}

func isBlank(cell string) bool {
	return slices.Contains([]string{"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "failed", "error"}, strings.ToLower(cell))
}

func isNumber(cell string) bool {
	_, withPoint := textin.ParseNumber(cell, '.')
	_, withComma := textin.ParseNumber(cell, ',')
	return withPoint || withComma
}
