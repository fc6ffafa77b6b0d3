// Package render writes a result as text, JSON, Markdown, CSV or HTML. Package
// view describes each result once, as a [Document]; every format is a view of that.
//
// All strings in a Document are plain text. Each format escapes them itself.
package render

// A Report is a command's result with its description.
type Report struct {
	// Result is written as JSON. It must marshal to an object that has neither
	// a "schema" nor a "warnings" key.
	Result   any
	Warnings []string
	// Document is called only for the formats that need it.
	Document func() Document
}

// A Document is a titled sequence of blocks.
type Document struct {
	Title  string
	Blocks []Block
}

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// A Block is a Heading, Paragraph, List, Code, Facts, *Table or Section.
type Block interface{ block() }

// A Section is a document within a document, such as one step of an investigation.
type Section Document

// A Heading starts a part of a document or section.
type Heading string

// A Paragraph is one or more sentences.
type Paragraph string

// A List is a list of sentences.
type List []string

// Code is lines that keep their layout, such as commands to copy.
type Code []string

// Facts are named values, shown one to a line.
type Facts []Fact

// A Fact is one named value.
type Fact struct {
	Name  string
	Value Cell
}

// A Table is rows of cells. A column is aligned to the right if it holds numbers.
type Table struct {
	Title   string
	Columns []string
	Rows    [][]Cell
	// Main marks the table that CSV holds, where it is not the document's first.
	Main bool
	// CSVOnly leaves the table out of every other format.
	CSVOnly bool
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// numeric reports whether a column holds any number.
func (t *Table) numeric(column int) bool {
	for _, row := range t.Rows {
		if column < len(row) && row[column].Numeric {
			return true
		}
	}
	return false
}

// shown returns the blocks that people read.
func (d *Document) shown() []Block {
	var blocks []Block
	for _, block := range d.Blocks {
		if table, ok := block.(*Table); !ok || !table.CSVOnly {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (Section) block()   {}
func (Heading) block()   {}
func (Paragraph) block() {}
func (List) block()      {}
func (Code) block()      {}
func (Facts) block()     {}
func (*Table) block()    {}
