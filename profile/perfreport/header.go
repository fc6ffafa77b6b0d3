package perfreport

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A header names the columns: all of them, and those of each kind, in order.
type header struct {
	columns, shares, numbers, texts []string
	// widths are those of the columns, if the line of dots was there.
	widths []int
	// separator is the character given to perf's -t, if any.
	separator string
}

// wholeHeading completes a heading that perf report -w has cut.
func wholeHeading(name string) string {
	for _, whole := range []string{"Command", "Shared Object", "Symbol",
		"Source:Line", "Overhead", "Children", "Self", "Samples", "Period"} {
		if len(name) > 1 && strings.HasPrefix(whole, name) {
			return whole
		}
	}
	return name
}

// parseColumns returns nil for a line that does not name columns.
func parseColumns(line string) *header {
	line = strings.TrimSpace(strings.TrimPrefix(line, "#"))
	if !slices.ContainsFunc([]string{"Overhead", "Children", "Self", "Latency"},
		func(name string) bool { return strings.Contains(line, name) }) {
		return nil
	}
	h := new(header)
	names := patterns().column.FindAllString(line, -1)
	if next := strings.TrimSpace(strings.TrimPrefix(line, names[0])); next != "" && strings.ContainsAny(next[:1], ",;|") {
		h.separator = next[:1]
	}
	for _, name := range names {
		name = wholeHeading(name)
		h.columns = append(h.columns, name)
		switch name {
		case "Overhead", "Children", "Self", "Latency", "sys", "usr", "guest sys", "guest usr":
			h.shares = append(h.shares, name)
		case "Samples", "Period":
			h.numbers = append(h.numbers, name)
		default:
			h.texts = append(h.texts, name)
		}
	}
	// A sentence may use these words too.
	plain := slices.DeleteFunc(slices.Clone(h.texts), func(name string) bool { return name != strings.ToLower(name) })
	if len(h.shares) == 0 || !slices.ContainsFunc(h.texts, namesCode) || 2*len(plain) > len(h.columns) ||
		slices.Contains(h.texts, h.columns[0]) && !namesCode(h.columns[0]) && h.columns[0] != "CPU" {
		return nil
	}
	return h
}

func namesCode(column string) bool {
	return strings.HasSuffix(column, "Command") || strings.HasSuffix(column, "Symbol") || strings.HasSuffix(column, "Object") ||
		column == "Source:Line"
}

// measure takes the line of dots below the headings.
func (h *header) measure(dots string) {
	h.widths = nil
	for _, column := range strings.Fields(dots) {
		h.widths = append(h.widths, len(column))
	}
}

// parseRow reads a line by the columns, in any order. One that does not fit them may still start with its figures.
func (h *header) parseRow(line string) (row, bool) {
	if h.separator != "" && !strings.HasPrefix(line, "#") {
		line = strings.ReplaceAll(line, h.separator, "  ")
	}
	cells := splitCells(line)
	// Each event of a group has a figure in each column of figures.
	figures := len(h.shares) + len(h.numbers)
	if figures == 0 || len(cells) < len(h.columns) || (len(cells)-len(h.texts))%figures != 0 {
		return parseRow(line)
	}
	members := (len(cells) - len(h.texts)) / figures
	var shares, numbers, texts []string
	for _, column := range h.columns {
		switch {
		case slices.Contains(h.shares, column):
			shares, cells = append(shares, cells[:members]...), cells[members:]
		case slices.Contains(h.numbers, column):
			numbers, cells = append(numbers, cells[:members]...), cells[members:]
		default:
			texts, cells = append(texts, strings.TrimSpace(cells[0])), cells[1:]
		}
	}
	r, _ := parseRow(strings.Join(slices.Concat(shares, numbers, []string{"-"}), " "))
	if len(r.shares) != len(shares) || len(r.numbers) != len(numbers) {
		return parseRow(line)
	}
	r.cells, r.marked = texts, patterns().mark.MatchString(line)
	return r, true
}

// cutNames lists the names that fill their column. The longest name does so
// in any listing, but nothing tells it from one that perf report -w has cut.
func (t *table) cutNames() (names []string) {
	if len(t.widths) != len(t.columns) {
		return nil
	}
	for _, r := range t.rows {
		for i, cell := range r.cells {
			if namesCode(t.texts[i]) && utf8.RuneCountInString(cell) == t.widths[slices.Index(t.columns, t.texts[i])] {
				names = append(names, strings.TrimPrefix(cell, "[.] "))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
