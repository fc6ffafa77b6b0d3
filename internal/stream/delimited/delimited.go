// Package delimited splits CSV and its kin into rows, whatever lies between the
// cells. Call [ReadLines], then [Delimiter], then [Split].
package delimited

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
)

const maxInput = 256 << 20

// ReadLines reads a whole text, as it was saved or pasted.
func ReadLines(r io.Reader) ([]string, error) {
	limited := &io.LimitedReader{R: r, N: maxInput + 1}
	scanner := textin.NewScanner(limited)
	var lines []string
	for scanner.Scan() {
		line := strings.TrimPrefix(scanner.Text(), "\ufeff") // joined files keep their marks
		if strings.ContainsRune(line, 0) {
			return nil, errors.New("this is not text; unpack a compressed file, and save a spreadsheet as CSV")
		}
		if strings.HasPrefix(line, "```") { // a fence is no part of what was pasted
			line = ""
		}
		lines = append(lines, strings.ReplaceAll(line, "\u00a0", " "))
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxInput>>20)
	}
	return lines, scanner.Err()
}

// A Row is a line of a table that has something in it.
type Row struct {
	Line  int
	Cells []string
}

// Cell is empty for a column that the row lacks.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Count returns how many cells match.
func (r Row) Count(match func(string) bool) (n int) {
	for _, cell := range r.Cells {
		if match(cell) {
			n++
		}
	}
	return n
}

// Holding returns the lines, other than comments, that have any of some characters.
func Holding(lines []string, characters string) (data []string) {
	for _, line := range lines {
		if strings.ContainsAny(line, characters) && !strings.HasPrefix(line, "#") {
			data = append(data, strings.Trim(line, " "))
		}
	}
	return data
}

// oneColumn stands for the delimiter of a table that has none.
const oneColumn = '\x1f'

// Delimiter returns what a "sep=" among lines names, or else the first candidate
// that most of data has. List the comma late: numbers and names have commas too.
func Delimiter(lines, data []string, candidates string) rune {
	for _, line := range lines {
		if named, ok := strings.CutPrefix(line, "sep="); ok && len(named) == 1 && strings.Contains(",;|\t", named) {
			return rune(named[0])
		}
	}
	// Most rows of a table whose sides differ in length may have only one cell.
	rare := oneColumn
	for _, delimiter := range candidates {
		n := Row{Cells: data}.Count(func(line string) bool { return HasUnquoted(line, delimiter) })
		if 2*n > len(data) {
			return delimiter
		}
		if n > 0 && rare == oneColumn && delimiter != '|' {
			rare = delimiter
		}
	}
	return rare
}

// HasUnquoted reports whether a line has a delimiter outside double quotes.
func HasUnquoted(line string, delimiter rune) bool {
	quoted := false
	for _, r := range line {
		quoted = quoted != (r == '"')
		if r == delimiter && !quoted {
			return true
		}
	}
	return false
}

// Split returns the rows, without comments and rules, and with their cells trimmed.
func Split(lines []string, delimiter rune) ([]Row, error) {
	clean := make([]string, len(lines))
	for i, line := range lines {
		// A "#" on its own may head a column of row numbers.
		isComment := strings.HasPrefix(line, "#") && (delimiter == ' ' || !strings.HasPrefix(line, "#"+string(delimiter))) &&
			!strings.HasPrefix(line, "#N/A")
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
	var rows []Row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
			if strings.Count(cell, "\n") > 0 && strings.Count(cell, string(delimiter)) > 1 {
				return nil, fmt.Errorf("line %d: a quote is not closed, and swallows the rows below", line)
			}
			if len(cells[i]) > 1 && cells[i][0] == '\'' { // which keeps a spreadsheet from running it
				cells[i] = cells[i][1:]
			}
		}
		if slices.Max(cells) != "" {
			rows = append(rows, Row{line, cells})
		}
	}
}
