// Package ranges reads, writes and adds up ranges files, to which a fleet's recordings are reduced.
// Start with [Read] and [Sum].
//
// A file is a [Listing], which is what llvm-profgen reads, and then [Notes], which it passes over.
package ranges

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/profile"
)

// A File holds one binary's ranges and edges.
type File struct {
	Listing
	// Notes is nil in a file of llvm-profgen's, or of an early release of ours.
	Notes *Notes
}

// A Listing counts from the first page of the binary's code. What lies outside the binary is before that.
type Listing struct{ Ranges, Edges []counting.Span }

// Notes are what a listing cannot say: which build it is of, and all that converting the recordings would use.
type Notes struct {
	Event  string               `json:"event"`
	Source profile.BranchSource `json:"source"`
	counting.Reduced
}

// List returns the listing of a selection whose code starts on the page at base.
func List(x *counting.Selection, base uint64) (l Listing) {
	for _, r := range x.Ranges {
		r.From, r.To = r.From-base, r.To-base
		l.Ranges = append(l.Ranges, r)
	}
	// llvm-profgen has no use for the branches that leave, and puts those from outside at address 1.
	for _, edge := range x.Edges {
		if edge.From == counting.Outside {
			edge.From = 1
		}
		if !x.Plain && edge.To != counting.Outside {
			edge.From, edge.To = edge.From-base, edge.To-base
			l.Edges = append(l.Edges, edge)
		}
	}
	l.sort()
	return l
}

func (l Listing) sort() {
	for _, spans := range [][]counting.Span{l.Ranges, l.Edges} {
		slices.SortStableFunc(spans, func(a, b counting.Span) int {
			return cmp.Or(cmp.Compare(int64(a.From), int64(b.From)), cmp.Compare(a.To, b.To))
		})
	}
}

// plain reports whether it has single instructions and no edges, as plain samples give.
func (l Listing) plain() bool {
	return len(l.Edges) == 0 && !slices.ContainsFunc(l.Ranges, func(r counting.Span) bool { return r.From != r.To })
}

// Text returns the listing as it stands in a file.
func (l Listing) Text() []byte {
	var text []byte
	list := func(spans []counting.Span, separator string) {
		text = fmt.Appendln(text, len(spans))
		for _, s := range spans {
			text = fmt.Appendf(text, "%x%s%x:%d\n", s.From, separator, s.To, s.Count)
		}
	}
	list(l.Ranges, "-")
	list(l.Edges, "->")
	return text
}

// Write writes the file.
func (f *File) Write(w io.Writer) error {
	text := bytes.NewBuffer(f.Text())
	if f.Notes != nil {
		notes, err := f.Notes.encode(text.Bytes())
		if err != nil {
			return err
		}
		writeNotes(text, notes)
	}
	_, err := text.WriteTo(w)
	return err
}

// Assume returns the notes of a file that has none, given the offset in the binary's file of each listed place.
func (l Listing) Assume(offsetOf func(place uint64) uint64) *Notes {
	n := &Notes{Reduced: counting.Reduced{Origin: offsetOf(0), Plain: l.plain(), Accounts: counting.NewAccounting()}}
	for _, r := range l.Ranges {
		r.From, r.To = offsetOf(r.From), offsetOf(r.To)
		n.Ranges = append(n.Ranges, r)
		if n.Plain {
			n.Accounts.Samples.Use(r.Count)
		}
	}
	for _, edge := range l.Edges {
		edge.From, edge.To = offsetOf(edge.From), offsetOf(edge.To)
		n.Edges = append(n.Edges, edge)
	}
	return n
}
