package lbr

import (
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// baseOfFlowSensitive masks the bits of a discriminator that code generation leaves alone.
const baseOfFlowSensitive = 0xff

func (d *Decisions) addCalls(e *Execution) {
	compiler := e.binary.compiler()
	flowSensitive := e.binary.flowSensitive()
	add := func(f *function, frame *profile.Frame, call Call) {
		call.Site, call.Position = e.siteOf(f, frame)
		// GCC numbers its discriminators after optimizations that differ by build.
		if flowSensitive {
			call.Discriminator = frame.Discriminator & baseOfFlowSensitive
		} else if compiler.llvm {
			call.Discriminator, _ = splitDiscriminator(frame.Discriminator)
		}
		d.Calls = append(d.Calls, call)
	}
	for _, edge := range e.edges {
		if callee := e.calleeName(edge); callee != "" && hasLine(e.framesOf(edge.source.function)[edge.source.i]) {
			add(edge.source.function, &edge.source.frames[edge.source.i][0],
				Call{Callee: callee, Indirect: !edge.source.kind().IsDirect(), Count: uint64(edge.count), Samples: edge.stacks})
		}
	}
	for _, f := range e.functions {
		for inlined := range f.inlinedCalls() {
			add(f, &inlined.caller, Call{Callee: symname.Identity(inlined.callee.Function), Count: f.runs[inlined.first], Samples: f.stacks[inlined.first]})
		}
		for i, in := range f.code {
			if in.Branch == x86.IndirectCall && f.runs[i] == 0 && hasLine(f.frames[i]) {
				add(f, &f.frames[i][0], Call{Indirect: true})
			}
		}
	}
}

// calleeName is empty for an edge that is no call.
func (e *Execution) calleeName(edge edge) string {
	switch from, to := edge.source, edge.target; {
	case from.function == nil:
		return ""
	case from.kind().IsCall() && (edge.to == outside || to.function != nil && to.isStub()):
		return OtherBinary
	case !edge.isCall() || to.isSplitPart():
		return ""
	}
	if entry := e.framesOf(edge.target.function)[0]; len(entry) > 0 {
		return symname.Identity(entry[len(entry)-1].Function)
	}
	return symname.Identity(edge.target.Name)
}

// FeedbackDecisions returns the calls of a compiler profile. Such a profile does
// not say which are indirect, and has no branches.
func FeedbackDecisions(f *profile.Feedback) *Decisions {
	d := &Decisions{}
	if f.Probes {
		return d // its offsets are not lines
	}
	calls := 0
	for _, function := range f.Functions {
		calls += countCalls(function)
	}
	d.Calls = make([]Call, 0, calls)
	var host Position
	var visit func(*profile.Function)
	visit = func(function *profile.Function) {
		caller := symname.Identity(function.Name)
		add := func(line profile.Line, callee string, count uint64) {
			if f.FlowSensitive {
				line.Discriminator &= baseOfFlowSensitive
			}
			d.Calls = append(d.Calls, Call{
				Site:          Site{Function: caller, Offset: int(line.Offset)},
				Position:      host,
				Discriminator: line.Discriminator, Callee: symname.Identity(callee), Count: count,
			})
		}
		for _, line := range function.Body {
			for _, target := range line.Targets {
				add(line.Line, target.Name, target.Count)
			}
		}
		for _, inlined := range function.Inlined {
			add(inlined.Line, inlined.Callee.Name, entries(inlined.Callee))
			visit(inlined.Callee)
		}
	}
	for _, function := range f.Functions {
		host.Symbol = &profile.Symbol{Name: function.Name}
		visit(function)
	}
	return d
}

func countCalls(f *profile.Function) (calls int) {
	for i := range f.Body {
		calls += len(f.Body[i].Targets)
	}
	for _, inlined := range f.Inlined {
		calls += 1 + countCalls(inlined.Callee)
	}
	return calls
}

// entries estimates how often an inlined function was entered, by its first line.
func entries(f *profile.Function) uint64 {
	switch {
	case f.Head > 0:
		return f.Head
	case len(f.Inlined) > 0 && (len(f.Body) == 0 || compareLines(f.Inlined[0].Line, f.Body[0].Line) < 0):
		return entries(f.Inlined[0].Callee)
	case len(f.Body) > 0:
		return f.Body[0].Count
	}
	return 0
}
