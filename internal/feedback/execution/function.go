package execution

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/profile"
)

// A Function is a symbol's instructions and how often they ran. The slices are
// parallel.
type Function struct {
	*profile.Symbol
	Code []machine.Instruction
	Runs []uint64
	// Onward counts the runs that went on to the next instruction.
	Onward []uint64
	// Returns counts the runs that began with a return from the call before.
	Returns []uint64
	// Stacks is a lower bound on the samples in which each instruction ran.
	Stacks []int64
	// landed marks the recorded targets of jump tables.
	landed []bool
	// Frames is filled on first use; see Execution.FramesOf.
	Frames [][]profile.Frame
	ran    bool
	// inKernel is set where the code that runs is not quite the file's.
	inKernel bool
}

func newFunction(symbol *profile.Symbol, code []machine.Instruction) *Function {
	n := len(code)
	return &Function{
		Symbol: symbol, Code: code,
		Runs: make([]uint64, n), Onward: make([]uint64, n), Returns: make([]uint64, n),
		Stacks: make([]int64, n), landed: make([]bool, n),
	}
}

// Holds reports whether an address is in the function.
func (f *Function) Holds(address uint64) bool { return address-f.Start < f.Size }

// Find finds the instruction that starts at address.
func (f *Function) Find(address uint64) (i int, found bool) {
	i = sort.Search(len(f.Code), func(i int) bool { return f.Code[i].Address >= address })
	return i, i < len(f.Code) && f.Code[i].Address == address
}

// passes reports whether control can go straight from one instruction to a later one.
func (f *Function) passes(first, last int) bool {
	for i := first; i < last; i++ {
		if f.Code[i].Branch.AlwaysTaken() && !f.mayBePatched(i) {
			return false
		}
	}
	return first <= last
}

// run counts a range, or says why it is impossible.
func (f *Function) run(r counting.Span) (fault string) {
	if !f.Holds(r.To) {
		return counting.AcrossEnd
	}
	first, startsWell := f.Find(r.From)
	last, endsWell := f.Find(r.To)
	if !startsWell || !endsWell {
		return counting.OffBoundary
	}
	if !f.passes(first, last) {
		return counting.AcrossJump
	}
	for i := first; i <= last; i++ {
		f.Runs[i] += uint64(r.Count)
		f.Stacks[i] = max(f.Stacks[i], r.Stacks)
		if i < last {
			f.Onward[i] += uint64(r.Count)
		}
	}
	f.ran = true
	return ""
}

// FallsInto counts the runs of an instruction that came from the one before, if need be by way of its call.
func (f *Function) FallsInto(i int) uint64 {
	if i == 0 || i >= len(f.Code) {
		return 0
	}
	return f.Onward[i-1] + f.Returns[i]
}

// Targets marks the instructions that the function branches to. Of a jump
// table's, only those that were seen are known.
func (f *Function) Targets() []bool {
	targets := slices.Clone(f.landed)
	for _, in := range f.Code {
		if in.Branch.IsDirect() && f.Holds(in.Target) {
			if target, found := f.Find(in.Target); found {
				targets[target] = true
			}
		}
	}
	return targets
}

func endsBlock(kind x86.Branch) bool { return kind != x86.NotBranch && !kind.IsCall() }

// Blocks yields each basic block's first instruction and the one after its last.
// Calls end none.
func (f *Function) Blocks() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		targets, start := f.Targets(), 0
		for end := 1; end <= len(f.Code); end++ {
			if end == len(f.Code) || targets[end] || endsBlock(f.Code[end-1].Branch) {
				if !yield(start, end) {
					return
				}
				start = end
			}
		}
	}
}

// PlainScale keeps the counts of long blocks with few samples from rounding away.
const PlainScale = 16

// spreadSamples estimates runs from plain samples. All the instructions of a
// block run equally often, wherever in it the samples fell.
func (f *Function) spreadSamples() {
	for start, end := range f.Blocks() {
		var samples uint64
		for _, n := range f.Runs[start:end] {
			samples += n
		}
		length := uint64(end - start)
		for i := start; i < end; i++ {
			f.Runs[i] = (samples*PlainScale + length - 1) / length
		}
	}
}

// IsSplitPart reports whether the compiler cut the code out of another function,
// so that a branch to it is no call in the source.
func (f *Function) IsSplitPart() bool {
	return symname.IsSplit(f.Name)
}

// IsStub reports whether it only leads to another binary.
func (f *Function) IsStub() bool { return strings.HasSuffix(f.Name, "@plt") }

// An InlinedCall is taken to be made as often as its first instruction that ran.
type InlinedCall struct {
	Caller, Callee profile.Frame
	First          int
}

// InlinedCalls yields those that ran. The frames must have been looked up.
func (f *Function) InlinedCalls() iter.Seq[InlinedCall] {
	return func(yield func(InlinedCall) bool) {
		seen := &feedback.Node{}
		for i, frames := range f.Frames {
			for n, depth := seen, len(frames)-1; depth > 0 && f.Runs[i] > 0; depth-- {
				caller, callee := frames[depth], frames[depth-1]
				n = n.Callee(profile.Line{Offset: uint32(caller.Line), Discriminator: caller.Discriminator}, callee.Function)
				n.Head++
				if n.Head == 1 && !yield(InlinedCall{caller, callee, i}) {
					return
				}
			}
		}
	}
}
