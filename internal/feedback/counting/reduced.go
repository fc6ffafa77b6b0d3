package counting

import (
	"cmp"
	"math"
	"slices"

	"github.com/proflens/proflens/profile"
)

// Reduced is all that some recordings hold for one binary, by offset in its file. None of it was
// judged by the binary's code or weighed, so it is the same wherever it was made, and adds up exactly.
type Reduced struct {
	// Name, BuildID and Fingerprint are the binary's, as far as they are known.
	Name        string `json:"name"`
	BuildID     string `json:"build_id"`
	Fingerprint string `json:"fingerprint"`
	// Origin is the offset of the first page of code.
	Origin   uint64     `json:"origin"`
	Plain    bool       `json:"plain"`
	Unwound  bool       `json:"unwound"`
	Accounts Accounting `json:"accounts"`
	Ranges   []Span     `json:"-"`
	Edges    []Span     `json:"-"`
}

// Reduce is Select for attributions whose addresses are offsets in the binary's file.
func (c *Counts) Reduce(attributions []Attribution, origin uint64) *Reduced {
	x, ranges, edges := c.sum(attributions)
	r := &Reduced{Origin: origin, Plain: x.Plain, Unwound: x.Unwound, Accounts: x.Accounts, Ranges: ranges.Spans(), Edges: edges.Spans()}
	for i, m := range c.Files {
		if attributions[i].Address == nil {
			continue
		}
		r.BuildID, r.Fingerprint = Least(r.BuildID, m.BuildID), Least(r.Fingerprint, m.Fingerprint)
		if m.Path != "" && !m.Kernel {
			r.Name = Least(r.Name, m.DSO())
		}
	}
	return r
}

// Least chooses between two labels whatever their order. An empty one loses.
func Least[S ~string](a, b S) S { return cmp.Or(min(a, b), max(a, b)) }

// Counts returns them as those of a recording, in which the binary's offset 0 lay at an address.
func (r *Reduced) Counts(loadedAt uint64) *Counts {
	c := &Counts{Plain: r.Plain, Unwound: r.Unwound}
	c.prepare()
	m := &profile.Mapping{
		Path: r.Name, BuildID: r.BuildID, BuildIDAtMap: true, Fingerprint: r.Fingerprint,
		Start: loadedAt + r.Origin, End: math.MaxInt64, Offset: r.Origin,
	}
	recording := &profile.Profile{Mappings: []*profile.Mapping{m}}
	binary := c.intern(m, recording)
	at := func(offset uint64) FileOffset {
		if offset == Outside {
			return c.offsetOf(profile.Address{}, recording)
		}
		return FileOffset{binary, offset}
	}
	for _, s := range r.Ranges {
		update(c.Ranges, Pair{at(s.From), at(s.To)}, s.tally, (*tally).add)
	}
	for _, s := range r.Edges {
		update(c.Edges, Pair{at(s.From), at(s.To)}, s.tally, (*tally).add)
	}
	c.stacks[string(appendSet(nil, []uint32{binary}))] = r.Accounts.Samples.Used
	AddAccounts(&c.unused, r.Accounts)
	for _, account := range accountsOf(&c.unused) {
		account.Use(-account.Used)
	}
	return c
}

// AddAccounts adds one accounting to another.
func AddAccounts(sum *Accounting, other Accounting) {
	for i, from := range accountsOf(&other) {
		to := accountsOf(sum)[i]
		to.Total, to.Used = to.Total+from.Total, to.Used+from.Used
		for _, part := range from.Elsewhere {
			to.Elsewhere = addPart(to.Elsewhere, part.Name, part.Count)
		}
		for _, part := range from.Dropped {
			to.Dropped = addPart(to.Dropped, part.Name, part.Count)
		}
	}
}

func accountsOf(a *Accounting) [3]*Account { return [3]*Account{&a.Samples, &a.Branches, &a.Ranges} }

// A SpanSum adds up spans by their ends.
type SpanSum map[[2]uint64]tally

// Add counts a span.
func (s SpanSum) Add(span Span) { update(s, [2]uint64{span.From, span.To}, span.tally, (*tally).add) }

// Spans returns the sums in order.
func (s SpanSum) Spans() []Span {
	spans := make([]Span, 0, len(s))
	for ends, t := range s {
		spans = append(spans, Span{From: ends[0], To: ends[1], tally: t})
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return spans
}

// Overflowed reports whether a sum has passed the greatest count.
func (s SpanSum) Overflowed(span Span) bool { return s[[2]uint64{span.From, span.To}].Count < 0 }
