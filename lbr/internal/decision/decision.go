// Package decision says where an execution's branches and calls lead in the source.
package decision

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile"
)

// What follows a branch. See lbr.DestinationKind.
const (
	ToUnknown uint8 = iota
	ToLine
	ToNextTest
	ToCaller
)

// A SourceLine is a line of a function, in any copy of it.
type SourceLine struct {
	Function string
	Line     int
}

// Coverage computes lbr.Conditional.Coverage. A copy counts by its first instruction that ran.
func Coverage(e *execution.Execution) map[SourceLine]float64 {
	type copyLine struct {
		*feedback.Node
		line int
	}
	tested, all := map[SourceLine]float64{}, map[string]float64{}
	for _, f := range e.Functions {
		root, tests := &feedback.Node{}, map[copyLine]bool{}
		for i, frames := range f.Frames {
			n, site := root, profile.Line{}
			for _, frame := range slices.Backward(frames) {
				n, site = n.Callee(site, frame.Function), profile.Line{Offset: uint32(frame.Line), Discriminator: frame.Discriminator}
				if n.Head == 0 {
					n.Head = f.Runs[i]
					all[n.Name] += float64(n.Head)
				}
			}
			if len(frames) > 0 && f.Code[i].Branch == x86.Conditional {
				tests[copyLine{n, int(site.Offset)}] = true
			}
		}
		for test := range tests {
			tested[SourceLine{test.Name, test.line}] += float64(test.Head)
		}
	}
	for line := range tested {
		tested[line] /= max(all[line.Function], 1)
	}
	return tested
}

// longestWalk bounds the search for a destination, which may go round a loop.
const longestWalk = 64

// Follow walks the code from address to the first line, other than the
// branch's own, of the same copy of the branch's function.
func Follow(f *execution.Function, branch []profile.Frame, address uint64) (kind uint8, lines int) {
	for range longestWalk {
		i, found := f.Find(address)
		if !found {
			break
		}
		in := &f.Code[i]
		address = in.End()
		// Jumps come and go with the layout, so their lines say nothing.
		if in.Branch == x86.Jump {
			address = in.Target
			continue
		}
		if !in.Padding && HasLine(f.Frames[i]) {
			line, inside := lineWithin(branch, f.Frames[i])
			switch {
			case !inside:
				return ToCaller, 0
			case line != branch[0].Line || in.Branch.IsCall():
				return ToLine, line - branch[0].Line
			case in.Branch == x86.Conditional:
				return ToNextTest, 0
			}
		}
		if in.Branch == x86.Return {
			return ToCaller, 0
		} else if in.Branch != x86.NotBranch {
			break
		}
	}
	return ToUnknown, 0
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

// HasLine reports whether an instruction's frames give it a line.
func HasLine(frames []profile.Frame) bool { return len(frames) > 0 && frames[0].Line != 0 }

// BaseOfFlowSensitive masks the bits of a discriminator that code generation leaves alone.
const BaseOfFlowSensitive = 0xff

// OtherBinary is the callee of a call that leaves its file.
const OtherBinary = "[another binary]"

// A Call is one copy of a call, at a Frame of the Function that holds it. See lbr.Call.
type Call struct {
	Function      *execution.Function
	Frame         *profile.Frame
	Discriminator uint32
	Callee        string
	Indirect      bool
	Count         uint64
	Samples       int64
}

// EachCall visits the calls that were made or inlined, and the indirect ones that were not.
func EachCall(e *execution.Execution, visit func(Call)) {
	compiler, flowSensitive := e.Binary.Compiler(), e.Binary.FlowSensitive()
	add := func(f *execution.Function, frame *profile.Frame, call Call) {
		call.Function, call.Frame = f, frame
		// GCC numbers its discriminators after optimizations that differ by build.
		if flowSensitive {
			call.Discriminator = frame.Discriminator & BaseOfFlowSensitive
		} else if compiler.LLVM {
			call.Discriminator, _ = feedback.SplitDiscriminator(frame.Discriminator)
		}
		visit(call)
	}
	for _, edge := range e.Branches {
		if callee := calleeName(e, edge); callee != "" && HasLine(e.FramesOf(edge.Source.Function)[edge.Source.Index]) {
			add(edge.Source.Function, &edge.Source.Frames[edge.Source.Index][0],
				Call{Callee: callee, Indirect: !edge.Source.Kind().IsDirect(), Count: uint64(edge.Count), Samples: edge.Stacks})
		}
	}
	for _, f := range e.Functions {
		for inlined := range f.InlinedCalls() {
			callee := symname.Identity(inlined.Callee.Function)
			add(f, &inlined.Caller, Call{Callee: callee, Count: f.Runs[inlined.First], Samples: f.Stacks[inlined.First]})
		}
		for i, in := range f.Code {
			if in.Branch == x86.IndirectCall && f.Runs[i] == 0 && HasLine(f.Frames[i]) {
				add(f, &f.Frames[i][0], Call{Indirect: true})
			}
		}
	}
}

// calleeName is empty for an edge that is no call.
func calleeName(e *execution.Execution, edge execution.Edge) string {
	from, to := edge.Source, edge.Target
	switch {
	case from.Function == nil:
		return ""
	case from.Kind().IsCall() && (edge.To == counting.Outside || to.Function != nil && to.IsStub()):
		return OtherBinary
	case !edge.IsCall() || to.IsSplitPart():
		return ""
	}
	if entry := e.FramesOf(edge.Target.Function)[0]; len(entry) > 0 {
		return symname.Identity(entry[len(entry)-1].Function)
	}
	return symname.Identity(edge.Target.Name)
}
