package perfdata

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// A recorder drains each processor's buffer in turn, so a sample may stand in
// the file before the mapping that it lies in. The queue holds records back
// until nothing older can follow, which is so after one further round. It puts
// each sample between the right two changes, but never sorts the samples.

const (
	// A batch takes in further rounds until it has minBatch samples, or
	// minBatchBytes of long ones, which forgives a recorder that is a little late.
	minBatch      = 2048
	minBatchBytes = 512 << 10
	// maxBatchBytes ends a batch in a recording that marks no rounds. It is the
	// content of perf's buffers on 64 processors.
	maxBatchBytes = 32 << 20
	sampleBytes   = 48
	changeBytes   = 256
)

// A sample is a decoded record whose arrays lie in its batch.
type sample struct {
	time, ip           uint64
	period             int64
	pid, tid           int32
	arrays             uint32
	chainSize, lbrSize uint16
	// stateSize is that of the registers and the stack, which follow the branches.
	stateSize uint16
	event     uint16
	mode      uint8
	counted   bool
}

// A change is a record that alters the state of the machine.
type change struct {
	time  uint64
	apply func()
}

type batch struct {
	samples []sample
	arrays  []byte
	bytes   int
	latest  uint64
}

type queue struct {
	count        func(samples []sample, arrays []byte)
	older, newer batch
	changes      []change
	// countedTo is the time up to which samples have been counted.
	countedTo uint64

	// due and starts are scratch space for interleave.
	due, placed []dueSample
	starts      []int
}

type dueSample struct {
	batch *batch
	index int32
	// gap is the number of changes that precede the sample.
	gap int32
}

// push adds a sample, for the caller to fill in at once.
func (q *queue) push(time uint64, chain, branches, registers, stack []byte) *sample {
	size := len(chain) + len(branches) + len(registers) + len(stack)
	b := q.makeRoom(time, sampleBytes+size)
	b.samples = append(b.samples, sample{})
	s := &b.samples[len(b.samples)-1]
	s.time = time
	if size > 0 {
		s.arrays, s.chainSize, s.lbrSize = uint32(len(b.arrays)), uint16(len(chain)), uint16(len(branches))
		s.stateSize = uint16(len(registers) + len(stack))
		if len(b.arrays)+size > cap(b.arrays) {
			// append grows a large slice by a quarter, and so would copy it over and over.
			b.arrays = slices.Grow(b.arrays, max(size, len(b.arrays)))
		}
		b.arrays = append(append(append(append(b.arrays, chain...), branches...), registers...), stack...)
	}
	return s
}

// pushPlain adds the first event's samples at the start of records, and returns
// their size. It is push for the commonest layout, at a fifth of the cost.
func (q *queue) pushPlain(format *perfevent.Format, records []byte) int {
	const miscBits = 0xffff << 32
	size, first, periodAt := format.PlainLayout()
	b, header := q.makeRoom(0, 0), uint64(size)<<48|uint64(perfevent.TypeSample)
	samples, latest, rest := b.samples, b.latest, records
	if more := len(records) / size; len(samples)+more > cap(samples) {
		samples = append(make([]sample, 0, 2*(len(samples)+more)), samples...)
	}
	for len(rest) >= size && binary.LittleEndian.Uint64(rest)&^miscBits == header {
		fields := (*[24]byte)(rest[first:])
		time, period := binary.LittleEndian.Uint64(fields[16:]), format.Attr.Period
		if periodAt != 0 {
			period = binary.LittleEndian.Uint64(rest[periodAt:])
		}
		samples = append(samples, sample{})
		s := &samples[len(samples)-1]
		s.time, s.ip, s.period = time, binary.LittleEndian.Uint64(fields[:]), int64(min(period, math.MaxInt64))
		s.pid, s.tid = int32(binary.LittleEndian.Uint32(fields[8:])), int32(binary.LittleEndian.Uint32(fields[12:]))
		s.mode = rest[4] & perfevent.MiscModeMask
		latest, rest = max(latest, time), rest[size:]
	}
	b.bytes += (len(samples) - len(b.samples)) * sampleBytes
	b.samples, b.latest = samples, latest
	return len(records) - len(rest)
}

func (q *queue) pushChange(time uint64, apply func()) {
	q.makeRoom(time, changeBytes)
	q.changes = append(q.changes, change{time, apply})
}

func (q *queue) makeRoom(time uint64, bytes int) *batch {
	if q.newer.bytes >= maxBatchBytes {
		q.release(q.older.latest)
	}
	q.newer.bytes += bytes
	q.newer.latest = max(q.newer.latest, time)
	return &q.newer
}

func (q *queue) finishRound() {
	if len(q.newer.samples) >= minBatch || q.newer.bytes >= minBatchBytes {
		q.release(q.older.latest)
	}
}

// drain hands over everything.
func (q *queue) drain() {
	q.release(math.MaxUint64)
	q.release(math.MaxUint64)
}

// release hands over the changes up to a time and the older batch, which ends by then.
func (q *queue) release(until uint64) {
	slices.SortStableFunc(q.changes, func(a, b change) int { return cmp.Compare(a.time, b.time) })
	if due := q.changesUpTo(until); due > 0 {
		q.interleave(q.changes[:due])
		q.changes = slices.Delete(q.changes, 0, due)
	}
	q.count(q.older.samples, q.older.arrays)
	q.countedTo = q.older.latest
	q.older, q.newer = q.newer, batch{samples: q.older.samples[:0], arrays: q.older.arrays[:0], latest: q.newer.latest}
}

func (q *queue) changesUpTo(time uint64) int {
	return sort.Search(len(q.changes), func(i int) bool { return q.changes[i].time > time })
}

// interleave applies changes, each after the samples that precede it.
func (q *queue) interleave(changes []change) {
	last := changes[len(changes)-1].time
	q.due, q.starts = q.due[:0], append(q.starts[:0], make([]int, len(changes)+1)...)
	for _, b := range []*batch{&q.older, &q.newer} {
		for i := range b.samples {
			if s := &b.samples[i]; s.time < last && !s.counted {
				gap := q.changesUpTo(s.time)
				q.due = append(q.due, dueSample{b, int32(i), int32(gap)})
				q.starts[gap+1]++
			}
		}
	}
	for gap := range changes {
		q.starts[gap+1] += q.starts[gap]
	}
	q.placed = append(q.placed[:0], q.due...)
	for _, d := range q.due {
		q.placed[q.starts[d.gap]] = d
		q.starts[d.gap]++
	}
	rest := q.placed
	for gap, c := range changes {
		for ; len(rest) > 0 && int(rest[0].gap) == gap; rest = rest[1:] {
			b, i := rest[0].batch, rest[0].index
			q.count(b.samples[i:i+1], b.arrays)
			b.samples[i].counted = true
		}
		c.apply()
	}
}
