package lbr

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// An Edge is a branch that was taken to one target.
type Edge struct {
	// From and To have their symbols where those can be found.
	From, To *profile.Location
	Count    int64
	// Judged counts the times that the hardware said whether it had predicted the branch.
	Judged, Mispredicted int64
	// Loop says how surely the edge closes a loop: Exact by the instruction,
	// Inferred without the binary, and Unknown if it is not known to.
	Loop profile.Confidence
}

// NamedEdges returns every edge of the recording p, the most frequent first, and
// diagnostics about their symbols.
func (c *Counts) NamedEdges(symbolizer *symbolize.Symbolizer, p *profile.Profile) ([]Edge, diagnostic.List, error) {
	pairs := make([]pair, 0, len(c.edges))
	for ends := range c.edges {
		pairs = append(pairs, ends)
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(c.edges[b].count, c.edges[a].count), comparePlaces(a.from, b.from), comparePlaces(a.to, b.to))
	})
	// The symbolizer weighs its warnings by samples, so give it the edges as such.
	named := *p
	named.Locations, named.Samples, named.Warnings, named.Diagnostics = nil, nil, nil, nil
	index := map[place]int32{}
	for _, edge := range pairs {
		for _, at := range []place{edge.from, edge.to} {
			if _, known := index[at]; !known {
				index[at] = int32(len(named.Locations))
				named.Locations = append(named.Locations, c.location(at))
			}
		}
		count := c.edges[edge].count
		named.Samples = append(named.Samples, profile.Sample{Stack: []int32{index[edge.from]}, Count: count, Value: count})
	}
	symbolizer.Resolve(&named, symbolize.Lines)
	edges := make([]Edge, len(pairs))
	for i, ends := range pairs {
		t := c.edges[ends]
		edges[i] = Edge{
			From: &named.Locations[index[ends.from]], To: &named.Locations[index[ends.to]],
			Count: t.count, Judged: t.judged, Mispredicted: t.mispredicted,
		}
	}
	loops := newLoopFinder(c.newMatcher(symbolizer))
	return edges, warn.Of(named.Warnings, named.Diagnostics), elffile.Guard(func() error {
		for i, ends := range pairs {
			edges[i].Loop = loops.judge(ends, &edges[i])
		}
		return nil
	})
}

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.offset, b.offset))
}

func (c *Counts) location(at place) profile.Location {
	m := c.files[at.file]
	l := profile.Location{Mapping: m, Address: at.offset - m.Offset + m.Start}
	if m == unmappedUser {
		l.Mapping = nil
	}
	return l
}

// A loopFinder tells loops from the other branches that go backwards: calls,
// returns, and jumps back from cold code.
type loopFinder struct {
	*matcher
	// ends lists where the ranges from each place end, and targets where each branch went.
	ends, targets map[place][]place
}

func newLoopFinder(m *matcher) *loopFinder {
	l := &loopFinder{matcher: m, ends: map[place][]place{}, targets: map[place][]place{}}
	for r := range m.ranges {
		l.ends[r.from] = append(l.ends[r.from], r.to)
	}
	for e := range m.edges {
		l.targets[e.from] = append(l.targets[e.from], e.to)
	}
	return l
}

func (l *loopFinder) judge(ends pair, edge *Edge) profile.Confidence {
	if ends.from.file != ends.to.file || ends.to.offset > ends.from.offset || edge.From.Symbol != edge.To.Symbol {
		return profile.Unknown
	}
	kind, decoded := l.branchAt(ends.from)
	switch {
	case !decoded && l.ranges[pair{ends.to, ends.from}].count > 0:
		return profile.Inferred
	case decoded && (kind == x86.Conditional || kind == x86.Jump) && l.leadsBack(ends):
		return profile.Exact
	}
	return profile.Unknown
}

// longestCall is the most bytes that a call instruction usually takes.
const longestCall = 8

// leadsBack reports whether what was recorded goes from a branch's target to
// the branch again, leaving the code between them only for calls.
func (l *loopFinder) leadsBack(edge pair) bool {
	within := func(p place) bool {
		return p.file == edge.to.file && p.offset >= edge.to.offset && p.offset <= edge.from.offset
	}
	seen := map[place]bool{}
	for pending := []place{edge.to}; len(pending) > 0; {
		start := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[start] || !within(start) {
			continue
		}
		seen[start] = true
		for _, end := range l.ends[start] {
			if end == edge.from {
				return true
			}
			if !within(end) {
				continue
			}
			pending = append(pending, l.targets[end]...)
			if kind, _ := l.branchAt(end); kind.IsCall() {
				for size := range uint64(longestCall) {
					pending = append(pending, place{end.file, end.offset + 1 + size})
				}
			}
		}
	}
	return false
}
