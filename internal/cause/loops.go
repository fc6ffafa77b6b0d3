package cause

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proflens/proflens/internal/cause/code"
)

// compareLoops takes the hottest loop that each line ends. A compiler makes several
// of one, so the other side must lack the better form in all of its own, run or not.
func (c *contrast) compareLoops(v view) {
	for _, line := range lines(v.own.Loops) {
		others := v.other.Loops[line]
		if len(others) == 0 {
			continue
		}
		own, other := hottest(v.own.Loops[line]), hottest(others)
		if !c.hot(v.side, code.Share(own.Code)) || !c.hot(1-v.side, code.Share(other.Code)) {
			continue
		}
		// Without lines, the loop may have gone with a callee that only one side inlined.
		if line == code.NoLine && !maps.Equal(callees(v.own), callees(v.other)) {
			continue
		}
		f := finding{code: [2][]*code.Instruction{own.Code, other.Code}}
		f.owner, f.at = own.Owner()
		isVector := own.IsVector()
		alike := those(others, func(l *code.Loop) bool { return l.IsVector() == isVector })
		switch {
		case isVector && len(alike) == 0:
			f.kind = v.kind(NotVectorized, Vectorized)
		case slices.Contains(alike, other) && !slices.ContainsFunc(alike, func(l *code.Loop) bool { return !isUnrolled(own, l) }):
			f.kind = v.kind(NotUnrolled, Unrolled)
		default:
			continue
		}
		c.findings = append(c.findings, f)
	}
}

func hottest(loops []*code.Loop) *code.Loop {
	return slices.MaxFunc(loops, func(a, b *code.Loop) int { return cmp.Compare(code.Share(a.Code), code.Share(b.Code)) })
}

func callees(n *code.Instance) map[code.Name]bool {
	names := map[code.Name]bool{}
	for _, call := range n.Calls[code.NoLine] {
		name, _ := call.Callee()
		names[name] = true
	}
	return names
}

// loopControl is the steps that count and test, which unrolling does not repeat.
const loopControl = 4

// isUnrolled reports whether a loop repeats the steps that plain holds once.
func isUnrolled(loop, plain *code.Loop) bool {
	steps := loop.Steps()
	var repeated, single, kept int
	for step, count := range plain.Steps() {
		switch {
		case steps[step] >= 2*count:
			repeated++
			if count == 1 {
				single++
			}
		case steps[step] > 0:
			kept++
		}
	}
	return 2*single > repeated && kept <= loopControl+repeated/4 && 2*len(loop.Code) >= 3*len(plain.Code)
}
