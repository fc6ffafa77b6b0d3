package record

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// A reader moves records from the rings to the recording.
type reader struct {
	rings     []*ring
	recording *recording
	// sources is nil unless a thread can have the same event twice. Then
	// chosen holds the one source that is believed for each thread and stream.
	sources map[uint64]source
	chosen  map[int32]map[stream]uint64

	records []originRecord
}

// A stream is what one event sees on one CPU.
type stream struct{ event, cpu int }

type originRecord struct {
	perfevent.Origin
	bytes []byte
}

func (r *reader) dropDoubles(sources []source) {
	r.sources, r.chosen = map[uint64]source{}, map[int32]map[stream]uint64{}
	for _, source := range sources {
		r.sources[source.id] = source
	}
}

// readRound drains every ring. The tracking rings come last, so that no sample
// is read without the mapping that it lies in.
func (r *reader) readRound() {
	r.records = r.records[:0]
	for _, ring := range r.rings {
		for _, run := range ring.take() {
			for record, rest := cutRecord(run); record != nil; record, rest = cutRecord(rest) {
				origin, _ := r.recording.eventOf(record).format.Origin(record) // the kernel's records are whole
				r.records = append(r.records, originRecord{origin, record})
			}
		}
	}
	slices.SortStableFunc(r.records, func(a, b originRecord) int { return cmp.Compare(a.Time, b.Time) })
	for _, record := range r.records {
		if !r.isDouble(record) {
			r.recording.addSampled(record.bytes)
		}
	}
	for _, ring := range r.rings {
		ring.giveBack()
	}
	r.recording.endRound()
}

func (r *reader) isDouble(record originRecord) bool {
	source, known := r.sources[record.ID]
	kind := perfevent.LittleEndian.Header(record.bytes).Type
	if !known || record.TID <= 0 || kind == perfevent.TypeLost {
		return false
	}
	if kind == perfevent.TypeExit { // a later thread may get the same ID
		delete(r.chosen, record.TID)
		return false
	}
	if r.chosen[record.TID] == nil {
		r.chosen[record.TID] = map[stream]uint64{}
	}
	chosen, key := r.chosen[record.TID], stream{source.event, source.cpu}
	if _, decided := chosen[key]; !decided {
		chosen[key] = record.ID
	}
	return chosen[key] != record.ID
}
