package perfdata

import (
	"errors"
	"io"
	"math"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/addrspace"
	"github.com/proflens/proflens/profile/internal/tally"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// A reader decodes records into a queue, which hands them back in order of
// time to be applied to the tracker or counted in the tally.
type reader struct {
	options profile.ReadOptions
	spans   timespan.Spans
	file    perffile.File
	queue   queue
	tracker *addrspace.Tracker
	tally   *tally.Tally
	counts
	// result is filled in at the end, and in part for an unwinder before.
	result    *profile.Profile
	unwinding unwinding
	// judged holds the events whose stacks were unwound.
	judged map[uint16]bool
	index  fileIndex
	// identified holds the mappings that the unwinder has seen.
	identified map[*profile.Mapping]bool

	// mappedAt is when each mapping was made, and generated names those that
	// hold one function of the kernel's making.
	mappedAt  map[*profile.Mapping]uint64
	generated map[*profile.Mapping]bool
	// sampled holds the mappings that options.Sampled was told of. Only a
	// location from unseenLocation on can lie in another.
	sampled        map[*profile.Mapping]bool
	unseenLocation int32
	// readings holds each counter's last value.
	readings map[counterKey]uint64

	// The rest saves work from one sample to the next.
	lastID           uint64
	lastEvent        int
	current          currentThread
	contexts         contexts
	view             perfevent.SampleView
	registers, stack []byte
	lastIdentified   *profile.Mapping
	counters         []perfevent.Counter
	locations        []int32
	branches         profile.BranchStack
	// sink keeps the compiler from dropping the reads that warm the cache.
	sink uint32
}

type counts struct {
	// lostRecords is what the kernel reported as it went, and lostTotals what
	// perf asked it at the end. Both count the same losses.
	lostRecords, lostTotals, lostInHardware int64
	throttled, branchEntries, shared        int64
	unknownIDs, untimed, late, deferred     int64
	mapsTimedOut, userCallers               bool
}

type counterKey struct {
	id  uint64
	tid int32
}

func newReader(options profile.ReadOptions, spans timespan.Spans) *reader {
	r := &reader{options: options, spans: spans, tracker: addrspace.New(), tally: tally.New(options.TimeBlocks),
		mappedAt: map[*profile.Mapping]uint64{}, generated: map[*profile.Mapping]bool{},
		sampled: map[*profile.Mapping]bool{}, readings: map[counterKey]uint64{},
		result: &profile.Profile{Format: "perf.data"}, judged: map[uint16]bool{}, identified: map[*profile.Mapping]bool{}}
	r.queue.count = r.count
	return r
}

func (r *reader) scan(input io.Reader, parts []io.Reader) error {
	err := perffile.Scan(input, &r.file, perffile.Visitor{Record: r.visit, Run: r.visitRun, NeedsFeatures: r.unwinds}, parts...)
	if err == nil {
		r.queue.drain()
	}
	return err
}

func (r *reader) visit(t perfevent.Type, record []byte) error {
	if t == perffile.TypeFinishedRound {
		r.queue.finishRound()
		return nil
	}
	formats, event, known := r.file.Formats, 0, true
	if len(formats) == 0 {
		return errors.New("it comes before any event is described")
	}
	if len(formats) > 1 {
		id, _ := formats[0].EventID(t, record)
		event, known = r.eventByID(id)
	}
	switch {
	case t != perfevent.TypeSample:
		return r.visitSideband(t, formats[event], record)
	case !known:
		r.unknownIDs++
		return nil
	}
	return r.visitSample(event, record)
}

// visitRun takes a run of plain samples at once, where nothing needs a closer look.
func (r *reader) visitRun(records []byte) int {
	if len(r.file.Formats) != 1 || r.spans != nil {
		return 0
	}
	format := r.file.Formats[0]
	if size, _, _ := format.PlainLayout(); size == 0 || !timed(format) {
		return 0
	}
	return r.queue.pushPlain(format, records)
}

func (r *reader) eventByID(id uint64) (event int, known bool) {
	if id != r.lastID {
		event, known = r.file.EventByID(id)
		if !known {
			return 0, false
		}
		r.lastID, r.lastEvent = id, event
	}
	return r.lastEvent, true
}

// timed reports whether an event's samples can be ordered among its other records.
func timed(format *perfevent.Format) bool {
	return format.Has(perfevent.SampleTime) && format.Attr.Flags&perfevent.FlagSampleIDAll != 0
}

func (r *reader) visitSample(event int, record []byte) (err error) {
	format, view := r.file.Formats[event], &r.view
	if err := format.ViewSample(record, view); err != nil {
		return err
	}
	if !format.Has(perfevent.SampleTime) {
		r.untimed++
	}
	selected := r.spans.Contains(view.Time)
	if selected {
		r.branchEntries += int64(len(view.Branches) / perfevent.BranchSize)
	}
	if r.options.LeafOnly {
		view.Callchain = nil
	}
	if r.options.Branches == nil && (r.options.LeafOnly || !holdsCalls(format)) {
		view.Branches = nil
	}
	if r.registers, r.stack, err = r.userState(event); err != nil {
		return err
	}
	mode := uint8(r.file.Order.Uint16(record[4:]) & perfevent.MiscModeMask)
	if view.Counters != nil {
		r.visitCounters(event, mode, selected)
	} else if selected && (r.options.Branches != nil || !isRepeat(format, view.Period)) {
		r.enqueue(event, mode, view.Period)
	}
	return nil
}

// visitCounters makes a sample of each counter that has moved since it was
// last read, as perf does.
func (r *reader) visitCounters(leader int, mode uint8, selected bool) {
	format, made := r.file.Formats[leader], int64(0)
	r.counters = format.Counters(r.counters[:0], r.view.Counters)
	for _, counter := range r.counters {
		event, known := r.file.EventByID(counter.ID)
		if counter.ID == 0 || !known {
			continue
		}
		key := counterKey{id: counter.ID}
		if format.Attr.Flags&perfevent.FlagInherit != 0 {
			key.tid = r.view.TID // each thread then counts for itself
		}
		previous := r.readings[key]
		r.readings[key] = counter.Value
		if counter.Value < previous {
			previous = 0 // a new thread has an old one's number
		}
		if selected && counter.Value != previous {
			r.enqueue(event, mode, counter.Value-previous)
			made++
		}
	}
	if selected && format.Attr.ReadFormat&perfevent.ReadID == 0 {
		r.enqueue(leader, mode, r.view.Period)
	}
	r.shared += max(made-1, 0)
}

func (r *reader) enqueue(event int, mode uint8, period uint64) {
	view := &r.view
	s := r.queue.push(view.Time, view.Callchain, view.Branches, r.registers, r.stack)
	s.ip, s.period, s.pid, s.tid, s.event, s.mode = view.IP, int64(min(period, math.MaxInt64)), view.PID, view.TID, uint16(event), mode
	if !timed(r.file.Formats[event]) {
		r.queue.drain()
	}
}
