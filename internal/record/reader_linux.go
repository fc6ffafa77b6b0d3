package record

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/internal/perfevent"
)

// A reader moves records from the rings to the recording.
type reader struct {
	rings     []*ring
	recording *recording
	// sources is nil unless a thread can have the same event twice. Then
	// chosen holds the one source that is believed for each stream.
	sources map[uint64]source
	chosen  map[stream]uint64

	bytes   []byte
	records []timedRecord
}

// A stream is what one event sees of one thread on one CPU.
type stream struct {
	tid        int32
	event, cpu int
}

type timedRecord struct {
	time  uint64
	bytes []byte
}

func (r *reader) dropDoubles(sources []source) {
	r.sources, r.chosen = map[uint64]source{}, map[stream]uint64{}
	for _, source := range sources {
		r.sources[source.id] = source
	}
}

// readRound drains every ring. The tracking rings come last, so that no sample
// is read without the mapping that it lies in.
func (r *reader) readRound() {
	r.bytes, r.records = r.bytes[:0], r.records[:0]
	for _, ring := range r.rings {
		r.bytes = ring.drain(r.bytes)
	}
	for record, rest := cutRecord(r.bytes); record != nil; record, rest = cutRecord(rest) {
		origin, _ := r.recording.eventOf(record).format.Origin(record) // the kernel's records are whole
		if !r.isDouble(record, origin) {
			r.records = append(r.records, timedRecord{origin.Time, record})
		}
	}
	slices.SortStableFunc(r.records, func(a, b timedRecord) int { return cmp.Compare(a.time, b.time) })
	for _, record := range r.records {
		r.recording.add(record.bytes)
	}
	r.recording.endRound()
}

func (r *reader) isDouble(record []byte, origin perfevent.Origin) bool {
	source, known := r.sources[origin.ID]
	if !known || origin.TID <= 0 || perfevent.LittleEndian.Header(record).Type == perfevent.TypeLost {
		return false
	}
	key := stream{origin.TID, source.event, source.cpu}
	id, decided := r.chosen[key]
	if !decided {
		r.chosen[key] = origin.ID
	}
	return decided && id != origin.ID
}
