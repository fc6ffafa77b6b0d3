package render

import (
	"github.com/proflens/proflens/internal/binary/symname"
)

// Names declares the functions that a document's cells and sentences spell out, so
// that they can be shortened. It shows nothing, and may stand anywhere.
type Names []string

func (Names) block() {}

// printed is the document that text and Markdown show.
func (r Report) printed() Document {
	var names []string
	doc := r.Document().inPrint(&names)
	if r.FullNames {
		return doc.reworded(func(c Cell) Cell { c.Text = c.FullText(); return c }, func(text string) string { return text })
	}
	s := symname.NewShortener(names)
	return doc.reworded(func(c Cell) Cell { return c.Shortened(s) }, s.Text)
}

// inPrint leaves out what only HTML shows, so that no name is longer for a row that is not there.
func (d Document) inPrint(names *[]string) Document {
	declare(d.Blocks, names)
	d.Blocks = mapped(shown(d.Blocks, false), func(block Block) Block {
		if section, ok := block.(Section); ok {
			return Section(Document(section).inPrint(names))
		}
		return block
	})
	return d
}

func declare(blocks []Block, names *[]string) {
	for _, block := range blocks {
		switch block := block.(type) {
		case Names:
			*names = append(*names, block...)
		case variant:
			if !block.html {
				declare(block.blocks, names)
			}
		}
	}
}

// Shortened returns the cell with short names in Text, and what it said before in Full.
func (c Cell) Shortened(s *symname.Shortener) Cell {
	if short := s.Text(c.Text); short != c.Text {
		c.Text, c.Full = short, c.FullText()
	}
	return c
}

// reworded leaves Code as it is, because that is for pasting.
func (d Document) reworded(cell func(Cell) Cell, sentence func(string) string) Document {
	d.Blocks = mapped(d.Blocks, func(block Block) Block {
		switch block := block.(type) {
		case Section:
			return Section(Document(block).reworded(cell, sentence))
		case Paragraph:
			return Paragraph(sentence(string(block)))
		case List:
			return mapped(block, sentence)
		case Facts:
			return mapped(block, func(f Fact) Fact { f.Value = cell(f.Value); return f })
		case *Table:
			table := *block
			table.Rows = mapped(table.Rows, func(row []Cell) []Cell { return mapped(row, cell) })
			return &table
		}
		return block
	})
	return d
}

// mapped is each for a list that must keep its type, as a block must.
func mapped[S ~[]E, E any](list S, change func(E) E) S { return each(list, change) }
