package lbr

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/elffile"
	"github.com/proflens/proflens/internal/module"
	"github.com/proflens/proflens/internal/symname"
	"github.com/proflens/proflens/internal/x86"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// Decisions are the choices that a program made as it ran, by source position.
type Decisions struct {
	Conditionals []Conditional
	// Calls include direct and inlined ones, because a compiler turns the usual
	// target of an indirect call into those.
	Calls    []Call
	Warnings []string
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

// A Position is a Site as people look it up. A compiler profile has none.
type Position struct {
	File string
	Line int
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

// Decisions returns those of every binary that can be found with its line tables.
func (c *Counts) Decisions(options symbolize.Options) *Decisions {
	d := &Decisions{}
	if err := c.usable(); err != nil {
		d.Warnings = append(d.Warnings, "branches are not compared: "+err.Error())
	}
	if c.plain || c.filter != "" {
		return d
	}
	m := c.newMatcher(module.Options(options))
	defer m.finder.Close()
	err := elffile.Guard(func() error {
		for e := range m.executions() {
			if e.locate(e.functions...); e.failure != nil {
				return e.failure
			}
			coverage := e.testCoverage()
			for _, f := range e.functions {
				d.addConditionals(f, e.binary.identity(), coverage)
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

func siteOf(frame *profile.Frame) (Site, Position) {
	unit := frame.File[strings.LastIndexByte(frame.File, '/')+1:]
	return Site{symname.Identity(frame.Function), unit, frame.Line - frame.StartLine}, Position{frame.File, frame.Line}
}

func hasLine(frames []profile.Frame) bool { return len(frames) > 0 && frames[0].Line != 0 }

func (d *Decisions) addConditionals(f *function, build string, coverage map[sourceLine]float64) {
	for i, in := range f.code {
		if in.Branch != x86.Conditional || f.runs[i] == 0 || !hasLine(f.frames[i]) {
			continue
		}
		branch := Conditional{
			Build: build, Address: in.Address, Samples: f.stacks[i],
			Coverage: coverage[sourceLine{f.frames[i][0].Function, f.frames[i][0].Line}],
			Taken:    Way{f.destination(f.frames[i], in.Target), f.runs[i] - f.onward[i]},
			NotTaken: Way{f.destination(f.frames[i], in.End()), f.onward[i]},
		}
		branch.Site, branch.Position = siteOf(&f.frames[i][0])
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
