package lbr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// An Execution says how often each instruction of one binary ran.
type Execution struct {
	// Ledger accounts for all that was recorded.
	Ledger      Ledger
	Warnings    []string
	Diagnostics diagnostic.List

	// own is the symbolizer that the deprecated [Counts.In] made.
	own    *symbolize.Symbolizer
	binary *binaryFile
	// failure is set if the binary changed while its lines were read.
	failure error
	plain   bool
	// ranges and edges are those that the code allows.
	ranges []span
	edges  []edge
	// functions are those that ran, by address. decoded has others too.
	functions []*function
	decoded   map[uint64]*function
	last      *function
}

// A spot is an instruction. Its function is nil outside the binary's functions.
type spot struct {
	*function
	i int
}

type edge struct {
	span
	source, target spot
}

// Execution lays the counts over the binary at path, which may be stripped or be the
// debug file alone if the other half can be found. It fails if the recordings
// are of another build, or if nothing ran in it. The result is valid until the
// symbolizer is closed.
func (c *Counts) Execution(symbolizer *symbolize.Symbolizer, path string) (*Execution, error) {
	if err := c.usable(); err != nil {
		return nil, err
	}
	if given := (*module.Finder)(symbolizer).Options().Binaries; len(given) == 0 || given[0] != path {
		symbolizer = symbolizer.With(symbolize.Options{Binaries: []string{path}})
	}
	m := c.newMatcher(symbolizer)
	var e *Execution
	err := elffile.Guard(func() error {
		x, binary, err := m.extractNamed(path)
		if err == nil {
			e, err = newExecution(x, binary)
		}
		return err
	})
	return e, err
}

func newExecution(x *extract, binary *binaryFile) (*Execution, error) {
	if err := x.emptiness(binary.path); err != nil {
		return nil, err
	}
	if err := binary.prepareDecoding(); err != nil {
		return nil, fmt.Errorf("%s: %w", binary.path, err)
	}
	e := &Execution{binary: binary, plain: x.plain, decoded: map[uint64]*function{}, Warnings: binary.warnings}
	x.ranges = slices.DeleteFunc(x.ranges, func(r span) bool {
		fault := noFunction
		if f := e.functionAt(r.from); f != nil {
			fault = f.run(r)
		}
		if fault != "" {
			x.rangeAccount().reject(fault, r.count)
		}
		return fault != ""
	})
	for _, s := range x.edges {
		if !e.addEdge(s) {
			x.branchAccount().reject(offBoundary, s.count)
		}
	}
	e.ranges, e.Ledger = x.ranges, x.Ledger
	e.functions = slices.DeleteFunc(e.sortedFunctions(), func(f *function) bool { return !f.ran })
	if e.plain {
		for _, f := range e.functions {
			f.spreadSamples()
		}
	}
	if err := e.checkFit(x.rangeAccount()); err != nil {
		return nil, err
	}
	return e, x.emptiness(binary.path)
}

// checkFit tells a binary that did not run by its code, where no build ID did.
// Hardware garbles a few percent of ranges; the wrong binary, nearly all.
func (e *Execution) checkFit(a *Account) error {
	misfits, nameless := a.dropped(offBoundary, acrossJump, acrossEnd), a.dropped(noFunction)
	share := float64(misfits) / float64(max(misfits+a.Used, 1))
	switch {
	case share > 0.5:
		return fmt.Errorf("%s: %s of what was recorded does not fit its instructions, so it is not the code that ran; give that build with --binary, or record again",
			e.binary.path, words.Percent(share))
	case nameless > a.Used:
		return fmt.Errorf("%s: %w: it has no symbols or line tables for the code that ran; give the binary from before stripping, or its debug file with --debug-dir",
			e.binary.path, ErrUndecodable)
	case share > 0.1:
		e.Warnings = append(e.Warnings, fmt.Sprintf("%s of what was recorded does not fit the instructions of %s, and was dropped; check that it is the build that ran",
			words.Percent(share), e.binary.path))
	}
	return nil
}

