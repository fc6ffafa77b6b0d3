package lbr

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/x86"
)

// A callerFinder mends call chains that were walked by frame pointers. While a
// function has no frame of its own, such a chain skips its caller. Small leaf
// functions never have one, and they are the ones most worth inlining.
type callerFinder struct {
	*Execution
	// direct lists the calls to each address from the functions that were seen.
	direct map[uint64][]spot
}

// callers returns the instructions that may have called leaf, given the call
// that the chain shows next. It returns none where the code cannot tell.
func (c *callerFinder) callers(shown, leaf spot) []spot {
	switch {
	case shown.function == nil:
		return nil
	case shown.kind() == x86.IndirectCall && leaf.hasFrame(), shown.code[shown.i].Target == leaf.Start:
		return []spot{shown}
	case shown.kind() == x86.IndirectCall:
		return c.directCallsOf(leaf.function)
	}
	skipped := c.functionAt(shown.code[shown.i].Target)
	if skipped == nil {
		return nil
	}
	var direct, indirect []spot
	for i, in := range skipped.code {
		if in.Target == leaf.Start {
			direct = append(direct, spot{skipped, i})
		} else if in.Branch == x86.IndirectCall {
			indirect = append(indirect, spot{skipped, i})
		}
	}
	if len(direct) == 0 && len(indirect) == 1 {
		return indirect
	}
	return direct
}

func (c *callerFinder) directCallsOf(callee *function) []spot {
	if c.direct == nil {
		c.direct = map[uint64][]spot{}
		for _, f := range c.functions {
			for i, in := range f.code {
				if in.Branch == x86.Call && f.runs[i] > 0 {
					c.direct[in.Target] = append(c.direct[in.Target], spot{f, i})
				}
			}
		}
	}
	return c.direct[callee.Start]
}

// hasFrame reports whether the frame pointer is the function's own when the
// instruction is about to run.
func (s spot) hasFrame() bool {
	return slices.ContainsFunc(s.code[:s.i], func(in machine.Instruction) bool { return in.SetsFrame }) &&
		s.kind() != x86.Return && !s.code[s.i-1].LeavesFrame
}
