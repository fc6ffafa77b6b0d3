package code

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// A block is a basic block. Calls do not end one.
type block struct {
	code       []*Instruction
	next, from []*block
	// entered and left number the steps of a depth-first search, from 1.
	entered, left int
}

// Block returns the instructions that run whenever this one does.
func (in *Instruction) Block() []*Instruction { return in.block.code }

func (b *body) blocks() (blocks []*block) {
	starts := make([]bool, len(b.code)+1)
	starts[0] = true
	for i := range b.code {
		if in := &b.code[i]; in.Branch != x86.NotBranch && !in.Branch.IsCall() {
			starts[i+1] = true
			if target, found := b.find(in.Target); found {
				starts[target] = true
			}
		}
	}
	for i := range b.code {
		if starts[i] {
			blocks = append(blocks, &block{})
		}
		last := blocks[len(blocks)-1]
		last.code, b.code[i].block = append(last.code, &b.code[i]), last
	}
	link := func(from, to *block) { from.next, to.from = append(from.next, to), append(to.from, from) }
	isGo := b.module.IsGo(b.symbol.Start)
	for i, own := range blocks {
		in := own.code[len(own.code)-1]
		if (!in.Branch.AlwaysTaken() || in.Branch.IsCall()) && i+1 < len(blocks) {
			link(own, blocks[i+1])
		}
		// A Go function starts again after it has grown the stack, and that is no loop.
		if target, found := b.find(in.Target); found && !in.Branch.IsCall() && (target > 0 || !isGo) {
			link(own, b.code[target].block)
		}
	}
	return blocks
}

// A Loop is one that holds no other.
type Loop struct {
	Code  []*Instruction
	exits []*Instruction
}

func innermostLoops(blocks []*block) (loops []*Loop) {
	step := 0
	var search func(*block)
	search = func(b *block) {
		step++
		b.entered = step
		for _, next := range b.next {
			if next.entered == 0 {
				search(next)
			}
		}
		b.left = step
	}
	for _, b := range blocks {
		if b.entered == 0 { // also the targets of jump tables
			search(b)
		}
	}
	for _, header := range blocks {
		if members := header.loop(); members != nil {
			loops = append(loops, newLoop(members))
		}
	}
	return loops
}

func (b *block) leadsTo(other *block) bool {
	return b.entered <= other.entered && other.entered <= b.left
}

func (b *block) isHeader() bool { return slices.ContainsFunc(b.from, b.leadsTo) }

// mostLoopBlocks is far more than a compiler vectorizes or unrolls.
const mostLoopBlocks = 256

// loop returns the blocks of the loop that starts at b, or nil if there is none or it holds another.
func (b *block) loop() []*block {
	if !b.isHeader() {
		return nil
	}
	members := []*block{b}
	for i := 0; i < len(members); i++ {
		for _, from := range members[i].from {
			if !b.leadsTo(from) || slices.Contains(members, from) {
				continue
			}
			if from.isHeader() || len(members) == mostLoopBlocks {
				return nil
			}
			members = append(members, from)
		}
	}
	return members
}

func newLoop(members []*block) *Loop {
	loop := &Loop{}
	for _, b := range members {
		loop.Code = append(loop.Code, b.code...)
		if slices.ContainsFunc(b.next, func(next *block) bool { return !slices.Contains(members, next) }) {
			loop.exits = append(loop.exits, b.code[len(b.code)-1])
		}
	}
	return loop
}

// Owner returns the innermost instance that holds the whole loop, and the loop's position there, or nil.
func (l *Loop) Owner() (*Instance, *profile.Frame) {
	exit := l.exits[len(l.exits)-1]
	owner := exit.Instance
	for _, in := range l.Code {
		for len(in.Frames) > 0 && in.Frames[0].Line != 0 && !owner.Holds(in) {
			owner = owner.Parent
		}
	}
	return owner, owner.Position(exit)
}

// The destinations that are no line.
const (
	ToUnknown = NoLine + iota
	ToCaller
)

// Ways returns the first other line that follows a conditional branch, when it is not taken and when it is.
func (in *Instruction) Ways() (onward, taken int) { return in.follow(in.End()), in.follow(in.Target) }

// longestWalk bounds the search for a destination, which may go round a loop.
const longestWalk = 64

func (in *Instruction) follow(address uint64) int {
	for range longestWalk {
		i, found := in.body.find(address)
		if !found {
			break
		}
		next := &in.body.code[i]
		if address = next.End(); next.Branch == x86.Jump {
			address = next.Target // jumps come and go with the layout, so their lines say nothing
			continue
		}
		if at := in.Instance.Position(next); at != nil && !next.Padding && at.Line != in.Frames[0].Line {
			return Line(at)
		}
		if _, known := next.line(); next.Branch == x86.Return || known && !next.Padding && !in.Instance.Holds(next) {
			return ToCaller
		}
		if next.Branch != x86.NotBranch && !next.Branch.IsCall() {
			break
		}
	}
	return ToUnknown
}
