package perfscript

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/addrspace"
	"github.com/proflens/proflens/profile/internal/tally"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// A reader counts what its parser finds.
type reader struct {
	parser
	options   profile.ReadOptions
	spans     timespan.Spans
	profile   profile.Profile
	tally     *tally.Tally
	names     tally.Names
	events    map[string]int32
	locations map[locationKey]int32
	untimed   bool

	tracker   *addrspace.Tracker
	processOf map[int32]int32
	anywhere  map[uint64]*profile.Mapping
	// offsets is set once call chains have proved to hold offsets into files,
	// as most versions of perf print them, and not addresses.
	offsets bool

	stack         []int32
	spareBranches []profile.Branch
}

// A locationKey is all that tells one location from another.
type locationKey struct {
	frame
	// inner lists the frames that were inlined into this one.
	inner    string
	mapping  *profile.Mapping
	isReturn bool
}

func newReader(options profile.ReadOptions, spans timespan.Spans) *reader {
	return &reader{options: options, spans: spans, profile: profile.Profile{Format: "perf script"}, tally: tally.New(options.TimeBlocks),
		events: map[string]int32{}, locations: map[locationKey]int32{},
		tracker: addrspace.New(), processOf: map[int32]int32{}, anywhere: map[uint64]*profile.Mapping{}}
}

func (r *reader) finish() (*profile.Profile, error) {
	switch {
	case r.samples == 0:
		return nil, errors.New("line 1: the text holds no sample; have perf script print at least -F ip")
	case r.spans != nil && r.untimed:
		return nil, timespan.ErrNoTimestamps
	}
	p := &r.profile
	r.tally.Fill(p)
	p.Mappings = append(r.tracker.Mappings, r.names.Mappings...)
	if r.skipped > 0 {
		p.Warn(warn.ScriptLinesSkipped.New(words.Count(r.skipped, "line"), r.firstSkipped))
	}
	return p, tally.CheckTotals(p)
}

func (r *reader) count(s *sample) {
	key := tally.Key{Event: r.event(s)}
	r.untimed = r.untimed || !s.hasTime
	if !r.spans.Contains(s.time) {
		return
	}
	if s.hasID || s.comm != "" {
		key.Task = r.tally.Task(profile.Task{PID: int(cmp.Or(r.processOf[s.pid], s.pid)), Comm: s.comm})
	}
	if len(s.frames) == 0 {
		s.frames = append(s.frames, frame{})
	}
	r.offsets = r.offsets || !s.inline && r.showsOffsets(s)
	r.stack = r.stack[:0]
	for frames := s.frames; len(frames) > 0 && (len(r.stack) == 0 || !r.options.LeafOnly); {
		n := 1
		for n < len(frames) && frames[n-1].inlined && frames[n].address == frames[0].address {
			n++
		}
		r.stack, frames = append(r.stack, r.location(s, frames[:n])), frames[n:]
	}
	key.Stack = r.tally.Stack(r.stack)
	if !s.hasPeriod {
		s.period = 1
	}
	r.tally.Add(key, s.time, 1, s.period)
	if len(s.branches)+s.untaken > 0 {
		r.passBranches(s, key)
	}
}

func (r *reader) event(s *sample) int32 {
	number, known := r.events[s.event]
	if !known {
		number = int32(len(r.profile.Events))
		event := profile.Event{Name: cmp.Or(s.event, "samples"), Unit: "count"}
		if s.hasPeriod {
			event.Unit = tally.ClockUnit(s.event)
		}
		r.events[s.event], r.profile.Events = number, append(r.profile.Events, event)
	}
	return number
}

// showsOffsets reports whether a call chain has a low address where nothing is
// mapped, and none in a library.
func (r *reader) showsOffsets(s *sample) (low bool) {
	for _, f := range s.frames {
		switch m := r.find(s, f.address); {
		case m == nil:
			low = low || f.address != 0 && f.address <= math.MaxUint32 && len(r.tracker.Mappings) > 0
		case !m.Kernel && !m.Anonymous() && f.address > math.MaxUint32:
			return false
		}
	}
	return low
}

// location returns the number of the location of some frames at one address, innermost first.
func (r *reader) location(s *sample, frames []frame) int32 {
	p := locationKey{frame: frames[len(frames)-1], isReturn: len(r.stack) > 0}
	for _, f := range frames[:len(frames)-1] {
		p.inner += f.symbol + "\n" + f.position + "\n"
	}
	p.mapping = r.find(s, p.address)
	switch {
	case p.mapping != nil && (p.mapping.Kernel || p.mapping.Anonymous()):
	case r.offsets && !s.inline:
		p.mapping = nil
		if pid, known := r.processOf[s.pid]; known {
			if m := r.tracker.Thread(pid, pid).Holding(p.dso, p.address); m != nil {
				p.mapping, p.address = m, m.Start+p.address-m.Offset
			}
		}
	case p.mapping != nil && strings.HasPrefix(p.dso, "/") && p.dso != p.mapping.Path:
		p.mapping = nil
	}
	number, known := r.locations[p]
	if !known {
		number = r.tally.Described(r.describe(p, frames))
		r.locations[p] = number
	}
	return number
}

func (r *reader) describe(p locationKey, frames []frame) profile.Location {
	m := p.mapping
	if m == nil {
		m = r.names.File(p.dso)
	}
	l := r.names.Location(m, p.symbol)
	l.Address, l.Return = p.address, p.isReturn
	switch {
	case l.Symbol != nil:
	case p.mapping != nil:
		l.Reason = "" // the symbolizer can look it up
	case p.dso == "" && r.offsets:
		l.Reason = r.warn(warn.ChainsWithoutFiles.New())
	case len(r.tracker.Mappings) == 0 && p.symbol == "":
		l.Reason = r.warn(warn.ScriptWithoutMappings.New())
	}
	if l.Symbol != nil && (len(frames) > 1 || p.position != "") {
		for _, f := range frames {
			l.Frames = append(l.Frames, tally.SourceFrame(f.symbol, f.position))
		}
	}
	return l
}

// warn gives a warning once, and returns its sentence.
func (r *reader) warn(d diagnostic.Diagnostic) string {
	r.profile.Warn(d)
	return d.Message
}

func (r *reader) passBranches(s *sample, key tally.Key) {
	r.profile.BranchEntries += int64(len(s.branches) + s.untaken)
	// Text does not name its sampler, but only hardware knows what it predicted.
	if slices.ContainsFunc(s.branches, func(b profile.Branch) bool { return b.Predicted || b.Mispredicted }) {
		r.profile.BranchSource = profile.HardwareBranches
	}
	if r.options.Branches == nil {
		return
	}
	stack := profile.BranchStack{Event: int(key.Event), Task: r.tally.TaskOf(key.Task), Branches: s.branches, Untaken: s.untaken}
	if s.hasPeriod && r.profile.Events[key.Event].Unit == "count" && (s.event != "" || r.profile.BranchSource != "") {
		stack.Period = uint64(s.period)
	}
	if ip := s.frames[0].address; s.inline || !r.offsets {
		stack.IP = profile.Address{Mapping: r.find(s, ip), Virtual: ip}
	}
	for i := range s.branches {
		b := &s.branches[i]
		b.From.Mapping, b.To.Mapping = r.find(s, b.From.Virtual), r.find(s, b.To.Virtual)
	}
	r.options.Branches(&stack)
}
