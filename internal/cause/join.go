package cause

import (
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/cause/code"
	"github.com/proflens/proflens/profile"
)

// A callee counts in a caller that holds this much of it.
const leastJoinedPart = 0.75

// A changedCall joins two rows. Only one side inlines it.
type changedCall struct {
	caller, callee, side int
	// share is the callee's within the inlined copies, and owners are the functions that make the calls.
	share  float64
	owners []code.Name
}

// joinCallees counts a callee without a loop in its caller, where only one build
// inlines it. The cost of a call lands on both its ends, and debug information
// divides a few merged instructions at will, so only their sum means anything.
func (fs *functions) joinCallees(findings []finding) {
	calls := fs.changedCalls(findings)
	for _, c := range calls {
		callee, caller := &fs.rows[c.callee], fs.countsIn(c.caller)
		// This is the time that may lie in the callee's own code on the other side.
		rivals := callee.outOfLine[c.side]
		for _, other := range calls {
			if other.callee == c.callee {
				rivals += other.share
			}
		}
		switch {
		case callee.into != c.callee || caller == c.callee || c.share == 0:
		case c.share >= leastJoinedPart*callee.shares[c.side]:
			fs.move(c.callee, caller, func(*profile.Location) bool { return true })
			callee.into = caller
		case c.share >= leastJoinedPart*rivals: // both builds inline it into its other callers
			fs.move(c.callee, caller, func(l *profile.Location) bool {
				return len(l.Frames) < 2 || slices.ContainsFunc(l.Frames[1:], func(outer profile.Frame) bool {
					return slices.Contains(c.owners, code.NameOf(&outer))
				})
			})
		}
	}
}

func (fs *functions) changedCalls(findings []finding) (calls []changedCall) {
	for _, f := range findings {
		callee, sampled := fs.byName[f.callee]
		caller, found := fs.rowOf(f.owner)
		if f.inlined == nil || !sampled || !found || fs.breakdown.By != compare.ByInline || hasLoop(f.inlined) {
			continue
		}
		i := slices.IndexFunc(calls, func(c changedCall) bool { return c.caller == caller && c.callee == callee && c.side == f.side })
		if i < 0 {
			i, calls = len(calls), append(calls, changedCall{caller: caller, callee: callee, side: f.side})
		}
		calls[i].share += shareOfRow(f.inlined.Code, func(row int) bool { return row == callee })
		calls[i].owners = append(calls[i].owners, f.owner.Name)
	}
	return calls
}

func (fs *functions) move(callee, caller int, chosen func(*profile.Location) bool) {
	label, _ := fs.breakdown.Label(callee)
	fs.breakdown.Move(callee, caller, chosen)
	into := &fs.rows[caller]
	into.includes = slices.Concat(into.includes, []string{label.Name}, fs.rows[callee].includes)
	for side := range 2 {
		into.shares[side] = fs.breakdown.Share(side, caller)
	}
}

// hasLoop reports whether a sampled loop lies wholly within an instance.
func hasLoop(n *code.Instance) bool {
	var within func(*code.Instance) bool
	within = func(part *code.Instance) bool {
		for _, loops := range part.Loops {
			for _, loop := range loops {
				if owner, _ := loop.Owner(); owner.Depth() >= n.Depth() && code.Share(loop.Code) > 0 {
					return true
				}
			}
		}
		return slices.ContainsFunc(part.Inlined, within)
	}
	return within(n)
}
