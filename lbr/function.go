package lbr

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// A function is a symbol's instructions and how often they ran. The slices are
// parallel.
type function struct {
	*profile.Symbol
	code []machine.Instruction
	runs []uint64
	// onward counts the runs that went on to the next instruction.
	onward []uint64
	// returns counts the runs that began with a return from the call before.
	returns []uint64
	// stacks is a lower bound on the samples in which each instruction ran.
	stacks []int64
	// landed marks the recorded targets of jump tables.
	landed []bool
	// frames is filled on first use; see Execution.framesOf.
	frames [][]profile.Frame
	ran    bool
}

func newFunction(symbol *profile.Symbol, code []machine.Instruction) *function {
	n := len(code)
	return &function{
		Symbol: symbol, code: code,
		runs: make([]uint64, n), onward: make([]uint64, n), returns: make([]uint64, n),
		stacks: make([]int64, n), landed: make([]bool, n),
	}
}

func (f *function) holds(address uint64) bool { return address-f.Start < f.Size }

// index finds the instruction that starts at address.
func (f *function) index(address uint64) (i int, found bool) {
	i = sort.Search(len(f.code), func(i int) bool { return f.code[i].Address >= address })
	return i, i < len(f.code) && f.code[i].Address == address
}

// run counts a range, or says why it is impossible.
func (f *function) run(r span) (fault string) {
	if !f.holds(r.to) {
		return acrossEnd
	}
	first, startsWell := f.index(r.from)
	last, endsWell := f.index(r.to)
	if !startsWell || !endsWell {
		return offBoundary
	}
	for i := first; i < last; i++ {
		if f.code[i].Branch.AlwaysTaken() {
			return acrossJump
		}
	}
	for i := first; i <= last; i++ {
		f.runs[i] += uint64(r.count)
		f.stacks[i] = max(f.stacks[i], r.stacks)
		if i < last {
			f.onward[i] += uint64(r.count)
		}
	}
	f.ran = true
	return ""
}

// targets marks the instructions that the function branches to. Of a jump
// table's, only those that were seen are known.
func (f *function) targets() []bool {
	targets := slices.Clone(f.landed)
	for _, in := range f.code {
		if in.Branch.IsDirect() && f.holds(in.Target) {
			if target, found := f.index(in.Target); found {
				targets[target] = true
			}
		}
	}
	return targets
}

func endsBlock(kind x86.Branch) bool { return kind != x86.NotBranch && !kind.IsCall() }

// blocks yields each basic block's first instruction and the one after its last.
// Calls end none.
func (f *function) blocks() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		targets, start := f.targets(), 0
		for end := 1; end <= len(f.code); end++ {
			if end == len(f.code) || targets[end] || endsBlock(f.code[end-1].Branch) {
				if !yield(start, end) {
					return
				}
				start = end
			}
		}
	}
}

// plainScale keeps the counts of long blocks with few samples from rounding away.
const plainScale = 16

// spreadSamples estimates runs from plain samples. All the instructions of a
// block run equally often, wherever in it the samples fell.
func (f *function) spreadSamples() {
	for start, end := range f.blocks() {
		var samples uint64
		for _, n := range f.runs[start:end] {
			samples += n
		}
		length := uint64(end - start)
		for i := start; i < end; i++ {
			f.runs[i] = (samples*plainScale + length - 1) / length
		}
	}
}

// isSplitPart reports whether the compiler cut the code out of another function,
// so that a branch to it is no call in the source.
func (f *function) isSplitPart() bool {
	return symname.IsSplit(f.Name)
}

func (f *function) isStub() bool { return strings.HasSuffix(f.Name, "@plt") }

// An inlinedCall is taken to be made as often as its first instruction that ran.
type inlinedCall struct {
	caller, callee profile.Frame
	first          int
}

// inlinedCalls yields those that ran. The frames must have been looked up.
func (f *function) inlinedCalls() iter.Seq[inlinedCall] {
	return func(yield func(inlinedCall) bool) {
		seen := &node{}
		for i, frames := range f.frames {
			for n, depth := seen, len(frames)-1; depth > 0 && f.runs[i] > 0; depth-- {
				caller, callee := frames[depth], frames[depth-1]
				n = n.callee(profile.Line{Offset: uint32(caller.Line), Discriminator: caller.Discriminator}, callee.Function)
				if n.head++; n.head == 1 && !yield(inlinedCall{caller, callee, i}) {
					return
				}
			}
		}
	}
}
