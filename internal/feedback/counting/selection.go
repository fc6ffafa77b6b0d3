package counting

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
)

// A Selection is the part of some Counts that lies in one binary, by address.
type Selection struct {
	Ranges, Edges []Span
	Plain         bool
	Accounts      Accounting
}

// A Span is a range or an edge. Only an edge has an end outside the binary.
type Span struct {
	From, To uint64
	tally
}

// Outside is the address of all that is not the binary's code.
const Outside = math.MaxUint64

func sumSpans(tallies map[[2]uint64]tally) []Span {
	spans := make([]Span, 0, len(tallies))
	for ends, t := range tallies {
		spans = append(spans, Span{ends[0], ends[1], t})
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return spans
}

// Attributions returns one for each of c.Files, none of which is used yet.
func (c *Counts) Attributions() []Attribution {
	attributions := make([]Attribution, len(c.Files))
	for i, m := range c.Files {
		switch {
		case m.Kernel:
			attributions[i].Reason = inKernel
		case m.Path == "":
			attributions[i].Reason = unmapped
		default:
			attributions[i].binary = m.DSO()
		}
	}
	return attributions
}

// Select keeps the files that are used, and accounts for all.
func (c *Counts) Select(attributions []Attribution) *Selection {
	x := &Selection{Plain: c.Plain, Accounts: NewAccounting()}
	for set, count := range c.stacks {
		for _, file := range setMembers(set) {
			attributions[file].samples += count
		}
	}
	for set, count := range c.stacks {
		decided := Attribution{Reason: emptyStack}
		for _, file := range setMembers(set) {
			decided = deciding(attributions[file], decided)
		}
		x.Accounts.Samples.enter(decided, count)
	}
	inBinary := func(p FileOffset) uint64 {
		if translate := attributions[p.File].Address; translate != nil {
			if address, ok := translate(p.Offset); ok {
				return address
			}
		}
		return Outside
	}
	edges := map[[2]uint64]tally{}
	for p, t := range c.Edges {
		decided, ends := deciding(attributions[p.From.File], attributions[p.To.File]), [2]uint64{inBinary(p.From), inBinary(p.To)}
		switch {
		case ends != [2]uint64{Outside, Outside}:
			update(edges, ends, t, (*tally).add)
		case decided.Address != nil:
			decided = Attribution{Reason: outsideCode}
		}
		x.BranchAccount().enter(decided, t.Count)
	}
	x.Accounts.Branches.Drop(allZero, c.zeroEntries)
	x.Accounts.Branches.Drop(repeatedTop, c.repeatedTops)

	ranges := map[[2]uint64]tally{}
	for p, t := range c.Ranges {
		from, to := attributions[p.From.File], attributions[p.To.File]
		decided, ends := deciding(from, to), [2]uint64{inBinary(p.From), inBinary(p.To)}
		if decided.Address != nil {
			if reason := rangeFault(from, to, ends); reason != "" {
				decided = Attribution{Reason: reason}
			} else {
				update(ranges, ends, t, (*tally).add)
			}
		}
		if !c.Plain {
			x.Accounts.Ranges.enter(decided, t.Count)
		} else if decided.Reason == outsideCode {
			Reject(&x.Accounts.Samples, outsideCode, t.Count)
		}
	}
	x.Edges, x.Ranges = sumSpans(edges), sumSpans(ranges)
	return x
}

// rangeFault says why a range that touches the binary cannot be used, if so.
func rangeFault(from, to Attribution, ends [2]uint64) string {
	switch {
	case from.Reason == inKernel || to.Reason == inKernel:
		return inKernel
	case from.Address == nil || to.Address == nil:
		return acrossFiles
	case ends[0] == Outside || ends[1] == Outside:
		return outsideCode
	case ends[0] > ends[1]:
		return backwards
	}
	return ""
}

// BranchAccount is where edges are entered. Those of plain samples are not branches.
func (x *Selection) BranchAccount() *Account {
	if x.Plain {
		return &Account{}
	}
	return &x.Accounts.Branches
}

// RangeAccount is where ranges are entered. Those of plain samples are the samples.
func (x *Selection) RangeAccount() *Account {
	if x.Plain {
		return &x.Accounts.Samples
	}
	return &x.Accounts.Ranges
}

// CheckComplete refuses counts from which no ranges follow.
func (c *Counts) CheckComplete() error {
	if c.filter != "" {
		return fmt.Errorf("only some branches were recorded (-j %s), so what ran between them is unknown; "+
			"record with -b or -j any,u", c.filter)
	}
	return nil
}

// CheckNotEmpty says why nothing ran in the binary, or is nil if something did.
func (x *Selection) CheckNotEmpty(binary string) error {
	samples, ranges := &x.Accounts.Samples, &x.Accounts.Ranges
	switch {
	case len(x.Ranges) > 0:
		return nil
	case samples.Total == 0:
		return fmt.Errorf("there are no samples for %s; record for longer, or loosen the filters", binary)
	case samples.Used == 0 && len(samples.Elsewhere) > 0:
		return fmt.Errorf("no sample is in %s, but %s; name one of those with --binary", binary, listParts(samples.Elsewhere, inBinaries))
	case samples.Used == 0:
		return fmt.Errorf("none of the samples can be used for %s: %s; "+
			"profiles are made of user code only, so record with -b while that runs", binary, listParts(samples.Dropped, forReasons))
	case len(ranges.Dropped) == 0:
		return fmt.Errorf("no stack has two branches in a row in %s, so nothing is known to have run there; record for longer", binary)
	}
	return fmt.Errorf("none of the ranges in %s can be used: %s; check that it is the binary that ran",
		binary, listParts(ranges.Dropped, forReasons))
}

const inBinaries, forReasons = "%s in %s", "%s (%s)"

func listParts(parts []Part, format string) string {
	items := make([]string, len(parts))
	for i, part := range parts {
		items[i] = fmt.Sprintf(format, words.Number(part.Count), part.Name)
	}
	return words.List(items, 5)
}
