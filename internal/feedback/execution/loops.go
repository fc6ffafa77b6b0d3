package execution

import (
	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/profile"
)

// A LoopFinder tells loops from the other branches that go backwards: calls,
// returns, and jumps back from cold code.
type LoopFinder struct {
	*matcher
	// ends lists where the ranges from each offset end, and targets where each branch went.
	ends, targets map[counting.FileOffset][]counting.FileOffset
}

// NewLoopFinder indexes the counts.
func NewLoopFinder(c *counting.Counts, finder *module.Finder) *LoopFinder {
	type index = map[counting.FileOffset][]counting.FileOffset
	l := &LoopFinder{matcher: newMatcher(c, finder), ends: index{}, targets: index{}}
	for r := range c.Ranges {
		l.ends[r.From] = append(l.ends[r.From], r.To)
	}
	for e := range c.Edges {
		l.targets[e.From] = append(l.targets[e.From], e.To)
	}
	return l
}

// Judge says how surely an edge within one function closes a loop. Call it under elffile.Guard.
func (l *LoopFinder) Judge(ends counting.Pair) profile.Confidence {
	if ends.From.File != ends.To.File || ends.To.Offset > ends.From.Offset {
		return profile.Unknown
	}
	kind, decoded := l.branchAt(ends.From)
	switch {
	case !decoded && l.Ranges[counting.Pair{From: ends.To, To: ends.From}].Count > 0:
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
func (l *LoopFinder) leadsBack(edge counting.Pair) bool {
	within := func(p counting.FileOffset) bool {
		return p.File == edge.To.File && p.Offset >= edge.To.Offset && p.Offset <= edge.From.Offset
	}
	seen := map[counting.FileOffset]bool{}
	for pending := []counting.FileOffset{edge.To}; len(pending) > 0; {
		start := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[start] || !within(start) {
			continue
		}
		seen[start] = true
		for _, end := range l.ends[start] {
			if end == edge.From {
				return true
			}
			if !within(end) {
				continue
			}
			pending = append(pending, l.targets[end]...)
			if kind, _ := l.branchAt(end); kind.IsCall() {
				for size := range uint64(longestCall) {
					pending = append(pending, counting.FileOffset{File: end.File, Offset: end.Offset + 1 + size})
				}
			}
		}
	}
	return false
}

// branchAt returns the kind of the instruction at an offset, if its binary is at hand.
func (m *matcher) branchAt(p counting.FileOffset) (kind x86.Branch, decoded bool) {
	match := m.find(int(p.File))
	if match.Err != nil || match.Module.File == nil {
		return 0, false
	}
	address, ok := m.translationOf(int(p.File), match)(p.Offset)
	decode, err := machine.For(match.Module.File.Machine)
	if !ok || err != nil {
		return 0, false
	}
	code := decode(match.Module.Code(address, x86.MaxLen), address)
	if len(code) == 0 || code[0].Address != address {
		return 0, false
	}
	return code[0].Branch, true
}
