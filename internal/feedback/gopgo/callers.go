package gopgo

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback/execution"
)

// A callerFinder mends call chains that were walked by frame pointers. While a
// function has no frame of its own, such a chain skips its caller. Small leaf
// functions never have one, and they are the ones most worth inlining.
type callerFinder struct {
	*execution.Execution
	// direct lists the calls to each address from the functions that were seen.
	direct map[uint64][]execution.Instruction
}

// callers returns the instructions that may have called leaf, given the call
// that the chain shows next. It returns none where the code cannot tell.
func (c *callerFinder) callers(shown, leaf execution.Instruction) []execution.Instruction {
	switch {
	case shown.Function == nil:
		return nil
	case shown.Kind() == x86.IndirectCall && (c.Unwound || hasFrame(leaf)), shown.Code[shown.Index].Target == leaf.Start:
		return []execution.Instruction{shown}
	case shown.Kind() == x86.IndirectCall:
		return c.directCallsOf(leaf.Function)
	}
	skipped := c.FunctionAt(shown.Code[shown.Index].Target)
	if skipped == nil {
		return nil
	}
	var direct, indirect []execution.Instruction
	for i, in := range skipped.Code {
		if in.Target == leaf.Start {
			direct = append(direct, execution.Instruction{Function: skipped, Index: i})
		} else if in.Branch == x86.IndirectCall {
			indirect = append(indirect, execution.Instruction{Function: skipped, Index: i})
		}
	}
	if len(direct) == 0 && len(indirect) == 1 {
		return indirect
	}
	return direct
}

func (c *callerFinder) directCallsOf(callee *execution.Function) []execution.Instruction {
	if c.direct == nil {
		c.direct = map[uint64][]execution.Instruction{}
		for _, f := range c.Functions {
			for i, in := range f.Code {
				if in.Branch == x86.Call && f.Runs[i] > 0 {
					c.direct[in.Target] = append(c.direct[in.Target], execution.Instruction{Function: f, Index: i})
				}
			}
		}
	}
	return c.direct[callee.Start]
}

// hasFrame reports whether the frame pointer is the function's own when the
// instruction is about to run.
func hasFrame(s execution.Instruction) bool {
	return slices.ContainsFunc(s.Code[:s.Index], func(in machine.Instruction) bool { return in.SetsFrame }) &&
		s.Kind() != x86.Return && !s.Code[s.Index-1].LeavesFrame
}
