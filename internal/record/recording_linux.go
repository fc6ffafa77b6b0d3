package record

import (
	"time"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/record/sampler"
)

// flushInterval bounds what a killed recorder loses.
const flushInterval = 100 * time.Millisecond

// A recording writes records, counts them, and keeps the binaries that they touch.
type recording struct {
	writer *perffile.Writer
	// err is the first failure to write. Nothing is written after it.
	err error

	events []*recordedEvent
	byID   map[uint64]*recordedEvent
	// format and id are the first event's, for the records that are made here.
	format *perfevent.Format
	id     uint64

	spaces   addressSpaces
	binaries *binaries
	kernel   kernelImage
	// unwinder is nil unless the call chains are made here.
	unwinder *unwinder

	lost, throttled, branchEntries uint64

	inRound   bool
	lastFlush time.Time
	scratch   []byte
}

type recordedEvent struct {
	EventCount
	format *perfevent.Format
}

func newRecording(writer *perffile.Writer, events []perffile.Event, cacheDir string) *recording {
	r := &recording{writer: writer, byID: map[uint64]*recordedEvent{}, spaces: newAddressSpaces(), binaries: newBinaries(writer, cacheDir)}
	for _, stored := range events {
		event := &recordedEvent{EventCount{Name: stored.Name}, perfevent.NewFormat(stored.Attr, perfevent.LittleEndian)}
		r.events = append(r.events, event)
		for _, id := range stored.IDs {
			r.byID[id] = event
		}
	}
	r.format = r.events[0].format
	if ids := events[0].IDs; len(ids) > 0 {
		r.id = ids[0]
	}
	return r
}

func (r *recording) eventOf(record []byte) *recordedEvent {
	if len(r.events) > 1 {
		if id, _ := r.format.EventID(perfevent.LittleEndian.Header(record).Type, record); r.byID[id] != nil {
			return r.byID[id]
		}
	}
	return r.events[0]
}

// addSampled adds one of the kernel's records.
func (r *recording) addSampled(record []byte) {
	if r.unwinder != nil && perfevent.LittleEndian.Header(record).Type == perfevent.TypeSample {
		record = r.unwinder.replaceState(r.eventOf(record), record, r.spaces)
	}
	r.add(record)
}

// add takes one record, and does not keep it.
func (r *recording) add(record []byte) {
	_, r.err = r.writer.Write(record)
	if r.err != nil {
		return
	}
	r.inRound = true
	event := r.eventOf(record)
	kind := perfevent.LittleEndian.Header(record).Type
	switch kind {
	case perfevent.TypeSample:
		r.addSample(event, record)
	case perfevent.TypeMmap2:
		if mmap, err := event.format.DecodeMmap(record); err == nil && mmap.PID > 0 {
			r.spaces.of(mmap.PID).insert(rangeOf(&mmap), placement{r.binaries.mapped(&mmap), mmap.Start - mmap.Offset})
		}
	case perfevent.TypeComm:
		if comm, err := event.format.DecodeComm(record); err == nil && comm.Exec {
			delete(r.spaces.byPID, comm.PID)
		}
	case perfevent.TypeFork, perfevent.TypeExit:
		if task, err := event.format.DecodeTask(record); err == nil && task.PID == task.TID {
			r.spaces.change(kind, task)
		}
	case perfevent.TypeLost, perfevent.TypeLostSamples:
		lost, _ := event.format.DecodeLost(record)
		r.lost += lost.Count
	case perfevent.TypeThrottle:
		r.throttled++
	}
}

// addMade adds a record that was appended to r.scratch[:0].
func (r *recording) addMade(record []byte) {
	r.scratch = record
	r.add(record)
}

func (r *recording) addSample(event *recordedEvent, record []byte) {
	var sample perfevent.SampleView
	if event.format.ViewSample(record, &sample) != nil {
		return
	}
	event.Samples++
	r.branchEntries += uint64(len(sample.Branches) / perfevent.BranchSize)

	if r.unwinder != nil {
		r.unwinder.count(sample.Callchain)
	}

	code, last := r.spaces.of(sample.PID), span.Range{}
	touch := func(address uint64) {
		switch {
		case address >= last.Start && address < last.End, address >= perfevent.FirstContext:
		case address >= 1<<63:
			r.kernel.touch(address)
		default:
			var placed placement
			if last, placed = code.find(address); placed.file != nil {
				r.binaries.keep(placed.file)
			}
		}
	}
	touch(sample.IP)
	for chain := sample.Callchain; len(chain) > 0; chain = chain[8:] {
		touch(perfevent.LittleEndian.Uint64(chain))
	}
	for stack := sample.Branches; len(stack) > 0; stack = stack[perfevent.BranchSize:] {
		branch := perfevent.LittleEndian.Branch(stack)
		touch(branch.From)
		touch(branch.To)
	}
}

// origin is for a record that is made here. A time of 0 means before the recording.
func (r *recording) origin(pid, tid int, time uint64) perfevent.Origin {
	return perfevent.Origin{PID: int32(pid), TID: int32(tid), Time: time, ID: r.id}
}

// endRound says that no later record is older than those of the round before.
func (r *recording) endRound() {
	if r.inRound {
		r.err, r.inRound = r.writer.FinishRound(), false
	}
	if time.Since(r.lastFlush) >= flushInterval {
		r.err, r.lastFlush = r.writer.Flush(), time.Now()
		r.spaces.forgetEnded()
	}
}

// settleLost writes the losses that the kernel counted but had no room or no
// later record to report.
func (r *recording) settleLost(total uint64) {
	if total > r.lost {
		r.addMade(r.format.AppendLost(r.scratch[:0], &perfevent.Lost{Origin: r.origin(0, 0, sampler.Now()), Count: total - r.lost}))
	}
}

func (r *recording) close() (warnings diagnostic.List, err error) {
	if r.unwinder != nil {
		r.unwinder.close()
	}
	warnings = r.kernel.keep(r.writer, r.binaries.dir)
	err = r.writer.Close()
	return append(warnings, r.binaries.close()...), err
}
