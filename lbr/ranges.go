package lbr

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/proflens/proflens/internal/feedback/counting"
)

// Ranges are one binary's ranges and edges, as llvm-profgen writes them with
// --skip-symbolization and reads them with --unsymbolized-profile.
type Ranges struct {
	Ledger
	ranges, edges []counting.Span
	// base is the page on which the executable segment starts.
	base uint64
}

// Ranges returns the execution's ranges, without those that its code rules out.
func (e *Execution) Ranges() *Ranges {
	var base uint64
	if segments := e.ran.Binary.File.CodeSegments(); len(segments) > 0 {
		base = segments[0].Vaddr &^ (counting.PageSize - 1)
	}
	return newRanges(e.ran.Selection, base)
}

// Ranges returns the ranges of the file that the recordings call name, by its
// path or its base name. It needs no binary.
func (c *Counts) Ranges(name string) (*Ranges, error) {
	x, err := c.counts.SelectNamed(name)
	if err != nil {
		return nil, err
	}
	return newRanges(x, counting.PageSize), nil
}

func newRanges(x *counting.Selection, base uint64) *Ranges {
	r := &Ranges{Ledger: x.Accounts, ranges: x.Ranges, base: base}
	if x.Plain {
		return r
	}
	// llvm-profgen has no use for the branches that leave, and puts those from
	// outside at address 1.
	for _, edge := range x.Edges {
		if edge.From == counting.Outside {
			edge.From = 1
		}
		if edge.To != counting.Outside {
			r.edges = append(r.edges, edge)
		}
	}
	slices.SortStableFunc(r.edges, func(a, b counting.Span) int { return cmp.Compare(a.From, b.From) })
	return r
}

// WriteTo writes the text.
func (r *Ranges) WriteTo(w io.Writer) (int64, error) {
	var text bytes.Buffer
	list := func(spans []counting.Span, separator string) {
		fmt.Fprintln(&text, len(spans))
		for _, s := range spans {
			fmt.Fprintf(&text, "%x%s%x:%d\n", s.From-r.base, separator, s.To-r.base, s.Count)
		}
	}
	list(r.ranges, "-")
	list(r.edges, "->")
	return text.WriteTo(w)
}
