// Package execution lays ranges and edges over the instructions of a binary. Start with [New].
// The binary is a mapped file, so use an [Execution] under elffile.Guard.
package execution

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// An Execution says how often each instruction of one binary ran.
type Execution struct {
	// Selection holds only the ranges and edges that the code allows.
	*counting.Selection
	Diagnostics diagnostic.List
	Binary      *Binary
	// Branches are the edges with their instructions.
	Branches []Edge
	// Functions are those that ran, by address. decoded has others too.
	Functions []*Function
	decoded   map[uint64]*Function
	last      *Function
	// The Selection was made from these.
	recorded     *counting.Counts
	attributions []counting.Attribution
	gccRelease   lazy.Value[int]
}

// An Instruction is one of a function's. Its Function is nil outside the binary's functions.
type Instruction struct {
	*Function
	Index int
}

// An Edge is a taken branch between two instructions.
type Edge struct {
	counting.Span
	Source, Target Instruction
}

// New lays the counts over the binary at path.
func New(c *counting.Counts, finder *module.Finder, path string) (e *Execution, err error) {
	err = elffile.Guard(func() error {
		e, err = newMatcher(c, finder).execution(path)
		return err
	})
	return e, err
}

// Decode returns the functions at some addresses with their source positions. None of them ran.
func Decode(binary *Binary, addresses []uint64) []*Function {
	e := &Execution{Binary: binary, decoded: map[uint64]*Function{}}
	for _, address := range addresses {
		e.FunctionAt(address)
	}
	functions := e.sortedFunctions()
	e.Locate(functions...)
	return functions
}

func newExecution(x *counting.Selection, binary *Binary) (*Execution, error) {
	if err := x.CheckNotEmpty(binary.Name); err != nil {
		return nil, err
	}
	if err := binary.PrepareDecoding(); err != nil {
		return nil, fmt.Errorf("%s: %w", binary.Name, err)
	}
	e := &Execution{Binary: binary, Selection: x, decoded: map[uint64]*Function{}, Diagnostics: binary.doubts}
	if binary.kernel {
		e.undoPatches()
	}
	faults := map[string]int64{}
	x.Ranges = slices.DeleteFunc(x.Ranges, func(r counting.Span) bool {
		fault := counting.NoFunction
		if f := e.FunctionAt(r.From); f != nil {
			fault = f.run(r)
		}
		if fault != "" {
			faults[fault] += r.Seen()
			counting.Reject(x.RangeAccount(), fault, r.Seen())
		}
		return fault != ""
	})
	x.Edges = slices.DeleteFunc(x.Edges, func(s counting.Span) bool {
		possible := e.addEdge(s)
		if !possible {
			counting.Reject(x.BranchAccount(), counting.OffBoundary, s.Seen())
		}
		return !possible
	})
	e.Functions = slices.DeleteFunc(e.sortedFunctions(), func(f *Function) bool { return !f.ran })
	if e.Plain {
		for _, f := range e.Functions {
			f.spreadSamples()
		}
	}
	if err := e.checkFit(x.RangeAccount().Used, faults); err != nil {
		return nil, err
	}
	return e, x.CheckNotEmpty(binary.Name)
}

// checkFit tells a binary that did not run by its code, where no build ID did.
// Hardware garbles a few percent of ranges; the wrong binary, nearly all.
func (e *Execution) checkFit(used int64, faults map[string]int64) error {
	misfits := faults[counting.OffBoundary] + faults[counting.AcrossJump] + faults[counting.AcrossEnd]
	share := float64(misfits) / float64(max(misfits+used, 1))
	switch {
	case share > 0.5:
		return fmt.Errorf("%s: %s of what was recorded does not fit its instructions, so it is not the code that ran; "+
			"give that build with --binary, or record again", e.Binary.Name, words.Percent(share))
	case faults[counting.NoFunction] > used:
		return fmt.Errorf("%s: %w: it has no symbols or line tables for the code that ran; "+
			"give the binary from before stripping, or its debug file with --debug-dir", e.Binary.Name, ErrUndecodable)
	case share > 0.1:
		e.Diagnostics.Add(warn.RangesDoNotFit.New(words.Percent(share), warn.Subject(e.Binary.Name)))
	}
	return nil
}

func (e *Execution) addEdge(s counting.Span) (possible bool) {
	source, sourceFits := e.InstructionAt(s.From)
	if e.Plain {
		source, sourceFits = e.callBefore(s.From), true
	}
	target, targetFits := e.InstructionAt(s.To)
	if !sourceFits || !targetFits {
		return false
	}
	switch {
	case e.Plain || target.Function == nil:
	case source.Function == target.Function && source.Kind() == x86.IndirectJump:
		target.landed[target.Index] = true
	case target.Index > 0 && target.Code[target.Index-1].Branch.IsCall() && (source.Function == nil || source.Kind() == x86.Return):
		target.Returns[target.Index] += uint64(s.Count)
	}
	e.Branches = append(e.Branches, Edge{s, source, target})
	return true
}

