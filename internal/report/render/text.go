package render

import (
	"io"
	"strings"
)

var toneEscapes = map[Tone]string{Good: "\x1b[34m", Bad: "\x1b[31m"}

type textWriter struct {
	strings.Builder
	screen
}

func writeText(w io.Writer, doc Document, s screen) error {
	out := &textWriter{screen: s}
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
		w.prose("", string(block), Plain)
	case List:
		for _, item := range block {
			w.prose("- ", item, Plain)
		}
	case Code:
		for _, line := range block {
			w.line("    " + Printable(line))
		}
	case Facts:
		w.facts(block)
	case *Table:
		w.table(block)
	}
}

func (w *textWriter) line(line string) {
	w.WriteString(strings.TrimRight(line, " "))
	w.WriteByte('\n')
}

func (w *textWriter) styled(escape, plain string) string {
	if !w.colour || escape == "" || plain == "" {
		return plain
	}
	return escape + plain + "\x1b[0m"
}

func (w *textWriter) heading(heading string) {
	for _, line := range w.wrap(Printable(heading), 0) {
		w.line(w.styled("\x1b[1m", line))
	}
}

// prose hangs the lines after the first under the end of the marker.
func (w *textWriter) prose(marker, sentences string, tone Tone) {
	indent := displayWidth(marker)
	for _, line := range w.wrap(Printable(sentences), indent) {
		w.line(marker + w.styled(toneEscapes[tone], line))
		marker = strings.Repeat(" ", indent)
	}
}

func (w *textWriter) facts(facts Facts) {
	width := 0
	for _, fact := range facts {
		width = max(width, displayWidth(Printable(fact.Name)))
	}
	for _, fact := range facts {
		name := Printable(fact.Name)
		w.prose(name+":"+strings.Repeat(" ", width-displayWidth(name)+len(gutter)), fact.Value.Text, fact.Value.Tone)
	}
}
