package lbr

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile"
)

const pageSize = 4096

// Ranges are one binary's ranges and edges, as llvm-profgen writes them with
// --skip-symbolization and reads them with --unsymbolized-profile.
type Ranges struct {
	Ledger
	ranges, edges []span
	// base is the page on which the executable segment starts.
	base uint64
}

// Ranges returns the execution's ranges, without those that its code rules out.
func (e *Execution) Ranges() *Ranges {
	x := &extract{ranges: e.ranges, plain: e.plain, Ledger: e.Ledger}
	for _, edge := range e.edges {
		x.edges = append(x.edges, edge.span)
	}
	return newRanges(x, e.binary.codeStart()&^(pageSize-1))
}

// Ranges returns the ranges of the file that the recordings call name, by its
// path or its base name. It needs no binary.
func (c *Counts) Ranges(name string) (*Ranges, error) {
	if err := c.usable(); err != nil {
		return nil, err
	}
	named, err := c.filesCalled(name)
	if err != nil {
		return nil, err
	}
	fates, firstPage := make([]fate, len(c.files)), uint64(outside)
	for i, m := range c.files {
		if fates[i] = otherFate(m); slices.Contains(named, m) {
			fates[i], firstPage = fate{used: true}, min(firstPage, whole(m).Offset)
		}
	}
	// The link address is unknown, so assume the usual one: the second page.
	x := c.extract(fates, func(p place) uint64 { return p.offset - firstPage + pageSize })
	if err := x.emptiness(name); err != nil {
		return nil, err
	}
	return newRanges(x, pageSize), nil
}

// filesCalled returns the mappings of one build, or none.
func (c *Counts) filesCalled(name string) ([]*profile.Mapping, error) {
	var named []*profile.Mapping
	for _, matches := range []func(*profile.Mapping) bool{
		func(m *profile.Mapping) bool { return m.Path == name },
		func(m *profile.Mapping) bool { return m.Path != "" && m.DSO() == path.Base(name) },
	} {
		if len(named) == 0 {
			named = slices.DeleteFunc(slices.Clone(c.files), func(m *profile.Mapping) bool { return m.Kernel || !matches(m) })
		}
	}
	for _, m := range named {
		first := named[0]
		id, firstID := strings.TrimRight(m.BuildID, "0"), strings.TrimRight(first.BuildID, "0")
		switch {
		case m.End == 0:
			return nil, fmt.Errorf("the recording does not say where %s was mapped; give the file itself with --binary, or run perf script with --show-mmap-events", name)
		case id != "" && firstID != "" && id != firstID, cmp.Or(id, firstID) == "" && m.Path != first.Path:
			return nil, fmt.Errorf("%s names two files, %s and %s; give the whole path, or the file itself, with --binary", name, describe(first), describe(m))
		}
	}
	return named, nil
}

func describe(m *profile.Mapping) string {
	if m.BuildID == "" {
		return m.Path
	}
	return fmt.Sprintf("%s (build ID %s)", m.Path, m.BuildID)
}

func newRanges(x *extract, base uint64) *Ranges {
	r := &Ranges{Ledger: x.Ledger, ranges: x.ranges, base: base}
	if x.plain {
		return r
	}
	// llvm-profgen has no use for the branches that leave, and puts those from
	// outside at address 1.
	for _, edge := range x.edges {
		if edge.from == outside {
			edge.from = 1
		}
		if edge.to != outside {
			r.edges = append(r.edges, edge)
		}
	}
	slices.SortStableFunc(r.edges, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	return r
}

// WriteTo writes the text.
func (r *Ranges) WriteTo(w io.Writer) (int64, error) {
	var text bytes.Buffer
	list := func(spans []span, separator string) {
		fmt.Fprintln(&text, len(spans))
		for _, s := range spans {
			fmt.Fprintf(&text, "%x%s%x:%d\n", s.from-r.base, separator, s.to-r.base, s.count)
		}
	}
	list(r.ranges, "-")
	list(r.edges, "->")
	return text.WriteTo(w)
}
