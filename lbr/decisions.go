package lbr

import (
	"cmp"
	"errors"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr/internal/decision"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// Decisions are the choices that a program made as it ran, by source position.
type Decisions struct {
	Conditionals []Conditional
	// Calls include direct and inlined ones, because a compiler turns the usual
	// target of an indirect call into those.
	Calls       []Call
	Warnings    []string
	Diagnostics diagnostic.List
}

// A Site is a position in the source. Function and Offset are the same in every
// build of it, whatever was inlined.
type Site struct {
	// Function is the innermost source function, without a build's suffixes, and
	// Unit the base name of its file.
	Function, Unit string
	// Offset is in lines from the function's first.
	Offset int
}

// A Position is a Site as people look it up, in one build. A compiler profile
// gives only the Symbol.
type Position struct {
	File string
	Line int
	// Symbol is the function that holds the code, and Mapping its file.
	Symbol  *profile.Symbol
	Mapping *profile.Mapping
}

// A Conditional is one conditional branch instruction.
type Conditional struct {
	Site
	Position
	// Build and Address tell the instruction in recordings of the same build.
	Build   string
	Address uint64
	// A compiler inverts conditions to suit its layout, so across builds only
	// the ways' destinations can be compared.
	Taken, NotTaken Way
	// Samples is a lower bound on the branch stacks that saw it.
	Samples int64
	// Coverage is the share of the function's runs that are in copies with a branch
	// on this line. In the other copies the test was folded away or merged with the
	// caller's, so their outcomes are not seen.
	Coverage float64
}

// A Way is one outcome of a Conditional.
type Way struct {
	Destination
	Count uint64
}

// A Destination is where control goes in the source.
type Destination struct {
	Kind DestinationKind
	// Lines is the distance from the branch's line, for ToLine.
	Lines int
}

// A DestinationKind says what follows a branch.
type DestinationKind uint8

// The kinds of destination.
const (
	ToUnknown = DestinationKind(decision.ToUnknown)
	ToLine    = DestinationKind(decision.ToLine)
	// ToNextTest is a further condition on the same line.
	ToNextTest = DestinationKind(decision.ToNextTest)
	ToCaller   = DestinationKind(decision.ToCaller)
)

// A Call is how often one copy of a call reached one callee.
type Call struct {
	Site
	Position
	// Discriminator tells apart the calls on a line, if the compiler did.
	Discriminator uint32
	// Callee is OtherBinary for any function outside the caller's file, and empty
	// for an indirect call that was never seen made.
	Callee string
	// Indirect is set if the call is known to go through a pointer.
	Indirect bool
	Count    uint64
	// Samples is a lower bound on the branch stacks that saw it, or 0 if unknown.
	Samples int64
}

// OtherBinary is the Callee of a call that leaves its file.
const OtherBinary = decision.OtherBinary

// FindDecisions returns those of every binary that can be found with its line tables.
func (c *Counts) FindDecisions(symbolizer *symbolize.Symbolizer) *Decisions {
	d, err := &Decisions{}, c.counts.CheckComplete()
	if err == nil && !c.counts.Plain {
		err = execution.Each(&c.counts, (*module.Finder)(symbolizer), d.add)
		if err == nil && len(d.Conditionals)+len(d.Calls) == 0 {
			err = errors.New("no binary with line tables was found for them; build with -g, or give --binary or --debug-dir")
		}
	}
	if err != nil {
		why := diagnostic.List{warn.DecisionsUnknown.New(err)}
		return &Decisions{Warnings: why.Messages(), Diagnostics: why}
	}
	return d
}

func (d *Decisions) add(e *execution.Execution) {
	siteOf := func(f *execution.Function, frame *profile.Frame) (Site, Position) {
		unit := frame.File[strings.LastIndexByte(frame.File, '/')+1:]
		return Site{symname.Identity(frame.Function), unit, frame.Line - frame.StartLine},
			Position{frame.File, frame.Line, f.Symbol, e.Binary.Mapping}
	}
	coverage := decision.Coverage(e)
	for _, f := range e.Functions {
		for i, in := range f.Code {
			frames := f.Frames[i]
			if in.Branch != x86.Conditional || f.Runs[i] == 0 || !decision.HasLine(frames) {
				continue
			}
			outcome := func(address, count uint64) Way {
				kind, lines := decision.Follow(f, frames, address)
				return Way{Destination{DestinationKind(kind), lines}, count}
			}
			site, position := siteOf(f, &frames[0])
			d.Conditionals = append(d.Conditionals, Conditional{
				Site: site, Position: position, Build: cmp.Or(e.Binary.File.BuildID, e.Binary.Path), Address: in.Address,
				Taken: outcome(in.Target, f.Runs[i]-f.Onward[i]), NotTaken: outcome(in.End(), f.Onward[i]),
				Samples: f.Stacks[i], Coverage: coverage[decision.SourceLine{Function: frames[0].Function, Line: frames[0].Line}],
			})
		}
	}
	decision.EachCall(e, func(c decision.Call) {
		site, position := siteOf(c.Function, c.Frame)
		d.Calls = append(d.Calls, Call{site, position, c.Discriminator, c.Callee, c.Indirect, c.Count, c.Samples})
	})
}

// FeedbackDecisions returns the calls of a compiler profile. Such a profile does
// not say which are indirect, and has no branches.
func FeedbackDecisions(f *profile.Feedback) *Decisions {
	d := &Decisions{}
	if f.Probes {
		return d // its offsets are not lines
	}
	calls := 0
	feedback.WalkAll(f, func(function *profile.Function) {
		calls += len(function.Inlined)
		for i := range function.Body {
			calls += len(function.Body[i].Targets)
		}
	})
	d.Calls = make([]Call, 0, calls)
	var host Position
	var visit func(*profile.Function)
	visit = func(function *profile.Function) {
		caller := symname.Identity(function.Name)
		add := func(line profile.Line, callee string, count uint64) {
			if f.FlowSensitive {
				line.Discriminator &= decision.BaseOfFlowSensitive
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
			add(inlined.Line, inlined.Callee.Name, feedback.Entries(inlined.Callee))
			visit(inlined.Callee)
		}
	}
	for _, function := range f.Functions {
		host.Symbol = &profile.Symbol{Name: function.Name}
		visit(function)
	}
	return d
}
