package scores

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A row is a line of a table that has something in it.
type row struct {
	line  int
	cells []string
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (r row) count(match func(string) bool) int {
	n := 0
	for _, cell := range r.cells {
		if match(cell) {
			n++
		}
	}
	return n
}

func isFilled(cell string) bool { return cell != "" }

// oneColumn stands for the delimiter of a table that has none.
const oneColumn = '\x1f'

// chooseDelimiter takes the first candidate that most lines with a digit have.
// The comma comes late, because numbers and names have commas too.
func chooseDelimiter(lines []string) rune {
	var data []string
	for _, line := range lines {
		if named, ok := strings.CutPrefix(line, "sep="); ok && len(named) == 1 && strings.Contains(",;|\t", named) {
			return rune(named[0])
		}
		if strings.ContainsAny(line, "0123456789") && !strings.HasPrefix(line, "#") {
			data = append(data, strings.Trim(line, " "))
		}
	}
	most := func(match func(string) bool) bool { return 2*row{cells: data}.count(match) > len(data) }
	if most(func(line string) bool { return isNumber(strings.Trim(line, "\" \t")) }) && !hasWideHeader(lines) {
		return oneColumn
	}
	for _, delimiter := range "\t;|, " {
		if most(func(line string) bool { return hasUnquoted(line, delimiter) }) {
			return delimiter
		}
	}
	// Most rows of a table whose sides differ in length may have only one cell.
	for _, delimiter := range "\t;, " {
		if slices.ContainsFunc(data, func(line string) bool { return hasUnquoted(line, delimiter) }) {
			return delimiter
		}
	}
	return oneColumn
}

func hasUnquoted(line string, delimiter rune) bool {
	quoted := false
	for _, r := range line {
		if quoted = quoted != (r == '"'); r == delimiter && !quoted {
			return true
		}
	}
	return false
}

// hasWideHeader tells two columns of whole numbers, as in "10,12", from one
// with decimal commas, by the line above the first of them.
func hasWideHeader(lines []string) bool {
	header := ""
	for _, line := range lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if first := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\t;, \"", r) }); len(first) > 0 && isNumber(first[0]) {
			spaced := len(first) > 1 && len(strings.Fields(header)) == len(first) && len(strings.Fields(line)) == len(first) && !isUnit(first[len(first)-1])
			return spaced || strings.ContainsAny(header, "\t;") || hasUnquoted(header, ',') && hasUnquoted(line, ',')
		}
		header = line
	}
	return false
}

func splitRows(lines []string, delimiter rune) ([]row, error) {
	clean := make([]string, len(lines))
	for i, line := range lines {
		// A "#" on its own may head a column of row numbers.
		isComment := strings.HasPrefix(line, "#") && (delimiter == ' ' || !strings.HasPrefix(line, "#"+string(delimiter))) && !strings.HasPrefix(line, "#N/A")
		switch {
		case isComment, strings.HasPrefix(line, "sep="), strings.Trim(line, "|-:= ") == "" && len(line) > 2:
		case delimiter == ' ':
			clean[i] = strings.Join(strings.Fields(line), " ")
		default:
			clean[i] = line
		}
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(clean, "\n")))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
	reader.TrimLeadingSpace = delimiter != '\t' && delimiter != ' '
	var rows []row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		for i, cell := range cells {
			if cells[i] = strings.TrimSpace(cell); strings.Count(cell, "\n") > 0 && strings.Count(cell, string(delimiter)) > 1 {
				return nil, fmt.Errorf("line %d: a quote is not closed, and swallows the rows below", line)
			}
			if len(cells[i]) > 1 && cells[i][0] == '\'' { // which keeps a spreadsheet from running it
				cells[i] = cells[i][1:]
			}
		}
		if slices.ContainsFunc(cells, isFilled) {
			rows = append(rows, row{line, cells})
		}
	}
}

// findHeader returns the index of the row that names the columns, or -1.
// Whatever lies above it is a title.
func findHeader(rows []row) int {
	widths, usual := map[int]int{}, 0
	for _, r := range rows {
		if width := r.count(isFilled); r.count(isNumber) > 0 {
			if widths[width]++; widths[width] >= widths[usual] {
				usual = width
			}
		}
	}
	best, bestScore := -1, 0
	for i, r := range rows {
		filled, named := r.count(isFilled), r.count(func(cell string) bool { return roleByName(cell) != "" })
		numbers := r.count(isNumber)
		if numbers > 0 && (named == 0 || best >= 0 && bestScore >= usual-1 || numbers == 1 && named < 2) {
			if filled >= usual || bestScore > 100 {
				break
			}
			continue
		}
		isData := r.count(func(cell string) bool { return cell != "" && (isAbsent(cell) || isFailure(cell)) }) == filled-named && filled > named
		isUnits := best >= 0 && i == best+1 && r.count(isBareUnit) == filled && usual > 1
		if score := 100*min(named, filled-1) + filled; !isData && !isUnits && filled >= min(usual, max(2, usual-1)) && score >= bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func isBracketed(cell string) bool {
	return len(cell) > 2 && strings.Trim(cell, "()[]") == cell[1:len(cell)-1]
}

// isBareUnit recognises a cell of a row of units below the header.
func isBareUnit(cell string) bool {
	dimension := scaleOf(strings.Trim(cell, "()[]")).dimension
	return dimension == "s" || dimension == "B" && len(cell) > 1 || strings.HasSuffix(dimension, "/s")
}
