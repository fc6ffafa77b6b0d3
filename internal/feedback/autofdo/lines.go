package autofdo

import (
	"errors"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A dialect is how one compiler reads a sample profile.
type dialect interface {
	name(function string) string
	// topName is name for the function whose code a symbol holds.
	topName(symbol *profile.Symbol, function string) string
	// line returns a frame's position, and how many copies of it the compiler
	// made, each of which ran for only its share of the iterations.
	line(frame *profile.Frame) (line profile.Line, copies uint64)
	// copyOf tells apart the copies of one position, where the compiler numbers them. Their counts add up.
	copyOf(frames []profile.Frame) uint64
	// lacksStart reports whether the compiler counts lines from one that the frames do not give.
	lacksStart(frames []profile.Frame) bool
	// path picks the frames that the compiler will look for. It may return none.
	path(frames []profile.Frame) []profile.Frame
	wantsTarget(call x86.Branch) bool
	// complete mends a top-level function, given its first instruction's count.
	complete(function *profile.Function, first uint64)
}

// A linePositions lays an execution's counts over source lines.
type linePositions struct {
	*execution.Execution
	dialect
	// first counts the first instructions of the functions of each name.
	first map[string]uint64
	// most has the greatest count among the instructions of each copy of a line.
	most map[lineCopy]uint64
	// The weights of the code that has a usable position, that has none, and that
	// has a line but not its function's.
	located, unlocated, startless uint64
	lines, discriminated          int
	// anyStart is set once a function says where it is declared.
	anyStart bool
}

type lineCopy struct {
	*profile.LineCount
	id uint64
}

func (b *linePositions) addBody(at site, f *execution.Function, runs []uint64) {
	startless := b.isStartless(f)
	// Neighbouring instructions mostly share their position.
	var last []profile.Frame
	var path []*feedback.Node
	var body lineCopy
	var copies, most uint64
	for i, frames := range b.FramesOf(f) {
		count := runs[i]
		weight := count * uint64(f.Code[i].Size)
		switch {
		case f.IsStub():
			continue
		case len(frames) == 0:
			b.unlocated += weight
			continue
		case startless || b.lacksStart(frames):
			b.startless += weight
			continue
		}
		// A few plain samples cannot show that code is cold. Left out, a line's
		// count is inferred by the compiler.
		frames = b.path(frames)
		if len(frames) == 0 || count == 0 && b.Plain {
			continue
		}
		b.located += weight
		if !samePosition(frames, last) {
			path = b.descend(path[:0], at, f, frames)
			line, factor := b.line(&frames[0])
			last, body, copies = frames, lineCopy{path[len(path)-1].At(line), b.copyOf(frames)}, factor
			most = b.most[body]
		}
		for _, n := range path {
			n.Total += weight
		}
		if count*copies > most {
			body.Count += count*copies - most
			most, b.most[body] = count*copies, count*copies
		}
		b.lines++
		b.anyStart = b.anyStart || frames[0].StartLine != 0
		if frames[0].Discriminator != 0 {
			b.discriminated++
		}
		if i == 0 && !f.IsSplitPart() {
			b.first[path[0].Name] += count
		}
	}
}

// isStartless reports whether line offsets cannot be computed, because the debug
// information does not say where the function is declared.
func (b *linePositions) isStartless(f *execution.Function) bool {
	for _, frames := range b.FramesOf(f) {
		if last := len(frames) - 1; last >= 0 && frames[last].Line != 0 {
			return frames[last].StartLine == 0
		}
	}
	return false
}

func (b *linePositions) top(at site, f *execution.Function, frames []profile.Frame) *feedback.Node {
	return at.Callee(at.line, b.topName(f.Symbol, frames[len(frames)-1].Function))
}

func samePosition(a, b []profile.Frame) bool {
	return slices.EqualFunc(a, b, func(a, b profile.Frame) bool {
		return a.Line == b.Line && a.Discriminator == b.Discriminator && a.StartLine == b.StartLine && a.Function == b.Function
	})
}

// descend appends the frames' nodes, outermost first.
func (b *linePositions) descend(path []*feedback.Node, at site, f *execution.Function, frames []profile.Frame) []*feedback.Node {
	path = append(path, b.top(at, f, frames))
	for i := len(frames) - 1; i > 0; i-- {
		line, _ := b.line(&frames[i])
		path = append(path, path[len(path)-1].Callee(line, b.name(frames[i-1].Function)))
	}
	return path
}

func (b *linePositions) enter(at site, c execution.Call) (name string) {
	entry := b.FramesOf(c.Callee)[0]
	if len(entry) == 0 || b.isStartless(c.Callee) {
		return ""
	}
	callee := b.top(at, c.Callee, entry)
	callee.Head += c.Count
	return callee.Name
}

func (b *linePositions) callSite(at site, call execution.Instruction) (site, bool) {
	frames := b.FramesOf(call.Function)[call.Index]
	if len(frames) == 0 || b.isStartless(call.Function) || b.lacksStart(frames) || !b.wantsTarget(call.Kind()) {
		return site{}, false
	}
	frames = b.path(frames)
	if len(frames) == 0 {
		return site{}, false
	}
	line, _ := b.line(&frames[0])
	return site{b.descend(nil, at, call.Function, frames)[len(frames)-1], line}, true
}

// manyLines is more than a program can have without one line that branches.
const manyLines = 2000

func (b *linePositions) finish(f *profile.Feedback) (diagnostics diagnostic.List, err error) {
	switch {
	case b.startless > 0 && (b.located == 0 || !b.anyStart):
		return nil, errors.New("its debug information does not say on which line each function starts; " +
			"rebuild with -fdebug-info-for-profiling, or with -g")
	case b.located == 0:
		return nil, errors.New("it has no line tables for the code that was sampled; " + warn.LineTablesCure)
	}
	whole := float64(b.located + b.unlocated + b.startless)
	if share := float64(b.unlocated) / whole; share >= 0.01 {
		diagnostics.Add(warn.RanWithoutLines.New(words.Percent(share)))
	}
	if share := float64(b.startless) / whole; share >= 0.01 {
		diagnostics.Add(warn.RanWithoutFirstLine.New(words.Percent(share)))
	}
	if b.discriminated == 0 && b.lines > manyLines && b.Binary.Compiler().LLVM {
		diagnostics.Add(warn.NoDiscriminators.New())
	}
	for _, function := range f.Functions {
		b.complete(function, b.first[function.Name])
	}
	return diagnostics, nil
}
