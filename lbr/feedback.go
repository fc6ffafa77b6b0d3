package lbr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// ErrPseudoProbes is the cause of a refusal to make a line-based profile.
var ErrPseudoProbes = errors.New("it was built with pseudo-probes (-fpseudo-probe-for-profiling), which are not supported; " +
	"rebuild with -fdebug-info-for-profiling instead, or convert --to ranges and pass that to llvm-profgen --unsymbolized-profile")

// A dialect is how one compiler reads a sample profile.
type dialect interface {
	name(function string) string
	// line returns a frame's position, and how many copies of it the compiler
	// made, each of which ran for only its share of the iterations.
	line(frame *profile.Frame) (line profile.Line, copies uint64)
	// path picks the frames that the compiler will look for. It may return none.
	path(frames []profile.Frame) []profile.Frame
	wantsTarget(call x86.Branch) bool
	// finish completes a top-level function, given its first instruction's count.
	finish(function *node, first uint64)
}

// A feedbackBuilder lays an execution's counts over source lines.
type feedbackBuilder struct {
	*Execution
	dialect
	root node
	// first counts the first instructions of the functions of each name.
	first map[*node]uint64
	// The weights of the code that has a usable position, that has none, and that
	// has a line but not its function's.
	placed, unplaced, startless uint64
	lines, discriminated        int
	// anyStart is set once a function says where it is declared.
	anyStart bool
}

func (e *Execution) feedback(d dialect) (*profile.Feedback, []string, error) {
	if e.binary.hasSection(".pseudo_probe") {
		return nil, nil, fmt.Errorf("%s: %w", e.binary.path, ErrPseudoProbes)
	}
	if !e.binary.HasLines() {
		return nil, nil, fmt.Errorf("%s: %w", e.binary.path, e.explained(errors.New("it has no line tables; "+lineTablesCure)))
	}
	b := &feedbackBuilder{Execution: e, dialect: d, first: map[*node]uint64{}}
	functions := e.withOtherParts()
	e.locate(functions...)
	for _, f := range functions {
		b.addBody(f)
	}
	for _, call := range e.calls() {
		b.addCall(call)
	}
	warnings, err := b.judge()
	if err = cmp.Or(e.failure, err); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", e.binary.path, e.explained(err))
	}
	warnings = append(warnings, e.binary.Diagnostics().Messages()...)
	feedback := &profile.Feedback{}
	for _, function := range b.root.sortedCallees() {
		d.finish(function.node, b.first[function.node])
		feedback.Functions = append(feedback.Functions, function.node.function())
	}
	return feedback, warnings, nil
}

// explained adds to an error any debug file that was found unfit.
func (e *Execution) explained(err error) error {
	if unfit := e.binary.Diagnostics().Messages(); len(unfit) > 0 {
		return fmt.Errorf("%w (%s)", err, unfit[0])
	}
	return err
}

func (b *feedbackBuilder) addBody(f *function) {
	startless := b.isStartless(f)
	// Neighbouring instructions mostly share their position.
	var last []profile.Frame
	var path []*node
	var body *lineTally
	var copies uint64
	for i, frames := range b.framesOf(f) {
		count := f.runs[i]
		weight := count * uint64(f.code[i].Size)
		switch {
		case f.isStub():
			continue
		case len(frames) == 0:
			b.unplaced += weight
			continue
		case startless:
			b.startless += weight
			continue
		}
		// A few plain samples cannot show that code is cold. Left out, a line's
		// count is inferred by the compiler.
		if frames = b.path(frames); len(frames) == 0 || count == 0 && b.plain {
			continue
		}
		b.placed += weight
		if !samePosition(frames, last) {
			path = b.descend(path[:0], frames)
			line, factor := b.line(&frames[0])
			last, body, copies = frames, path[len(path)-1].at(line), factor
		}
		for _, n := range path {
			n.total += weight
		}
		body.count = max(body.count, count*copies)
		b.lines++
		b.anyStart = b.anyStart || frames[0].StartLine != 0
		if frames[0].Discriminator != 0 {
			b.discriminated++
		}
		if i == 0 && !f.isSplitPart() {
			b.first[b.top(frames)] += count
		}
	}
}

// isStartless reports whether line offsets cannot be computed, because the debug
// information does not say where the function is declared.
func (b *feedbackBuilder) isStartless(f *function) bool {
	for _, frames := range b.framesOf(f) {
		if last := len(frames) - 1; last >= 0 && frames[last].Line != 0 {
			return frames[last].StartLine == 0
		}
	}
	return false
}

func (b *feedbackBuilder) top(frames []profile.Frame) *node {
	return b.root.callee(profile.Line{}, b.name(frames[len(frames)-1].Function))
}

func samePosition(a, b []profile.Frame) bool {
	return slices.EqualFunc(a, b, func(a, b profile.Frame) bool {
		return a.Line == b.Line && a.Discriminator == b.Discriminator && a.StartLine == b.StartLine && a.Function == b.Function
	})
}

// descend appends the frames' nodes, outermost first.
func (b *feedbackBuilder) descend(path []*node, frames []profile.Frame) []*node {
	path = append(path, b.top(frames))
	for i := len(frames) - 1; i > 0; i-- {
		line, _ := b.line(&frames[i])
		path = append(path, path[len(path)-1].callee(line, b.name(frames[i-1].Function)))
	}
	return path
}

func (b *feedbackBuilder) addCall(c call) {
	entry := b.framesOf(c.callee)[0]
	if len(entry) == 0 || b.isStartless(c.callee) || c.callee.isSplitPart() {
		return
	}
	callee := b.top(entry)
	callee.head += c.count
	if c.from.function == nil || !b.wantsTarget(c.from.kind()) {
		return
	}
	frames := b.framesOf(c.from.function)[c.from.i]
	if len(frames) == 0 || b.isStartless(c.from.function) {
		return
	}
	if frames = b.path(frames); len(frames) > 0 {
		line, _ := b.line(&frames[0])
		b.descend(nil, frames)[len(frames)-1].at(line).addTarget(callee.name, c.count)
	}
}

const (
	lineTablesCure = "rebuild with -g (for clang, -gline-tables-only -fdebug-info-for-profiling), or give its debug file with --debug-dir"
	// manyLines is more than a program can have without one line that branches.
	manyLines = 2000
)

// judge says whether the debug information was good enough.
func (b *feedbackBuilder) judge() (warnings []string, err error) {
	switch {
	case b.startless > 0 && (b.placed == 0 || !b.anyStart):
		return nil, errors.New("its debug information does not say on which line each function starts; rebuild with -fdebug-info-for-profiling, or with -g")
	case b.placed == 0:
		return nil, errors.New("it has no line tables for the code that was sampled; " + lineTablesCure)
	}
	whole := float64(b.placed + b.unplaced + b.startless)
	if share := float64(b.unplaced) / whole; share >= 0.01 {
		warnings = append(warnings, fmt.Sprintf("%s of what ran in the binary has no line tables, and is not in the profile; %s", words.Percent(share), lineTablesCure))
	}
	if share := float64(b.startless) / whole; share >= 0.01 {
		warnings = append(warnings, fmt.Sprintf("%s of what ran in the binary is in functions whose first line is unknown, and is not in the profile; "+
			"unless that is assembly, rebuild with -fdebug-info-for-profiling", words.Percent(share)))
	}
	if b.discriminated == 0 && b.lines > manyLines && b.binary.compiler().llvm {
		warnings = append(warnings, "the binary has no discriminators, so the branches within a line share one count; rebuild with -fdebug-info-for-profiling")
	}
	return warnings, nil
}
