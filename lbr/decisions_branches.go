package lbr

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

func (d *Decisions) addConditionals(e *Execution, f *function, coverage map[sourceLine]float64) {
	for i, in := range f.code {
		if in.Branch != x86.Conditional || f.runs[i] == 0 || !hasLine(f.frames[i]) {
			continue
		}
		branch := Conditional{
			Build: e.binary.identity(), Address: in.Address, Samples: f.stacks[i],
			Coverage: coverage[sourceLine{f.frames[i][0].Function, f.frames[i][0].Line}],
			Taken:    Way{f.destination(f.frames[i], in.Target), f.runs[i] - f.onward[i]},
			NotTaken: Way{f.destination(f.frames[i], in.End()), f.onward[i]},
		}
		branch.Site, branch.Position = e.siteOf(f, &f.frames[i][0])
		d.Conditionals = append(d.Conditionals, branch)
	}
}

type sourceLine struct {
	function string
	line     int
}

// testCoverage computes Conditional.Coverage. A copy counts by its first instruction that ran.
func (e *Execution) testCoverage() map[sourceLine]float64 {
	tested, all := map[sourceLine]float64{}, map[string]float64{}
	for _, f := range e.functions {
		root := &node{}
		for i, frames := range f.frames {
			n, site := root, profile.Line{}
			for _, frame := range slices.Backward(frames) {
				n, site = n.callee(site, frame.Function), profile.Line{Offset: uint32(frame.Line), Discriminator: frame.Discriminator}
				n.head = cmp.Or(n.head, f.runs[i])
			}
			if len(frames) > 0 && f.code[i].Branch == x86.Conditional {
				n.at(profile.Line{Offset: site.Offset})
			}
		}
		root.walk(func(n *node) {
			all[n.name] += float64(n.head)
			for line := range n.body {
				tested[sourceLine{n.name, int(line.Offset)}] += float64(n.head)
			}
		})
	}
	for line := range tested {
		tested[line] /= max(all[line.function], 1)
	}
	return tested
}

// longestWalk bounds the search for a destination, which may go round a loop.
const longestWalk = 64

// destination follows the code from address to the first line, other than the
// branch's own, of the same copy of the branch's function.
func (f *function) destination(branch []profile.Frame, address uint64) Destination {
	for range longestWalk {
		i, found := f.index(address)
		if !found {
			break
		}
		in := &f.code[i]
		address = in.End()
		// Jumps come and go with the layout, so their lines say nothing.
		if in.Branch == x86.Jump {
			address = in.Target
			continue
		}
		if !in.Padding && hasLine(f.frames[i]) {
			if line, inside := lineWithin(branch, f.frames[i]); !inside {
				return Destination{Kind: ToCaller}
			} else if line != branch[0].Line || in.Branch.IsCall() {
				return Destination{Kind: ToLine, Lines: line - branch[0].Line}
			} else if in.Branch == x86.Conditional {
				return Destination{Kind: ToNextTest}
			}
		}
		if in.Branch == x86.Return {
			return Destination{Kind: ToCaller}
		} else if in.Branch != x86.NotBranch {
			break
		}
	}
	return Destination{}
}

// lineWithin returns the line of other in the function, and the copy of it,
// that holds own.
func lineWithin(own, other []profile.Frame) (line int, inside bool) {
	if len(other) < len(own) {
		return 0, false
	}
	other = other[len(other)-len(own):]
	for i := range own {
		if own[i].Function != other[i].Function || i > 0 && own[i].Line != other[i].Line {
			return 0, false
		}
	}
	return other[0].Line, true
}
