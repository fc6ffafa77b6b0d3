package counting

import (
	"fmt"
	"math"

	"github.com/proflens/proflens/internal/stream/words"
)

// A Selection is the part of some Counts that lies in one binary, by address.
type Selection struct {
	Ranges, Edges  []Span
	Plain, Unwound bool
	Accounts       Accounting
	// Traces is empty unless the Counter kept them.
	Traces []Traces[uint64]
	// others counts the samples that touch each other binary. One sample may touch several.
	others []Part
}

// A Span is a range or an edge. Only an edge has an end outside the binary.
type Span struct {
	From, To uint64
	tally
	// weighedUp is what weighing by period added to Count.
	weighedUp int64
}

// Seen is how often the span was recorded, which is what the accounts hold.
func (s Span) Seen() int64 { return s.Count - s.weighedUp }

// Outside is the address of all that is not the binary's code.
const Outside = math.MaxUint64

func sumSpans(tallies SpanSum, scale float64) []Span {
	spans := tallies.Spans()
	for i, s := range spans {
		spans[i].tally = s.weigh(scale)
		spans[i].weighedUp = spans[i].Count - s.Count
	}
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
	x, ranges, edges := c.sum(attributions)
	scale := scaleOf(edges)
	x.Edges, x.Ranges = sumSpans(edges, scale), sumSpans(ranges, scale)
	for _, traces := range c.traces {
		traces.scale = scale
		x.Traces = append(x.Traces, mapTraces(traces, func(p FileOffset) uint64 { return addressOf(p, attributions) }))
	}
	return x
}

func addressOf(p FileOffset, attributions []Attribution) uint64 {
	if translate := attributions[p.File].Address; translate != nil {
		if address, ok := translate(p.Offset); ok {
			return address
		}
	}
	return Outside
}

// sum returns a selection that has only its accounts, and the tallies before they are weighed.
func (c *Counts) sum(attributions []Attribution) (x *Selection, ranges, edges SpanSum) {
	x = &Selection{Plain: c.Plain, Unwound: c.Unwound, Accounts: NewAccounting()}
	AddAccounts(&x.Accounts, c.unused)
	c.accountForSamples(x, attributions)
	inBinary := func(p FileOffset) uint64 { return addressOf(p, attributions) }
	ranges, edges = SpanSum{}, SpanSum{}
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
	x.Accounts.Branches.Drop(notTaken, c.untaken)
	x.Accounts.Branches.Drop(noSource, c.sourceless)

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
	return x, ranges, edges
}

func (c *Counts) accountForSamples(x *Selection, attributions []Attribution) {
	for set, count := range c.stacks {
		var touched []string
		for _, file := range setMembers(set) {
			attributions[file].samples += count
			if a := attributions[file]; a.Address == nil && a.Reason == "" {
				touched = words.AppendNew(touched, a.binary)
			}
		}
		for _, binary := range touched {
			x.others = addPart(x.others, binary, count)
		}
	}
	for set, count := range c.stacks {
		decided := Attribution{Reason: emptyStack}
		for _, file := range setMembers(set) {
			decided = deciding(attributions[file], decided)
		}
		x.Accounts.Samples.enter(decided, count)
	}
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
		return fmt.Errorf("no sample is in %s, but %s; name one of those with --binary", binary, x.listOthers())
	case samples.Used == 0:
		return fmt.Errorf("none of the samples can be used for %s: %s; "+
			"record with -b while it runs, and for the kernel give its vmlinux with --binary", binary, listReasons(samples.Dropped))
	case len(ranges.Dropped) == 0:
		return fmt.Errorf("no stack has two branches in a row in %s, so nothing is known to have run there; record for longer", binary)
	}
	return fmt.Errorf("none of the ranges in %s can be used: %s; check that it is the binary that ran",
		binary, listReasons(ranges.Dropped))
}

// Heavy says how many of the first parts to name: at least some, and all that hold 1% of a total.
func Heavy(parts []Part, total int64, least int) (n int) {
	for n < len(parts) && (n < least || 100*parts[n].Count >= total) {
		n++
	}
	return n
}

const fewParts = 5

func (x *Selection) listOthers() string {
	total, touches := x.Accounts.Samples.Total, int64(0)
	for _, other := range x.others {
		touches += other.Count
	}
	list := listParts(x.others, "%s in %s", Heavy(x.others, total, fewParts))
	if touches > total {
		list += " (a sample counts wherever one of its branches lies)"
	}
	return list
}

func listReasons(parts []Part) string { return listParts(parts, "%s (%s)", fewParts) }

func listParts(parts []Part, format string, most int) string {
	items := make([]string, len(parts))
	for i, part := range parts {
		items[i] = fmt.Sprintf(format, words.Number(part.Count), part.Name)
	}
	return words.List(items, most)
}
