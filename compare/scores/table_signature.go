package scores

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
)

// An outline is the rows of a text that may be a table.
type outline struct {
	delimiter rune
	// start is the line of the header, or of the first row.
	start  int
	titles []row
	// header is nil where there is none.
	header []string
	body   []row
}

func outlineOf(lines []string) (outline, error) {
	o := outline{delimiter: chooseDelimiter(lines)}
	rows, err := splitCells(lines, o.delimiter)
	first := slices.IndexFunc(rows, func(r row) bool { return r.Count(isNumber) > 0 })
	if err != nil || first < 0 {
		return o, err
	}
	at := findHeader(rows)
	if at < 0 {
		o.start, o.titles, o.body = rows[first].Line, rows[:first], rows[first:]
		return o, nil
	}
	o.start, o.titles, o.header = rows[at].Line, rows[:at], rows[at].Cells
	o.body = slices.DeleteFunc(rows[at+1:], func(r row) bool { return slices.Equal(r.Cells, o.header) }) // as in joined files
	return o, nil
}

// doubt says why the text is no table, or returns "". In a table most lines are
// rows of one shape, under short names.
func (o outline) doubt() string {
	data := slices.DeleteFunc(slices.Clone(o.body), func(r row) bool { return !isDataRow(r) })
	known := row{Cells: o.header}.Count(func(name string) bool { return roleByName(name) != "" || nameDirection(name) != "" })
	// Columns that the header calls by our own names outweigh any number of lines above it.
	others := len(o.body) - len(data)
	if known < 2 || o.delimiter == ' ' && 2*known < len(o.header) {
		others += max(0, len(o.titles)-maxTitles)
	}
	switch {
	case !slices.ContainsFunc(o.body, func(r row) bool { return r.Count(isNumber) > 0 }):
		return "it has no column of numbers"
	case others > len(data)+1:
		return fmt.Sprintf("only %d of its %d lines could be rows of a table", len(data), len(o.titles)+len(o.body))
	case slices.ContainsFunc(o.header, isSentence):
		return fmt.Sprintf("line %d has numbers, but what stands above it names no columns", data[0].Line)
	case o.delimiter == ' ' || o.header == nil:
		return o.doubtShape(data, known)
	}
	return ""
}

const (
	maxTitles = 6
	// maxNames is the most cells of text in a row whose header says nothing of them.
	maxNames = 3
)

// doubtShape asks more where there is no header or no separator, since any text has spaces.
func (o outline) doubtShape(data []row, known int) string {
	shape := func(r row) (texts int, ok bool) {
		texts = slices.IndexFunc(r.Cells, func(cell string) bool { return cell != "" && isResult(cell) })
		return texts, o.header != nil || !slices.ContainsFunc(r.Cells[texts:], func(cell string) bool { return !isResult(cell) })
	}
	usual, _ := shape(data[0])
	labels := map[string]bool{}
	odd := 0
	for _, r := range data {
		isPhrase := known == 0 && (len(r.Cells)-r.Count(isResult) > maxNames || r.Count(isOperator) > 0)
		if texts, ok := shape(r); !ok || isPhrase || texts != usual && known == 0 || o.header != nil && len(r.Cells) > len(o.header) {
			odd++
		}
		labels[strings.Join(r.Cells[:min(usual, len(r.Cells))], " ")] = true
	}
	widest := len(slices.MaxFunc(data, func(a, b row) int { return len(a.Cells) - len(b.Cells) }).Cells)
	switch {
	case o.delimiter == ' ' && known == 0 && (len(o.titles) > maxTitles/2 || !isDataRow(o.body[0]) && o.body[0].Count(isBareUnit) == 0):
		return fmt.Sprintf("line %d has numbers, but it stands among other text", data[0].Line)
	case 4*odd > len(data):
		return fmt.Sprintf("the lines with numbers, such as line %d, are not rows of one shape", data[0].Line)
	case o.header != nil && len(o.header) > widest && 2*known < len(o.header):
		return fmt.Sprintf("line %d has numbers, but what stands above it names no columns", data[0].Line)
	case usual > 0 && known == 0 && len(labels) == 1 && (len(data) == 1 && o.delimiter == ' ' || len(o.titles) > 0):
		return fmt.Sprintf("line %d is a phrase with a number, and not a row of a table", data[0].Line)
	}
	return ""
}

func isResult(cell string) bool { return isNumber(cell) || isAbsent(cell) || isFailure(cell) }

func isDataRow(r row) bool {
	return slices.ContainsFunc(r.Cells, func(cell string) bool { return cell != "" && isResult(cell) })
}

func isSentence(cell string) bool {
	name, _ := splitUnit(cell)
	return textin.IsProse(name)
}

func isOperator(cell string) bool {
	return strings.Contains(cell, "=") && strings.Trim(cell, "<=>:!") == ""
}
