// Package pprof reads and writes pprof's profiles: profile.proto, and for
// reading also the legacy CPU, heap, contention, thread and Java formats.
// Start with [Read] and [Write].
package pprof

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/pproffile"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// Format is the value of Profile.Format.
const Format = "pprof"

// Detect reports whether head is the start of an uncompressed profile.
func Detect(head []byte) bool { return pproffile.Detect(head) }

// Read reads a profile, which may be compressed with gzip. Each sample type
// becomes an event. A type with negative values, as in the difference of two
// profiles, has no shares and is left out with a warning.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Time != "" {
		return nil, timespan.ErrNoTimestamps
	}
	source, err := pproffile.Parse(r)
	if err != nil {
		return nil, err
	}
	p := &profile.Profile{Format: Format, Duration: time.Duration(source.DurationNanos)}
	if source.TimeNanos > 0 {
		p.RecordedBy = time.Unix(0, source.TimeNanos).Add(p.Duration)
	}
	if err := source.RemoveUninteresting(); err != nil {
		p.Warn(warn.DropFramesIgnored.New(err))
	}
	columns := addEvents(p, source)
	if len(columns) == 0 {
		return nil, errors.New(strings.Join(p.Warnings, "; "))
	}
	addLocations(p, source)
	addSamples(p, source, columns, options.LeafOnly)
	return p, nil
}

// A column says where an event's values and counts are. count is -1 for none.
type column struct{ value, count int }

func addEvents(p *profile.Profile, source *pprof.Profile) (columns []column) {
	problems := make([]string, len(source.SampleType))
	for i := range problems {
		problems[i] = problemOf(source, i)
	}
	preferred := pproffile.DefaultType(source)
	for i, kind := range source.SampleType {
		if problems[i] != "" {
			p.Warn(warn.SampleTypeLeftOut.New(warn.Subject(kind.Type), problems[i]))
			continue
		}
		count := countColumn(source, kind.Type)
		if count >= 0 && problems[count] != "" {
			count = -1
		}
		columns = append(columns, column{i, count})
		p.Events = append(p.Events, profile.Event{Name: kind.Type, Unit: kind.Unit, Weighted: count < 0, Preferred: i == preferred})
	}
	return columns
}

func problemOf(source *pprof.Profile, column int) string {
	var total int64
	for _, sample := range source.Sample {
		value := sample.Value[column]
		if value < 0 {
			return "it has negative values, as a difference does; use the profiles that it was made from"
		}
		if value > math.MaxInt64-total {
			return "its values add up to more than 63 bits"
		}
		total += value
	}
	return ""
}

// countColumn finds samples/count, or the X_sample that perf_to_profile pairs with each X_event.
func countColumn(source *pprof.Profile, name string) int {
	paired := strings.TrimSuffix(strings.TrimSuffix(name, "_event"), "_sample") + "_sample"
	return slices.IndexFunc(source.SampleType, func(kind *pprof.ValueType) bool {
		return kind.Unit == "count" && (kind.Type == "samples" || kind.Type == paired)
	})
}

// addLocations sets the ID of each of the source's to its index in p.
func addLocations(p *profile.Profile, source *pprof.Profile) {
	mappings := map[*pprof.Mapping]*profile.Mapping{}
	for _, m := range source.Mapping {
		mapping := &profile.Mapping{
			Path: m.File, Start: m.Start, End: m.Limit, Offset: m.Offset, Kernel: strings.HasPrefix(m.File, "[kernel"),
		}
		if id := strings.ToLower(m.BuildID); strings.Trim(id, "0123456789abcdef") == "" {
			mapping.BuildID = id
		}
		mappings[m] = mapping
		p.Mappings = append(p.Mappings, mapping)
	}
	symbols := make(map[string]*profile.Symbol, len(source.Function))
	p.Locations = make([]profile.Location, len(source.Location))
	for i, l := range source.Location {
		l.ID = uint64(i)
		// Writers move a caller's address into the call, so none is a return address.
		location := profile.Location{Mapping: mappings[l.Mapping], Address: l.Address, Frames: framesOf(l)}
		if len(location.Frames) > 0 {
			name := location.Frames[len(location.Frames)-1].Function
			if symbols[name] == nil {
				symbols[name] = &profile.Symbol{Name: name}
			}
			location.Symbol, location.Confidence = symbols[name], profile.Exact
		}
		p.Locations[i] = location
	}
}

func framesOf(location *pprof.Location) []profile.Frame {
	var frames []profile.Frame
	for _, line := range location.Line {
		if f := line.Function; f != nil && cmp.Or(f.SystemName, f.Name) != "" {
			frames = append(frames, profile.Frame{
				Function: cmp.Or(f.SystemName, f.Name), File: f.Filename,
				Line: int(line.Line), Column: int(line.Column), StartLine: int(f.StartLine),
			})
		}
	}
	return frames
}

func addSamples(p *profile.Profile, source *pprof.Profile, columns []column, leafOnly bool) {
	tasks := map[profile.Task]*profile.Task{{}: nil}
	var nowhere []int32
	p.Samples = slices.Grow(p.Samples, len(source.Sample)*min(len(columns), 2))
	for _, s := range source.Sample {
		locations := s.Location
		if leafOnly {
			locations = locations[:min(len(locations), 1)]
		}
		stack := make([]int32, len(locations))
		for i, location := range locations {
			stack[i] = int32(location.ID)
		}
		if len(stack) == 0 {
			if nowhere == nil {
				nowhere = []int32{int32(len(p.Locations))}
				p.Locations = append(p.Locations, profile.Location{Reason: "the sample has no stack"})
			}
			stack = nowhere
		}
		task := taskOf(s)
		if _, known := tasks[task]; !known {
			tasks[task] = new(task)
		}
		for event, c := range columns {
			sample := profile.Sample{Event: event, Task: tasks[task], Stack: stack, Value: s.Value[c.value]}
			if c.count >= 0 {
				sample.Count = s.Value[c.count]
			}
			if sample.Value != 0 {
				p.Samples = append(p.Samples, sample)
			}
		}
	}
}

const (
	pidLabel  = "pid"
	commLabel = "comm"
)

func taskOf(sample *pprof.Sample) (task profile.Task) {
	if pids := sample.NumLabel[pidLabel]; len(pids) > 0 {
		task.PID = int(pids[0])
	}
	if comms := sample.Label[commLabel]; len(comms) > 0 {
		task.Comm = comms[0]
	}
	return task
}
