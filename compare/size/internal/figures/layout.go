package figures

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/delimited"
	"github.com/proflens/proflens/internal/stream/textin"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

type record = delimited.Row

// A layout says where a table's parts are.
type layout struct {
	delimiter rune
	// header has no cells if there is none.
	header  record
	records []record
	width   int
	// file is -1 if there is no such column.
	function, file int
}

func findLayout(lines []string) (*layout, error) {
	const candidates = "\t;|,"
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ") // or a closing quote would not end its cell
	}
	delimiter := delimited.Delimiter(lines, delimited.Holding(lines, candidates), candidates)
	records, err := delimited.Split(lines, delimiter)
	if err != nil || !slices.ContainsFunc(records, isData) {
		return nil, cmp.Or(err,
			errors.New("no row has a function and a figure; write rows such as main,120 under the header function,cost"))
	}
	isRule := func(r record) bool { return strings.Trim(strings.Join(r.Cells, ""), "-:") == "" }
	l := &layout{delimiter: delimiter, records: slices.DeleteFunc(records, isRule)}
	l.findHeader()
	return l, nil
}

func isData(r record) bool {
	return slices.ContainsFunc(r.Cells, textin.IsNumber) &&
		slices.ContainsFunc(r.Cells, func(cell string) bool { return cell != "" && !textin.IsNumber(cell) })
}

func headed(cells []string, names ...string) int {
	for _, name := range names {
		if i := slices.IndexFunc(cells, func(cell string) bool { return normal(cell) == name }); i >= 0 {
			return i
		}
	}
	return -1
}

func normal(heading string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _-", r) {
			return -1
		}
		return r
	}, strings.ToLower(heading))
}

func functionColumn(cells []string) int {
	return headed(cells, "function", "functionname", "func", "symbol", "symbolname", "method", "methodname", "name")
}

// findHeader drops the titles above the header, or above the first figure.
func (l *layout) findHeader() {
	at := slices.IndexFunc(l.records, func(r record) bool { return functionColumn(r.Cells) >= 0 && len(r.Cells) > 1 && !isData(r) })
	if at >= 0 {
		l.header, l.records = l.records[at], l.records[at+1:]
		l.function, l.width = functionColumn(l.header.Cells), len(l.header.Cells)
		l.file = headed(l.header.Cells, "file", "filename", "object", "unit", "module", "binary", "path", "source")
		return
	}
	// The last names before the figures are the functions, and any before those the files.
	at = slices.IndexFunc(l.records, isData)
	first := l.records[at]
	for at > 0 && len(l.records[at-1].Cells) == len(first.Cells) && isBlank(l.records[at-1].Cell(len(first.Cells)-1)) &&
		len(l.records[at-1].Cell(len(first.Cells)-1)) > 0 {
		at--
	}
	if at > 0 && len(l.records[at-1].Cells) == len(first.Cells) {
		l.header = l.records[at-1]
	}
	l.records, l.width, l.function, l.file = l.records[at:], len(first.Cells), -1, -1
	for i, cell := range first.Cells {
		if !textin.IsNumber(cell) && !isBlank(cell) {
			l.file, l.function = l.function, i
		}
	}
}

// valueColumn notes its choice in the table.
func (l *layout) valueColumn(wanted string, table *Table) (int, error) {
	var columns []int
	var headings []string
	for i := range l.width {
		heading := l.header.Cell(i)
		// A first column without a heading numbers the rows.
		isIndex := i == 0 && l.header.Cells != nil && (heading == "" || heading == "#")
		if i != l.function && i != l.file && !isIndex &&
			slices.ContainsFunc(l.records, func(r record) bool { return textin.IsNumber(r.Cell(i)) }) {
			columns, headings = append(columns, i), append(headings, heading)
		}
	}
	at := 0
	switch {
	case len(columns) == 0:
		return 0, errors.New("no column holds figures")
	case wanted != "" && l.header.Cells != nil:
		at = headed(headings, normal(wanted))
		if at < 0 {
			return 0, fmt.Errorf("no column of figures is headed %q; --metric can name %s", wanted, words.List(headings, 10))
		}
	case len(columns) > 1 && l.header.Cells == nil:
		return 0, fmt.Errorf("line %d has several figures; add a header such as function,cost", l.records[0].Line)
	case len(columns) > 1:
		table.Chosen = true
		table.Diagnostics.Add(warn.FigureColumnChosen.New(headings[0], words.List(headings[1:], 10)))
	}
	table.Column = headings[at]
	return columns[at], nil
}
