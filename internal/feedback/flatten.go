package feedback

import (
	"fmt"
	"math"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// EventName names the one event of a compiler profile.
const EventName = "weight"

// maxFrames limits the sum, over all lines, of their depth of inlining.
const maxFrames = 1 << 26

// Flatten returns a profile with one sample for each line that has weight. A
// frame's Line is the offset from the start of its function.
//
// The samples of a function add up to its Total. That is rarely the sum of its
// line counts, because LLVM's tools weigh a total by the size of the code. So
// each inlined callee keeps its own total, and what remains is shared among the
// function's own lines in proportion to their counts.
func Flatten(f *profile.Feedback, format string) (*profile.Profile, error) {
	var lines, frames int
	var weight float64
	for _, function := range f.Functions {
		weight += float64(function.Total)
		measure(function, 1, &lines, &frames)
	}
	if frames > maxFrames {
		return nil, fmt.Errorf("the lines have more than the limit of %d inline frames in all", maxFrames)
	}
	p := &profile.Profile{
		Format:    format,
		Events:    []profile.Event{{Name: EventName, Unit: "count", Weighted: true}},
		Locations: make([]profile.Location, 0, lines),
		Samples:   make([]profile.Sample, 0, lines),
		Feedback:  f,
	}
	if f.HashedNames {
		p.Warn(warn.NamesHashed.New())
	}
	if f.ContextSensitive {
		p.Warn(warn.ContextsAsFunctions.New())
	}
	shift := 0
	if _, exponent := math.Frexp(weight); exponent > 62 {
		shift = exponent - 62
		p.Warn(warn.TotalsScaledDown.New(uint64(1) << shift))
	}
	flat := flattener{profile: p, frames: make([]profile.Frame, 0, frames), stacks: make([]int32, 0, lines)}
	symbols := make([]profile.Symbol, len(f.Functions))
	for i, function := range f.Functions {
		symbols[i].Name = Context(function)
		flat.symbol = &symbols[i]
		flat.spread(function, function.Total>>shift)
	}
	return p, nil
}

// measure adds about how many samples and frames a function needs.
func measure(function *profile.Function, depth int, lines, frames *int) {
	counted := 0
	for i := range function.Body {
		if function.Body[i].Count > 0 {
			counted++
		}
	}
	if counted == 0 && function.Total > inlinedTotal(function) {
		counted = 1
	}
	*lines += counted
	*frames += counted * depth
	for _, call := range function.Inlined {
		measure(call.Callee, depth+1, lines, frames)
	}
}

func inlinedTotal(function *profile.Function) (total uint64) {
	for _, call := range function.Inlined {
		total = Add(total, call.Callee.Total)
	}
	return total
}

type flattener struct {
	profile *profile.Profile
	symbol  *profile.Symbol
	calls   []profile.Frame // the inlined calls that lead here, outermost first
	// Locations and samples are slices of these.
	frames []profile.Frame
	stacks []int32
}

func (f *flattener) spread(function *profile.Function, weight uint64) {
	if weight == 0 {
		return
	}
	inlined, lines := inlinedTotal(function), bodySum(function)
	own := lines // for a total that leaves the lines nothing, all parts shrink to fit
	if function.Total > inlined {
		own = function.Total - inlined
	}
	parts := divider{amount: weight, whole: Add(own, inlined)}
	ownWeight := parts.next(own)
	if lines == 0 {
		f.emit(frameOf(function, profile.Line{}), ownWeight)
	} else {
		byLine := divider{amount: ownWeight, whole: lines}
		for i := range function.Body {
			f.emit(frameOf(function, function.Body[i].Line), byLine.next(function.Body[i].Count))
		}
	}
	for _, call := range function.Inlined {
		f.calls = append(f.calls, frameOf(function, call.Line))
		f.spread(call.Callee, parts.next(call.Callee.Total))
		f.calls = f.calls[:len(f.calls)-1]
	}
}

func frameOf(function *profile.Function, line profile.Line) profile.Frame {
	return profile.Frame{Function: function.Name, Line: int(line.Offset), Discriminator: line.Discriminator}
}

func (f *flattener) emit(leaf profile.Frame, weight uint64) {
	if weight == 0 {
		return
	}
	start := len(f.frames)
	f.frames = append(f.frames, leaf)
	for i := len(f.calls) - 1; i >= 0; i-- {
		f.frames = append(f.frames, f.calls[i])
	}
	p, n := f.profile, len(f.stacks)
	f.stacks = append(f.stacks, int32(n))
	p.Locations = append(p.Locations, profile.Location{
		Symbol: f.symbol, Frames: f.frames[start:len(f.frames):len(f.frames)], Confidence: profile.Exact,
	})
	p.Samples = append(p.Samples, profile.Sample{Stack: f.stacks[n : n+1 : n+1], Value: int64(weight)})
}

// A divider splits an amount in proportion to the parts of a whole, and loses
// nothing to rounding.
type divider struct {
	amount, whole uint64
	seen, given   uint64
}

func (d *divider) next(part uint64) uint64 {
	d.seen = Add(d.seen, part)
	share := portion(d.amount, d.seen, d.whole) - d.given
	d.given += share
	return share
}
