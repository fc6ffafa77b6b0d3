// Package figures reads a table with a figure for each function.
package figures

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/delimited"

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

// A File has been read, and may give several tables. It may have been a pipe.
type File struct {
	path  string
	lines []string
}

// Open reads a file.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines, err := delimited.ReadLines(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &File{path, lines}, nil
}

// Table takes the figures under a heading, or the first ones if that is "".
func (f *File) Table(column string) (*Table, error) {
	table, err := parse(f.lines, column)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	table.Diagnostics = warn.About(f.path, table.Diagnostics...)
	return table, nil
}

func parse(lines []string, column string) (*Table, error) {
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
		figure, cell := Figure{File: r.Cell(l.file), Function: r.Cell(l.function)}, r.Cell(value)
		number, ok := textin.ParseNumber(cell, decimal)
		switch {
		case slices.Equal(r.Cells, l.header.Cells):
			continue // several reports were joined
		case slices.ContainsFunc(r.Cells[min(l.width, len(r.Cells)):], func(cell string) bool { return cell != "" }):
			return nil, fmt.Errorf("line %d has %d cells, not %d; put a name that holds %q in double quotes", r.Line, len(r.Cells), l.width,
				l.delimiter)
		case figure.Function == "" || figure.Function == "Total" || figure.Function == "TOTAL":
			table.Diagnostics.Add(warn.FigureWithoutFunction.New(r.Line))
			continue
		case ok:
			figure.Value = &number
		case !isBlank(cell):
			return nil, fmt.Errorf("line %d: %.40q is not a number", r.Line, cell)
		}
		table.Figures = append(table.Figures, figure)
	}
	return table, nil
}

// decimalMark learns it from a number that can be read only one way.
func (l *layout) decimalMark(column int) (rune, error) {
	var doubtful *record
	for _, r := range l.records {
		asPoint, withPoint := textin.ParseNumber(r.Cell(column), '.')
		asComma, withComma := textin.ParseNumber(r.Cell(column), ',')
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
	if doubtful != nil && (l.delimiter == ';' || l.delimiter != ',' && strings.Contains(doubtful.Cell(column), ",")) {
		return 0, fmt.Errorf("line %d: %q may have a decimal mark or a thousands separator; save the figures with commas between the cells",
			doubtful.Line, doubtful.Cell(column))
	}
	return '.', nil
}

func isBlank(cell string) bool {
	return slices.Contains([]string{"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "failed", "error"}, strings.ToLower(cell))
}
