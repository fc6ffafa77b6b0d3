package cause

import (
	"slices"

	"github.com/proflens/proflens/internal/cause/code"
)

// compareBranches finds the tests after which each build falls through to where the other jumps.
func (c *contrast) compareBranches(base, test *code.Instance) {
	for _, line := range lines(base.Branches) {
		was, now := sampled(base.Branches[line]), sampled(test.Branches[line])
		if line == code.NoLine || len(was) == 0 || len(now) == 0 {
			continue
		}
		f := finding{kind: BranchFlipped, owner: test, at: &now[0].Frames[0], code: [2][]*code.Instruction{blocks(was), blocks(now)}}
		if !c.hot(0, code.Share(f.code[0])) && !c.hot(1, code.Share(f.code[1])) {
			continue
		}
		onward, taken := was[0].Ways()
		if onward != taken && min(onward, taken) != code.ToUnknown &&
			allGo(base.Branches[line], onward, taken) && allGo(test.Branches[line], taken, onward) {
			c.findings = append(c.findings, f)
		}
	}
}

func allGo(branches []*code.Instruction, onward, taken int) bool {
	return !slices.ContainsFunc(branches, func(in *code.Instruction) bool {
		ownOnward, ownTaken := in.Ways()
		return ownOnward != onward || ownTaken != taken
	})
}

// comparePlaces finds the hot code that only one side put among the cold.
func (c *contrast) comparePlaces(v view) {
	if v.own.Parent != nil {
		return // a copy's code is part of its host's
	}
	for _, place := range []struct {
		holds func(*code.Instruction) bool
		kind  Kind
	}{
		{(*code.Instruction).InColdPart, v.kind(NotSplit, Split)},
		{(*code.Instruction).InColdSection, v.kind(MovedFromCold, MovedToCold)},
	} {
		moved := those(v.own.Code, func(in *code.Instruction) bool { return in.Share > 0 && place.holds(in) })
		if len(moved) == 0 {
			continue
		}
		alsoCold := map[int]bool{}
		for _, in := range those(v.other.Code, place.holds) {
			alsoCold[lineIn(v.other, in)] = true
		}
		// Where both have cold code, a line must be known to have moved.
		moved = those(moved, func(in *code.Instruction) bool {
			line := lineIn(v.own, in)
			return len(alsoCold) == 0 || line != 0 && !alsoCold[line]
		})
		if c.hot(v.side, code.Share(moved)) && v.other.Share > 0 {
			c.findings = append(c.findings, finding{kind: place.kind, owner: v.own, code: [2][]*code.Instruction{moved}})
		}
	}
}

// lineIn is an instruction's line in an instance, whatever is inlined there, or 0.
func lineIn(n *code.Instance, in *code.Instruction) int {
	if at := n.Position(in); at != nil {
		return at.Line
	}
	return 0
}
