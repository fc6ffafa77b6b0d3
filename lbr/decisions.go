package lbr

import (
	"errors"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symname"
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

// A Site is a place in the source. Function and Offset are the same in every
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
	ToUnknown DestinationKind = iota
	ToLine
	// ToNextTest is a further condition on the same line.
	ToNextTest
	ToCaller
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
const OtherBinary = "[another binary]"

// FindDecisions returns those of every binary that can be found with its line tables.
func (c *Counts) FindDecisions(symbolizer *symbolize.Symbolizer) *Decisions {
	d := &Decisions{}
	if err := c.usable(); err != nil {
		d.Warnings = append(d.Warnings, "branches are not compared: "+err.Error())
	}
	if c.plain || c.filter != "" {
		return d
	}
	m := c.newMatcher(symbolizer)
	err := elffile.Guard(func() error {
		for e := range m.executions() {
			if e.locate(e.functions...); e.failure != nil {
				return e.failure
			}
			coverage := e.testCoverage()
			for _, f := range e.functions {
				d.addConditionals(e, f, coverage)
			}
			d.addCalls(e)
		}
		return nil
	})
	if err == nil && len(d.Conditionals)+len(d.Calls) == 0 {
		err = errors.New("no binary with line tables was found for them; build with -g, or give --binary or --debug-dir")
	}
	if err != nil {
		return &Decisions{Warnings: []string{"branches are not compared: " + err.Error()}}
	}
	return d
}

func (e *Execution) siteOf(f *function, frame *profile.Frame) (Site, Position) {
	unit := frame.File[strings.LastIndexByte(frame.File, '/')+1:]
	return Site{symname.Identity(frame.Function), unit, frame.Line - frame.StartLine}, Position{frame.File, frame.Line, f.Symbol, e.binary.mapping}
}

func hasLine(frames []profile.Frame) bool { return len(frames) > 0 && frames[0].Line != 0 }
