package code

import (
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// An Instance is a function's own code, or what one line inlined of it. Lines
// count from the function's first, so they survive edits above it.
type Instance struct {
	Name Name
	// Parent is nil for a function's own code. Call is the position in Parent.
	Parent *Instance
	Call   *profile.Frame
	// Code and Share include what was inlined here.
	Code  []*Instruction
	Share float64
	// Inlined lists the copies in the order of their code.
	Inlined []*Instance
	// Calls, Branches and Loops are by line. A loop is on each line that leaves it.
	Calls, Branches map[int][]*Instruction
	Loops           map[int][]*Loop
	inlined         map[site]*Instance
}

type site struct {
	line   int
	callee string
}

// NoLine is the line of all that lies in a function without debug information.
const NoLine = -1 << 31

// Line is a frame's distance from the start of its function.
func Line(frame *profile.Frame) int { return frame.Line - frame.StartLine }

func newInstance(name Name) *Instance {
	return &Instance{
		Name: name, Calls: map[int][]*Instruction{}, Branches: map[int][]*Instruction{}, Loops: map[int][]*Loop{},
		inlined: map[site]*Instance{},
	}
}

// Copy returns the copy of a function that a line inlined, or nil.
func (n *Instance) Copy(line int, callee Name) *Instance {
	return n.inlined[site{line, callee.Identity}]
}

// Depth is 0 for a function's own code.
func (n *Instance) Depth() (depth int) {
	for ; n.Parent != nil; n = n.Parent {
		depth++
	}
	return depth
}

// Holds reports whether an instruction lies in the instance, or in what it inlined.
func (n *Instance) Holds(in *Instruction) bool {
	for own := in.Instance; own != nil; own = own.Parent {
		if own == n {
			return true
		}
	}
	return false
}

// Position returns where in the instance's own source an instruction lies, or nil.
func (n *Instance) Position(in *Instruction) *profile.Frame {
	if len(in.Frames) == 0 || !n.Holds(in) {
		return nil
	}
	if frame := &in.Frames[len(in.Frames)-1-n.Depth()]; frame.Line != 0 {
		return frame
	}
	return nil
}

func (in *Instruction) line() (line int, known bool) {
	if len(in.Frames) == 0 {
		return NoLine, !in.body.lines
	}
	return Line(&in.Frames[0]), in.Frames[0].Line != 0
}

func (p *Program) arrange(b *body) {
	if p.Roots[b.name] == nil {
		p.Roots[b.name] = newInstance(b.name)
	}
	names := map[string]Name{}
	for i := range b.code {
		in := &b.code[i]
		in.Instance = p.instanceOf(p.Roots[b.name], in.Frames, names)
		for n := in.Instance; n != nil; n = n.Parent {
			n.Code, n.Share = append(n.Code, in), n.Share+in.Share
		}
		line, known := in.line()
		switch {
		case !known:
		case in.IsIndirect() || in.Branch == x86.Call || in.Branch.IsDirect() && !b.holds(in.Target) && in.callee() != nil:
			in.Instance.Calls[line] = append(in.Instance.Calls[line], in)
		case in.Branch == x86.Conditional:
			in.Instance.Branches[line] = append(in.Instance.Branches[line], in)
		}
	}
	for _, loop := range innermostLoops(b.blocks()) {
		for _, exit := range loop.exits {
			if line, known := exit.line(); known {
				exit.Instance.Loops[line] = append(exit.Instance.Loops[line], loop)
			}
		}
	}
}

// instanceOf remembers names, because they are slow to work out.
func (p *Program) instanceOf(n *Instance, frames []profile.Frame, names map[string]Name) *Instance {
	for i := len(frames) - 2; i >= 0; i-- {
		name, seen := names[frames[i].Function]
		if !seen {
			name = NameOf(&frames[i])
			names[frames[i].Function] = name
		}
		at := site{Line(&frames[i+1]), name.Identity}
		if n.inlined[at] == nil {
			inlined := newInstance(name)
			inlined.Parent, inlined.Call = n, &frames[i+1]
			n.inlined[at], n.Inlined, p.Copies[name] = inlined, append(n.Inlined, inlined), append(p.Copies[name], inlined)
		}
		n = n.inlined[at]
	}
	return n
}

// IsIndirect reports whether a call, or a jump that may stand for one, goes through a pointer.
func (in *Instruction) IsIndirect() bool {
	return in.Branch == x86.IndirectCall || in.Branch == x86.IndirectJump
}

// callee is nil for a branch to a part that was cut out of the same function.
func (in *Instruction) callee() *profile.Symbol {
	symbol, _ := in.body.module.Symbol(in.Target)
	if symbol == nil || symbol.Start != in.Target || symname.IsSplit(symbol.Name) && !in.body.module.IsGo(in.Target) {
		return nil
	}
	return symbol
}

// Callee names what a direct call reaches.
func (in *Instruction) Callee() (name Name, ok bool) {
	if in.IsIndirect() {
		return Name{}, false
	}
	symbol := in.callee()
	if symbol == nil {
		return Name{}, false
	}
	name, _ = nameAt(in.body.module, symbol)
	return name, true
}
