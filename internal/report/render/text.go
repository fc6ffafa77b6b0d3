package render

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/text"
)

const proseWidth = 100

var toneEscapes = map[Tone]string{Good: "\x1b[34m", Bad: "\x1b[31m"}

type textWriter struct {
	strings.Builder
	colour bool
}

func writeText(w io.Writer, doc Document, colour bool) error {
	out := &textWriter{colour: colour}
	out.document(doc)
	_, err := io.WriteString(w, out.String())
	return err
}

func (w *textWriter) document(doc Document) {
	if doc.Title != "" {
		w.heading(doc.Title)
	}
	afterHeading := false
	for _, block := range shown(doc.Blocks, false) {
		if w.Len() > 0 && !afterHeading {
			w.line("")
		}
		w.block(block)
		_, afterHeading = block.(Heading)
	}
}

func (w *textWriter) block(block Block) {
	switch block := block.(type) {
	case Section:
		w.document(Document{Title: "== " + block.Title, Blocks: block.Blocks})
	case Heading:
		w.heading(string(block))
	case Paragraph:
		w.prose("", string(block))
	case List:
		for _, item := range block {
			w.prose("- ", item)
		}
	case Code:
		for _, line := range block {
			w.line("    " + Printable(line))
		}
	case Facts:
		rows := make([][]Cell, len(block))
		for i, fact := range block {
			rows[i] = []Cell{Text(fact.Name + ":"), fact.Value}
		}
		w.columns(rows, []bool{false, false})
	case *Table:
		w.table(block)
	}
}

func (w *textWriter) line(line string) {
	w.WriteString(strings.TrimRight(line, " "))
	w.WriteByte('\n')
}

func (w *textWriter) styled(escape, plain string) string {
	if !w.colour || escape == "" {
		return plain
	}
	return escape + plain + "\x1b[0m"
}

func (w *textWriter) heading(heading string) { w.line(w.styled("\x1b[1m", Printable(heading))) }

// prose wraps only on a terminal, so that scripts can search whole sentences.
// It never breaks a word, which may be a path or a name to copy.
func (w *textWriter) prose(marker, sentences string) {
	line := marker
	for word := range strings.SplitSeq(Printable(sentences), " ") {
		if w.colour && len(line) > len(marker) && len(line)+len(word) > proseWidth {
			w.line(line)
			line = strings.Repeat(" ", len(marker))
		}
		line += word + " "
	}
	w.line(line)
}

func (w *textWriter) table(table *Table) {
	if table.Title != "" {
		w.heading(table.Title)
	}
	header := make([]Cell, len(table.Columns))
	right := make([]bool, len(table.Columns))
	for i, name := range table.Columns {
		header[i], right[i] = Text(name), table.numeric(i)
	}
	w.columns(append([][]Cell{header}, table.Rows...), right)
}

func (w *textWriter) columns(rows [][]Cell, right []bool) {
	widths := make([]int, len(right))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], displayWidth(Printable(cell.Text)))
		}
	}
	for _, row := range rows {
		parts := make([]string, len(row))
		for i, cell := range row {
			plain := Printable(cell.Text)
			parts[i] = w.styled(toneEscapes[cell.Tone], plain)
			if right[i] {
				parts[i] = strings.Repeat(" ", widths[i]-displayWidth(plain)) + parts[i]
			} else if i < len(row)-1 {
				parts[i] += strings.Repeat(" ", widths[i]-displayWidth(plain))
			}
		}
		w.line(strings.Join(parts, "  "))
	}
}

// displayWidth skips the slow search for wide characters where there can be none.
func displayWidth(printable string) int {
	if utf8.RuneCountInString(printable) == len(printable) {
		return len(printable)
	}
	return text.StringWidth(printable)
}
