package figures

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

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

// findLayout takes the delimiter that splits most lines into names and numbers.
// The comma comes last, because names and numbers have commas too.
func findLayout(lines []string) (*layout, error) {
	var best *layout
	most := 0
	for _, delimiter := range "\t;|," {
		records, fitting := split(lines, delimiter), 0
		for _, r := range records {
			if isData(r) {
				fitting++
			}
		}
		if fitting > most && (best == nil || 2*most < fitting) {
			best, most = &layout{delimiter: delimiter, records: records}, fitting
		}
	}
	if best == nil {
		return nil, errors.New("no row has a function and a figure; write rows such as main,120 under the header function,cost")
	}
	best.findHeader()
	return best, nil
}

func isData(r record) bool {
	return slices.ContainsFunc(r.cells, isNumber) && slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) })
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
	at := slices.IndexFunc(l.records, func(r record) bool { return functionColumn(r.cells) >= 0 && len(r.cells) > 1 && !isData(r) })
	if at >= 0 {
		l.header, l.records = l.records[at], l.records[at+1:]
		l.function, l.width = functionColumn(l.header.cells), len(l.header.cells)
		l.file = headed(l.header.cells, "file", "filename", "object", "unit", "module", "binary", "path", "source")
		return
	}
	// The last names before the figures are the functions, and any before those the files.
	at = slices.IndexFunc(l.records, isData)
	first := l.records[at]
	for at > 0 && len(l.records[at-1].cells) == len(first.cells) && isBlank(l.records[at-1].cell(len(first.cells)-1)) && len(l.records[at-1].cell(len(first.cells)-1)) > 0 {
		at--
	}
	if at > 0 && len(l.records[at-1].cells) == len(first.cells) {
		l.header = l.records[at-1]
	}
	l.records, l.width, l.function, l.file = l.records[at:], len(first.cells), -1, -1
	for i, cell := range first.cells {
		if !isNumber(cell) && !isBlank(cell) {
			l.file, l.function = l.function, i
		}
	}
}

// valueColumn notes its choice in the table.
func (l *layout) valueColumn(wanted string, table *Table) (int, error) {
	var columns []int
	var headings []string
	for i := range l.width {
		heading := l.header.cell(i)
		// A first column without a heading numbers the rows.
		isIndex := i == 0 && l.header.cells != nil && (heading == "" || heading == "#")
		if i != l.function && i != l.file && !isIndex && slices.ContainsFunc(l.records, func(r record) bool { return isNumber(r.cell(i)) }) {
			columns, headings = append(columns, i), append(headings, heading)
		}
	}
	at := 0
	switch {
	case len(columns) == 0:
		return 0, errors.New("no column holds figures")
	case wanted != "" && l.header.cells != nil:
		if at = headed(headings, normal(wanted)); at < 0 {
			return 0, fmt.Errorf("no column of figures is headed %q; --metric can name %s", wanted, words.List(headings, 10))
		}
	case len(columns) > 1 && l.header.cells == nil:
		return 0, fmt.Errorf("line %d has several figures; add a header such as function,cost", l.records[0].line)
	case len(columns) > 1:
		table.Chosen = true
		table.Diagnostics.Add(warn.FigureColumnChosen.New(headings[0], words.List(headings[1:], 10)))
	}
	table.Column = headings[at]
	return columns[at], nil
}
