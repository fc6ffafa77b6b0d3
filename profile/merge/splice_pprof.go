package merge

import (
	"errors"
	"fmt"
	"io"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/proflens/proflens/profile/internal/pproffile"
)

// A pprofPair is two profiles for Go. Its compiler reads only the calls among a
// sample's two innermost locations, and acts on each where it is made. So a
// function's record is the samples whose innermost call it makes, and its
// copies are the others in which the compiler sees it.
type pprofPair struct{ base, from *pprof.Profile }

func newPprofPair(base, from *pprof.Profile) (pair, error) {
	switch ours, theirs := typesOf(base), typesOf(from); {
	case shareOnlyCounts(ours, theirs):
		keepSampleCounts(base)
		keepSampleCounts(from)
	case ours != theirs:
		return nil, fmt.Errorf("the sample types of one are %s, and those of the other %s", ours, theirs)
	}
	for _, p := range []*pprof.Profile{base, from} {
		if slices.ContainsFunc(p.Sample, func(s *pprof.Sample) bool { return slices.Min(s.Value) < 0 }) {
			return nil, errors.New("one has negative values, as a difference does")
		}
		if len(p.Sample) > 0 && len(p.Function) == 0 {
			return nil, errors.New("one has no function names; add them with proflens convert --to pprof")
		}
	}
	if base.PeriodType == nil {
		base.PeriodType = &pprof.ValueType{}
	}
	from.PeriodType, from.Period, from.DefaultSampleType = base.PeriodType, base.Period, base.DefaultSampleType
	from.TimeNanos, from.DurationNanos, from.Comments = 0, 0, nil
	return &pprofPair{base, from}, nil
}

// seenByCompiler lists a sample's innermost frames, from the leaf.
func seenByCompiler(sample *pprof.Sample) (frames []pprof.Line) {
	for _, location := range sample.Location[:min(2, len(sample.Location))] {
		frames = append(frames, location.Line...)
	}
	return frames
}

func ownerOfFrames(frames []pprof.Line) string {
	if len(frames) == 0 {
		return ""
	}
	return frames[min(1, len(frames)-1)].Function.Name
}

func (p *pprofPair) records() (base, from ledger) { return pprofLedger(p.base), pprofLedger(p.from) }

func pprofLedger(p *pprof.Profile) ledger {
	l, column := ledger{}, pproffile.DefaultType(p)
	for _, sample := range p.Sample {
		frames, content := seenByCompiler(sample), fmt.Append(nil, sample.Value)
		for _, frame := range frames {
			l.mention(frame.Function.Name)
			content = fmt.Appendln(content, frame.Function.Name, frame.Line-frame.Function.StartLine)
		}
		if sample.Value[column] > 0 {
			l.add(ownerOfFrames(frames), float64(sample.Value[column]), content)
		}
	}
	return l
}

// scale keeps the types in step where the profiles were sampled at different rates.
func (p *pprofPair) scale(factor float64) {
	ours, theirs := columnSums(p.base), columnSums(p.from)
	factors := make([]float64, len(ours))
	for column := range factors {
		factors[column] = factor
		if ours[column] > 0 && theirs[column] > 0 {
			factors[column] = ours[column] / theirs[column]
		}
	}
	// A call is spread over many samples of count 1, so each carries its rounding to the next.
	carried := map[string][]float64{}
	for _, sample := range p.from.Sample {
		owner := ownerOfFrames(seenByCompiler(sample))
		if carried[owner] == nil {
			carried[owner] = make([]float64, len(ours))
		}
		for column, value := range sample.Value {
			exact := float64(value)*factors[column] + carried[owner][column]
			sample.Value[column] = int64(min(max(exact+0.5, 0), pprofLimit))
			carried[owner][column] = exact - float64(sample.Value[column])
		}
	}
}

func columnSums(p *pprof.Profile) []float64 {
	sums := make([]float64, len(p.SampleType))
	for _, sample := range p.Sample {
		for column, value := range sample.Value {
			sums[column] += float64(value)
		}
	}
	return sums
}

func (p *pprofPair) write(w io.Writer, taken func(string) bool, copies bool) error {
	goes := func(sample *pprof.Sample) bool {
		frames := seenByCompiler(sample)
		return taken(ownerOfFrames(frames)) ||
			copies && slices.ContainsFunc(frames, func(frame pprof.Line) bool { return taken(frame.Function.Name) })
	}
	base, from := p.base.Copy(), p.from.Copy()
	base.Sample = slices.DeleteFunc(base.Sample, goes)
	from.Sample = slices.DeleteFunc(from.Sample, func(sample *pprof.Sample) bool { return !goes(sample) })
	spliced, err := pprof.Merge([]*pprof.Profile{base, from})
	if err != nil {
		return err
	}
	return spliced.Write(w)
}
