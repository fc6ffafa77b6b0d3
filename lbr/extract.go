package lbr

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// An extract is the part of some Counts that lies in one binary, by address.
type extract struct {
	ranges, edges []span
	plain         bool
	Ledger
}

// A span is a range or an edge. Only an edge has an end outside the binary.
type span struct {
	from, to uint64
	tally
}

const outside = math.MaxUint64

func sumSpans(tallies map[[2]uint64]tally) []span {
	spans := make([]span, 0, len(tallies))
	for ends, t := range tallies {
		spans = append(spans, span{ends[0], ends[1], t})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	return spans
}

// otherFate is the fate of a file that is not the binary.
func otherFate(m *profile.Mapping) fate {
	switch {
	case m.Kernel:
		return fate{reason: inKernel}
	case m.Path == "":
		return fate{reason: unmapped}
	}
	return fate{binary: m.DSO()}
}

// extract keeps the files whose fate is to be used. address gives outside for
// an offset that is not code.
func (c *Counts) extract(fates []fate, address func(place) uint64) *extract {
	x := &extract{plain: c.plain, Ledger: NewLedger()}
	for set, count := range c.stacks {
		for _, file := range setMembers(set) {
			fates[file].samples += count
		}
	}
	for set, count := range c.stacks {
		decided := fate{reason: emptyStack}
		for _, file := range setMembers(set) {
			decided = decidingFate(fates[file], decided)
		}
		x.Samples.enter(decided, count)
	}
	inBinary := func(p place) uint64 {
		if fates[p.file].used {
			return address(p)
		}
		return outside
	}
	edges := map[[2]uint64]tally{}
	for p, t := range c.edges {
		decided, ends := decidingFate(fates[p.from.file], fates[p.to.file]), [2]uint64{inBinary(p.from), inBinary(p.to)}
		switch {
		case ends != [2]uint64{outside, outside}:
			update(edges, ends, t, (*tally).add)
		case decided.used:
			decided = fate{reason: outsideCode}
		}
		x.branchAccount().enter(decided, t.count)
	}
	x.Branches.Drop(allZero, c.zeroEntries)
	x.Branches.Drop(repeatedTop, c.repeatedTops)

	ranges := map[[2]uint64]tally{}
	for p, t := range c.ranges {
		from, to := fates[p.from.file], fates[p.to.file]
		decided, ends := decidingFate(from, to), [2]uint64{inBinary(p.from), inBinary(p.to)}
		if decided.used {
			reason := rangeFault(from, to, ends)
			if reason == "" {
				update(ranges, ends, t, (*tally).add)
			}
			decided = fate{used: reason == "", reason: reason}
		}
		if !c.plain {
			x.Ranges.enter(decided, t.count)
		} else if decided.reason == outsideCode {
			x.Samples.reject(outsideCode, t.count)
		}
	}
	x.edges, x.ranges = sumSpans(edges), sumSpans(ranges)
	return x
}

// rangeFault says why a range that touches the binary cannot be used, if so.
func rangeFault(from, to fate, ends [2]uint64) string {
	switch {
	case from.reason == inKernel || to.reason == inKernel:
		return inKernel
	case !from.used || !to.used:
		return acrossFiles
	case ends[0] == outside || ends[1] == outside:
		return outsideCode
	case ends[0] > ends[1]:
		return backwards
	}
	return ""
}

// branchAccount is where edges are entered. Those of plain samples are not branches.
func (x *extract) branchAccount() *Account {
	if x.plain {
		return &Account{}
	}
	return &x.Branches
}

// rangeAccount is where ranges are entered. Those of plain samples are the samples.
func (x *extract) rangeAccount() *Account {
	if x.plain {
		return &x.Samples
	}
	return &x.Ranges
}

// usable refuses counts from which no ranges follow.
func (c *Counts) usable() error {
	if c.filter != "" {
		return fmt.Errorf("only some branches were recorded (-j %s), so what ran between them is unknown; record with -b or -j any,u", c.filter)
	}
	return nil
}

// emptiness says why nothing ran in the binary, or is nil if something did.
func (x *extract) emptiness(binary string) error {
	switch samples := &x.Samples; {
	case len(x.ranges) > 0:
		return nil
	case samples.Total == 0:
		return fmt.Errorf("there are no samples for %s; record for longer, or loosen the filters", binary)
	case samples.Used == 0 && len(samples.Elsewhere) > 0:
		return fmt.Errorf("no sample is in %s, but %s; name one of those with --binary", binary, listParts(samples.Elsewhere, "in "))
	case samples.Used == 0:
		return fmt.Errorf("none of the samples can be used for %s: %s; profiles are made of user code only, so record with -b while that runs", binary, listParts(samples.Dropped, ""))
	case len(x.Ranges.Dropped) == 0:
		return fmt.Errorf("no stack has two branches in a row in %s, so nothing is known to have run there; record for longer", binary)
	}
	return fmt.Errorf("none of the ranges in %s can be used: %s; check that it is the binary that ran", binary, listParts(x.Ranges.Dropped, ""))
}

func listParts(parts []Part, prefix string) string {
	items := make([]string, len(parts))
	for i, part := range parts {
		items[i] = fmt.Sprintf("%s %s%s", words.Number(part.Count), prefix, part.Name)
		if prefix == "" {
			items[i] = fmt.Sprintf("%s (%s)", words.Number(part.Count), part.Name)
		}
	}
	return words.List(items, 5)
}