// InstructionAt fails for an address in the middle of an instruction.
func (e *Execution) InstructionAt(address uint64) (s Instruction, fits bool) {
	s.Function = e.FunctionAt(address)
	if s.Function == nil {
		return s, true
	}
	s.Index, fits = s.Find(address)
	return s, fits
}

// callBefore returns the call that a return address follows, if there is one.
func (e *Execution) callBefore(address uint64) Instruction {
	if f := e.FunctionAt(address - 1); f != nil {
		if i, _ := f.Find(address); i > 0 && f.Code[i-1].End() == address && f.Code[i-1].Branch.IsCall() {
			return Instruction{f, i - 1}
		}
	}
	return Instruction{}
}

// FunctionAt decodes the function that holds an address, if one does.
func (e *Execution) FunctionAt(address uint64) *Function {
	if e.last != nil && e.last.Holds(address) {
		return e.last
	}
	if address >= counting.Outside-1 {
		return nil
	}
	symbol, _ := e.Binary.Symbol(address)
	if symbol == nil {
		return nil
	}
	f := e.decoded[symbol.Start]
	if f == nil {
		f = newFunction(symbol, e.Binary.decode(e.Binary.Code(symbol.Start, symbol.Size), symbol.Start))
		f.inKernel = e.Binary.kernel
		e.decoded[symbol.Start] = f
	}
	if len(f.Code) == 0 {
		return nil
	}
	e.last = f
	return f
}

func (e *Execution) sortedFunctions() []*Function {
	return slices.SortedFunc(maps.Values(e.decoded), func(a, b *Function) int { return cmp.Compare(a.Start, b.Start) })
}

// ColdParts returns those of the functions that ran, by the function's name.
func (e *Execution) ColdParts() map[string][]*Function {
	ran, parts := map[string]bool{}, map[string][]*Function{}
	for _, f := range e.Functions {
		ran[f.Name] = true
	}
	for _, symbol := range e.Binary.Table().Functions() {
		if !symname.IsCold(symbol.Name) {
			continue
		}
		if parent := symname.Parent(symbol.Name); ran[parent] {
			if f := e.FunctionAt(symbol.Start); f != nil {
				parts[parent] = append(parts[parent], f)
			}
		}
	}
	return parts
}

// WithOtherParts adds the cold parts of the functions that ran. That those did
// not run is worth telling the compiler.
func (e *Execution) WithOtherParts() []*Function {
	functions := slices.Clone(e.Functions)
	for _, parts := range e.ColdParts() {
		functions = append(functions, slices.DeleteFunc(parts, func(f *Function) bool { return f.ran })...)
	}
	return functions
}

// FramesOf returns the source position of each instruction, or nil for one.
func (e *Execution) FramesOf(f *Function) [][]profile.Frame {
	e.Locate(f)
	return f.Frames
}

// IsCall reports whether an edge goes to a function's first instruction, and is not a loop.
func (e Edge) IsCall() bool {
	return e.Target.Function != nil && e.Target.Index == 0 && (e.Source.Function != e.Target.Function || e.Source.Kind().IsCall())
}

// A Call counts the entries to a function from one instruction.
type Call struct {
	From   Instruction
	Callee *Function
	Count  uint64
}

// Calls returns those that were made.
func (e *Execution) Calls() (calls []Call) {
	if e.Plain {
		return e.directCalls()
	}
	for _, edge := range e.Branches {
		if edge.IsCall() {
			calls = append(calls, Call{edge.Source, edge.Target.Function, uint64(edge.Count)})
		}
	}
	return calls
}

// directCalls takes each call to run as often as its block.
func (e *Execution) directCalls() (calls []Call) {
	for _, f := range e.Functions {
		for i, in := range f.Code {
			if in.Branch != x86.Call || f.Runs[i] == 0 {
				continue
			}
			if callee := e.FunctionAt(in.Target); callee != nil && callee.Start == in.Target {
				calls = append(calls, Call{Instruction{f, i}, callee, f.Runs[i]})
			}
		}
	}
	return calls
}

// Kind says what branch the instruction is.
func (s Instruction) Kind() x86.Branch { return s.Code[s.Index].Branch }

// Weight is the number of instructions that ran.
func (f *Function) Weight() (sum uint64) {
	for _, runs := range f.Runs {
		sum += runs
	}
	return sum
}

// Share is the part of the instructions that ran, outside stubs, that lies in some functions.
func (e *Execution) Share(chosen func(*Function) bool) float64 {
	var part, all uint64
	for _, f := range e.Functions {
		if f.IsStub() {
			continue
		}
		weight := f.Weight()
		all += weight
		if chosen(f) {
			part += weight
		}
	}
	return float64(part) / float64(max(all, 1))
}
