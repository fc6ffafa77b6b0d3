package render

import (
	"slices"
	"strings"
)

const gutter = "  "

// A textColumn is a table's column as it is printed. Its first cell is its heading.
type textColumn struct {
	cells []Cell
	// A leading column is text before any number, and names its row.
	numeric, leading bool
	// natural is the width of its widest cell, and width what it gets.
	natural, width int
	// usual is the width that half of its cells fit.
	usual int
}

func textColumns(table *Table) []*textColumn {
	columns := make([]*textColumn, len(table.Columns))
	for i, name := range table.Columns {
		c := &textColumn{cells: make([]Cell, 1+len(table.Rows)), numeric: table.numeric(i)}
		c.cells[0], c.leading = Text(name), !c.numeric && (i == 0 || columns[i-1].leading)
		for n, row := range table.Rows {
			if i < len(row) {
				c.cells[1+n] = row[i]
			}
		}
		widths := make([]int, len(c.cells))
		for n := range c.cells {
			c.cells[n].Text = Printable(c.cells[n].Text)
			widths[n] = displayWidth(c.cells[n].Text)
		}
		slices.Sort(widths)
		c.natural, c.usual = widths[len(widths)-1], widths[len(widths)/2]
		c.width, columns[i] = c.natural, c
	}
	return columns
}

func (w *textWriter) table(table *Table) {
	if table.Title != "" {
		w.heading(table.Title)
	}
	columns := textColumns(table)
	if w.whole {
		w.panel(columns)
		return
	}
	for i, panel := range panels(columns, table.Spare, w.width) {
		if i > 0 {
			w.line("")
		}
		squeeze(panel, w.width)
		w.panel(panel)
	}
}

func (w *textWriter) panel(columns []*textColumn) {
	if len(columns) == 0 {
		return
	}
	lines := make([][][]string, len(columns))
	for i, c := range columns {
		lines[i] = c.lines()
	}
	parts := make([]string, len(columns))
	for row := range columns[0].cells {
		for line, more := 0, true; more; line++ {
			more = false
			for i, c := range columns {
				text := ""
				if own := lines[i][row]; line < len(own) {
					text, more = own[line], more || line+1 < len(own)
				}
				padding := strings.Repeat(" ", max(c.width-displayWidth(text), 0))
				if text = w.styled(toneEscapes[c.cells[row].Tone], text); c.numeric {
					parts[i] = padding + text
				} else {
					parts[i] = text + padding
				}
			}
			w.line(strings.Join(parts, gutter))
		}
	}
}

// lines fits each cell to the column. Names and paths are cut, unless two would then read alike, and the rest is wrapped.
func (c *textColumn) lines() [][]string {
	lines, sources := make([][]string, len(c.cells)), map[string][]string{}
	for n, cell := range c.cells {
		switch isName := cell.Full != "" || strings.Contains(cell.Text, "::") || !strings.Contains(cell.Text, " "); {
		case c.width == c.natural || displayWidth(cell.Text) <= c.width:
			lines[n] = []string{cell.Text}
		case isName:
			cut := cutName(cell.Text, c.width)
			if lines[n] = []string{cut}; !slices.Contains(sources[cut], cell.Text) && len(sources[cut]) < 2 {
				sources[cut] = append(sources[cut], cell.Text)
			}
		default:
			lines[n] = wrapCell(cell.Text, c.width)
		}
	}
	for n, cell := range c.cells {
		if len(sources[lines[n][0]]) > 1 {
			lines[n] = wrapCell(cell.Text, c.width)
		}
	}
	return lines
}

// cutName keeps the end, which names the function or the file, and where it can from the start of a scope.
// A remark after the name goes first.
func cutName(name string, width int) string {
	if at := remarkAt(name); at > 0 {
		if name = name[:at] + " …"; displayWidth(name) <= width {
			return name
		}
	}
	end := tail(name, width-1)
	for _, mark := range []string{"::", "/"} {
		if at := strings.Index(end, mark); at >= 0 && at <= len(end)/2 {
			return "…" + end[at:]
		}
	}
	return "…" + end
}

// remarkAt finds " (also g)" or ", with g" after a name, outside its brackets. It is 0 without one.
func remarkAt(name string) int {
	depth := 0
	for i, r := range name {
		switch {
		case depth == 0 && (strings.HasPrefix(name[i:], " (") || strings.HasPrefix(name[i:], ", ")):
			return i
		case strings.ContainsRune("<([", r):
			depth++
		case strings.ContainsRune(">)]", r):
			depth = max(depth-1, 0)
		}
	}
	return 0
}

func wrapCell(text string, width int) (lines []string) {
	for _, line := range fill(text, width, " ") {
		for displayWidth(line) > width {
			start := head(line, width)
			lines, line = append(lines, start), line[len(start):]
		}
		lines = append(lines, line)
	}
	return lines
}
