package perffile

import (
	"container/heap"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/warn"
)

// A part is one of the files of perf record --threads: bare records, of one processor or a few.
type part struct {
	next   func() (perfevent.Type, []byte, bool)
	kind   perfevent.Type
	record []byte
	time   uint64
	err    error
}

var errStopped = errors.New("stopped")

// byTime is a heap of the parts, by their next records.
type byTime []*part

func (h byTime) Len() int           { return len(h) }
func (h byTime) Less(i, j int) bool { return h[i].time < h[j].time }
func (h byTime) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byTime) Push(p any)        { *h = append(*h, p.(*part)) }
func (h *byTime) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }

// mergeParts visits the parts' records, the oldest first. They mark no rounds.
func (f *File) mergeParts(inputs []io.Reader, visit Visitor) error {
	var parts byTime
	for number, input := range inputs {
		p := new(part)
		next, stop := iter.Pull2(func(yield func(perfevent.Type, []byte) bool) { p.err = f.scanPart(number, input, yield) })
		defer stop()
		if p.next = next; f.advance(p) {
			heap.Push(&parts, p)
		} else if p.err != nil {
			return p.err
		}
	}
	for len(parts) > 0 {
		p := parts[0]
		if err := visit.Record(p.kind, p.record); err != nil {
			return fmt.Errorf("a record of type %d in one of the files data.N: %w", p.kind, err)
		}
		switch {
		case f.advance(p):
			heap.Fix(&parts, 0)
		case p.err != nil:
			return p.err
		default:
			heap.Pop(&parts)
		}
	}
	return nil
}

func (f *File) scanPart(number int, input io.Reader, yield func(perfevent.Type, []byte) bool) error {
	s := &stream{file: f, in: newInput(input), end: math.MaxUint64, visit: Visitor{Record: func(t perfevent.Type, record []byte) error {
		if t != TypeFinishedRound && !yield(t, record) {
			return errStopped
		}
		return nil
	}}}
	err := s.run()
	if broken, ok := errors.AsType[*framingError](err); ok && broken.cutShort {
		f.Diagnostics.Add(warn.About(fmt.Sprint("data.", number), warn.RecordingCutShort.New(s.wholeTo))...)
		err = nil
	}
	if err = errors.Join(s.in.failure(), err); err != nil {
		return fmt.Errorf("data.%d: %w", number, err)
	}
	return nil
}

// advance reports whether a part has another record.
func (f *File) advance(p *part) (more bool) {
	if p.kind, p.record, more = p.next(); more {
		id, _ := f.Formats[0].EventID(p.kind, p.record)
		event, _ := f.EventByID(id)
		origin, _ := f.Formats[event].Origin(p.record) // the visitor reports a short record
		p.time = origin.Time
	}
	return more
}
