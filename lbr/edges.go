package lbr

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/feedback/execution"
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
	tallies := c.counts.WeighedEdges()
	pairs := slices.SortedFunc(maps.Keys(tallies), func(a, b counting.Pair) int {
		return cmp.Or(cmp.Compare(tallies[b].Count, tallies[a].Count), compareOffsets(a.From, b.From), compareOffsets(a.To, b.To))
	})
	// The symbolizer weighs its warnings by samples, so give it the edges as such.
	named := *p
	named.Locations, named.Samples, named.Warnings, named.Diagnostics = nil, nil, nil, nil
	index := map[counting.FileOffset]int32{}
	for _, edge := range pairs {
		for _, at := range []counting.FileOffset{edge.From, edge.To} {
			if _, known := index[at]; !known {
				index[at] = int32(len(named.Locations))
				named.Locations = append(named.Locations, c.counts.Location(at))
			}
		}
		count := tallies[edge].Count
		named.Samples = append(named.Samples, profile.Sample{Stack: []int32{index[edge.From]}, Count: count, Value: count})
	}
	symbolizer.Resolve(&named, symbolize.Lines)
	edges := make([]Edge, len(pairs))
	for i, ends := range pairs {
		t := tallies[ends]
		edges[i] = Edge{
			From: &named.Locations[index[ends.From]], To: &named.Locations[index[ends.To]],
			Count: t.Count, Judged: t.Judged, Mispredicted: t.Mispredicted,
		}
	}
	loops := execution.NewLoopFinder(&c.counts, (*module.Finder)(symbolizer))
	return edges, warn.Of(named.Warnings, named.Diagnostics), elffile.Guard(func() error {
		for i, ends := range pairs {
			if edges[i].From.Symbol == edges[i].To.Symbol {
				edges[i].Loop = loops.Judge(ends)
			}
		}
		return nil
	})
}

func compareOffsets(a, b counting.FileOffset) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset))
}
