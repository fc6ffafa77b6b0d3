// Package render writes a result as text, JSON, Markdown, CSV or HTML. Package
// view describes each result once, as a [Document]; every format is a view of that.
//
// All strings in a Document are plain text. Each format escapes them itself.
package render

import (
	"slices"

	"github.com/proflens/proflens/diagnostic"
)

// A Report is a command's result with its description.
type Report struct {
	Style
	// Result is written as JSON. It must marshal to an object that has no
	// "schema", "warnings" or "diagnostics" key.
	Result      any
	Diagnostics diagnostic.List
	// Owners holds clearer names for the sides with which diagnostics start. JSON keeps the plain ones.
	Owners map[string]string
	// Document is called only for the formats that need it.
	Document func() Document
	// Page, if it is set, describes the result for HTML in place of Document.
	Page func() Document
}

// DescribePage returns what describes the result for HTML.
func (r Report) DescribePage() func() Document {
	if r.Page == nil {
		return r.Document
	}
	return r.Page
}

// A Document is a titled sequence of blocks.
type Document struct {
	Title  string
	Blocks []Block
}

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// A Block is a Heading, Paragraph, List, Code, Facts, *Table or Section, or one of those that only HTML shows.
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
	// Spare names the columns that go below the others, in this order, where text is too narrow for all.
	Spare []string
	// CSVOnly leaves the table out of every other format.
	CSVOnly bool
	// Brief, unless it is 0, is how many rows text and Markdown show. HTML holds
	// all, and starts with that many.
	Brief int
	// Details, in the order of Rows, are what the rows open to in HTML.
	Details []Detail
	// DetailColumns heads the rows of each detail.
	DetailColumns []string
	// About is set where each row is a function.
	About *About
}

// A Detail is more about one row. A row whose detail is empty does not open.
type Detail struct {
	// Functions are those that Notes mention.
	Functions []string
	Notes     List
	Code      Code
	Rows      [][]Cell
}

// A variant is blocks for HTML alone, or for all but HTML.
type variant struct {
	html   bool
	blocks []Block
}

// OnlyHTML leaves blocks out of every format but HTML.
func OnlyHTML(blocks ...Block) Block { return variant{true, blocks} }

// NotHTML leaves blocks out of HTML.
func NotHTML(blocks ...Block) Block { return variant{false, blocks} }

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// numeric reports whether a column holds any number.
func (t *Table) numeric(column int) bool {
	return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return column < len(row) && row[column].Numeric })
}

// shown returns the blocks that people read, in HTML or in print.
func shown(blocks []Block, html bool) []Block {
	var kept []Block
	for _, block := range blocks {
		switch block := block.(type) {
		case variant:
			if block.html == html {
				kept = append(kept, shown(block.blocks, html)...)
			}
		case Names:
		case Figure, Verdict, Claim, Cards, Fold:
			if html {
				kept = append(kept, block)
			}
		case *Table:
			if !html {
				block = block.printed()
			}
			if !block.CSVOnly {
				kept = append(kept, block)
			}
		default:
			kept = append(kept, block)
		}
	}
	return kept
}

// printed is the table as it reads best where it cannot be sorted.
func (t Table) printed() *Table {
	if t.Brief > 0 {
		t.Rows = t.Rows[:min(t.Brief, len(t.Rows))]
	}
	t.Rows = slices.Clone(t.Rows)
	for i, row := range t.Rows {
		for j := 0; j < len(row) && row[j].Ditto; j++ {
			t.Rows[i] = slices.Concat(make([]Cell, j+1), row[j+1:])
		}
	}
	return &t
}

func (Section) block()   {}
func (Heading) block()   {}
func (Paragraph) block() {}
func (List) block()      {}
func (Code) block()      {}
func (Facts) block()     {}
func (Figure) block()    {}
func (variant) block()   {}
func (*Table) block()    {}