func (e *Execution) addEdge(s span) (possible bool) {
	source, sourceFits := e.spotAt(s.from)
	if e.plain {
		source, sourceFits = e.callBefore(s.from), true
	}
	target, targetFits := e.spotAt(s.to)
	if !sourceFits || !targetFits {
		return false
	}
	switch {
	case e.plain || target.function == nil:
	case source.function == target.function && source.kind() == x86.IndirectJump:
		target.landed[target.i] = true
	case target.i > 0 && target.code[target.i-1].Branch.IsCall() && (source.function == nil || source.kind() == x86.Return):
		target.returns[target.i] += uint64(s.count)
	}
	e.edges = append(e.edges, edge{s, source, target})
	return true
}

// spotAt fails for an address in the middle of an instruction.
func (e *Execution) spotAt(address uint64) (s spot, fits bool) {
	if s.function = e.functionAt(address); s.function == nil {
		return s, true
	}
	s.i, fits = s.index(address)
	return s, fits
}

// callBefore returns the call that a return address follows, if there is one.
func (e *Execution) callBefore(address uint64) spot {
	if f := e.functionAt(address - 1); f != nil {
		if i, _ := f.index(address); i > 0 && f.code[i-1].End() == address && f.code[i-1].Branch.IsCall() {
			return spot{f, i - 1}
		}
	}
	return spot{}
}

func (e *Execution) functionAt(address uint64) *function {
	if e.last != nil && e.last.holds(address) {
		return e.last
	}
	if address >= outside-1 {
		return nil
	}
	symbol, _ := e.binary.Symbol(address)
	if symbol == nil {
		return nil
	}
	f := e.decoded[symbol.Start]
	if f == nil {
		f = newFunction(symbol, e.binary.instructions(symbol))
		e.decoded[symbol.Start] = f
	}
	if len(f.code) == 0 {
		return nil
	}
	e.last = f
	return f
}

func (e *Execution) sortedFunctions() []*function {
	return slices.SortedFunc(maps.Values(e.decoded), func(a, b *function) int { return cmp.Compare(a.Start, b.Start) })
}

// Functions is the number of functions that ran.
func (e *Execution) Functions() int { return len(e.functions) }

// withOtherParts adds the cold parts of the functions that ran. That those did
// not run is worth telling the compiler.
func (e *Execution) withOtherParts() []*function {
	ran := map[string]bool{}
	for _, f := range e.functions {
		ran[f.Name] = true
	}
	functions := slices.Clone(e.functions)
	for _, symbol := range e.binary.Table().Functions() {
		if symname.IsCold(symbol.Name) && ran[symname.Parent(symbol.Name)] {
			if f := e.functionAt(symbol.Start); f != nil && !f.ran {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

// framesOf returns the source position of each instruction, or nil for one.
func (e *Execution) framesOf(f *function) [][]profile.Frame {
	e.locate(f)
	return f.frames
}

// isCall reports whether an edge goes to a function's first instruction, and is not a loop.
func (e edge) isCall() bool {
	return e.target.function != nil && e.target.i == 0 && (e.source.function != e.target.function || e.source.kind().IsCall())
}

type call struct {
	from   spot
	callee *function
	count  uint64
}

func (e *Execution) calls() (calls []call) {
	if e.plain {
		return e.directCalls()
	}
	for _, edge := range e.edges {
		if edge.isCall() {
			calls = append(calls, call{edge.source, edge.target.function, uint64(edge.count)})
		}
	}
	return calls
}

// directCalls takes each call to run as often as its block.
func (e *Execution) directCalls() (calls []call) {
	for _, f := range e.functions {
		for i, in := range f.code {
			if in.Branch != x86.Call || f.runs[i] == 0 {
				continue
			}
			if callee := e.functionAt(in.Target); callee != nil && callee.Start == in.Target {
				calls = append(calls, call{spot{f, i}, callee, f.runs[i]})
			}
		}
	}
	return calls
}

func (s spot) kind() x86.Branch { return s.code[s.i].Branch }
