package render

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
)

// Names declares the functions that a document's cells and sentences spell out, so
// that they can be shortened. It shows nothing, and may stand anywhere.
type Names []string

func (Names) block() {}

// Shortener tells apart all the names that the document declares.
func (d Document) Shortener() *symname.Shortener { return symname.NewShortener(declared(d.Blocks)) }

func declared(blocks []Block) (names []string) {
	for _, block := range blocks {
		switch block := block.(type) {
		case Names:
			names = append(names, block...)
		case Section:
			names = append(names, declared(block.Blocks)...)
		case variant:
			names = append(names, declared(block.blocks)...)
		}
	}
	return names
}

// Shortened returns the cell with short names in Text, and what it said before in Full.
func (c Cell) Shortened(s *symname.Shortener) Cell {
	if short := s.Text(c.Text); short != c.Text {
		c.Text, c.Full = short, c.FullText()
	}
	return c
}

// Shortened returns a copy with short names in its sentences and cells. Code is for pasting, and stays as it is.
func (d Document) Shortened(s *symname.Shortener) Document {
	d.Blocks = mapped(d.Blocks, func(block Block) Block { return shortened(block, s) })
	return d
}

func shortened(block Block, s *symname.Shortener) Block {
	switch block := block.(type) {
	case Section:
		return Section(Document(block).Shortened(s))
	case variant:
		block.blocks = Document{Blocks: block.blocks}.Shortened(s).Blocks
		return block
	case Paragraph:
		return Paragraph(s.Text(string(block)))
	case List:
		return mapped(block, s.Text)
	case Facts:
		return mapped(block, func(f Fact) Fact { return Fact{Name: f.Name, Value: f.Value.Shortened(s)} })
	case *Table:
		row := func(cells []Cell) []Cell { return mapped(cells, func(c Cell) Cell { return c.Shortened(s) }) }
		table := *block
		table.Rows = mapped(table.Rows, row)
		table.Details = mapped(table.Details, func(d Detail) Detail {
			d.Notes, d.Rows = mapped(d.Notes, s.Text), mapped(d.Rows, row)
			return d
		})
		return &table
	}
	return block
}

func mapped[S ~[]E, E any](list S, change func(E) E) S {
	list = slices.Clone(list)
	for i := range list {
		list[i] = change(list[i])
	}
	return list
}
