package pprof

import (
	"cmp"
	"io"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/profile"
)

// Write writes a compressed profile.proto with a sample type for each event,
// after samples/count if any event has counts. With symbolized locations it
// also serves go build -pgo.
func Write(w io.Writer, p *profile.Profile) error {
	out := writer{
		source:    p,
		result:    &pprof.Profile{DurationNanos: int64(p.Duration)},
		locations: make([]*pprof.Location, len(p.Locations)),
		mappings:  map[*profile.Mapping]*pprof.Mapping{},
		functions: map[pprof.Function]*pprof.Function{},
	}
	if !p.RecordedBy.IsZero() {
		out.result.TimeNanos = p.RecordedBy.Add(-p.Duration).UnixNano()
	}
	first := out.addTypes()
	for _, s := range p.Samples {
		sample := &pprof.Sample{Value: make([]int64, len(out.result.SampleType))}
		if first > 0 {
			sample.Value[0] = s.Count
		}
		sample.Value[first+s.Event] = s.Value
		for _, index := range s.Stack {
			sample.Location = append(sample.Location, out.location(index))
		}
		if s.Broken != "" {
			sample.Location = append(sample.Location, out.brokenRoot())
		}
		if s.Task != nil && s.Task.PID != 0 {
			sample.NumLabel = map[string][]int64{pidLabel: {int64(s.Task.PID)}}
		}
		if s.Task != nil && s.Task.Comm != "" {
			sample.Label = map[string][]string{commLabel: {s.Task.Comm}}
		}
		out.result.Sample = append(out.result.Sample, sample)
	}
	return out.result.Write(w)
}

type writer struct {
	source    *profile.Profile
	result    *pprof.Profile
	locations []*pprof.Location
	mappings  map[*profile.Mapping]*pprof.Mapping
	functions map[pprof.Function]*pprof.Function
	broken    *pprof.Location
}

// addTypes returns the column of the first event.
func (w *writer) addTypes() (first int) {
	events := w.source.Events
	counted := slices.ContainsFunc(events, func(e profile.Event) bool { return !e.Weighted })
	if counted && !slices.ContainsFunc(events, func(e profile.Event) bool { return e.Name == "samples" }) {
		w.result.SampleType = []*pprof.ValueType{{Type: "samples", Unit: "count"}}
	}
	first = len(w.result.SampleType)
	for _, event := range events {
		w.result.SampleType = append(w.result.SampleType, &pprof.ValueType{Type: event.Name, Unit: cmp.Or(event.Unit, "count")})
	}
	shown := slices.IndexFunc(events, func(e profile.Event) bool { return e.Preferred })
	if shown < 0 && len(w.source.Samples) > 0 {
		shown = slices.MinFunc(w.source.Samples, func(a, b profile.Sample) int { return a.Event - b.Event }).Event
	}
	if shown >= 0 {
		w.result.DefaultSampleType = events[shown].Name
		w.result.PeriodType = w.result.SampleType[first+shown]
	}
	return first
}

func (w *writer) location(index int32) *pprof.Location {
	if known := w.locations[index]; known != nil {
		return known
	}
	l := &w.source.Locations[index]
	location := &pprof.Location{ID: uint64(len(w.result.Location) + 1), Mapping: w.mapping(l.Mapping), Address: l.Address}
	if l.Return && l.Address > 0 {
		location.Address--
	}
	frames := l.Frames
	if len(frames) == 0 && l.Symbol != nil {
		frames = []profile.Frame{{Function: l.Symbol.Name}}
	}
	for _, frame := range frames {
		location.Line = append(location.Line, pprof.Line{Function: w.function(frame), Line: int64(frame.Line), Column: int64(frame.Column)})
	}
	// These stop pprof from naming the mapping's addresses again, from whatever file is at its path.
	if m := location.Mapping; m != nil && (len(frames) > 0 || l.Reason != "") {
		m.HasFunctions = true
		if len(l.Frames) > 0 {
			m.HasFilenames, m.HasLineNumbers, m.HasInlineFrames = true, true, true
		}
	}
	w.locations[index] = location
	w.result.Location = append(w.result.Location, location)
	return location
}

// brokenRoot stands for the callers that a broken stack lacks.
func (w *writer) brokenRoot() *pprof.Location {
	if w.broken == nil {
		line := pprof.Line{Function: w.function(profile.Frame{Function: profile.BrokenStack})}
		w.broken = &pprof.Location{ID: uint64(len(w.result.Location) + 1), Line: []pprof.Line{line}}
		w.result.Location = append(w.result.Location, w.broken)
	}
	return w.broken
}

func (w *writer) mapping(m *profile.Mapping) *pprof.Mapping {
	if m != nil && m.CopyOf != nil {
		m = m.CopyOf
	}
	if m != nil && w.mappings[m] == nil {
		w.mappings[m] = &pprof.Mapping{
			ID: uint64(len(w.mappings) + 1), Start: m.Start, Limit: m.End, Offset: m.Offset, File: m.Path, BuildID: m.BuildID,
		}
		w.result.Mapping = append(w.result.Mapping, w.mappings[m])
	}
	return w.mappings[m]
}

func (w *writer) function(frame profile.Frame) *pprof.Function {
	key := pprof.Function{SystemName: frame.Function, Filename: frame.File, StartLine: int64(frame.StartLine)}
	if w.functions[key] == nil {
		function := key
		function.ID, function.Name = uint64(len(w.functions)+1), symname.Demangle(frame.Function)
		w.functions[key] = &function
		w.result.Function = append(w.result.Function, &function)
	}
	return w.functions[key]
}
