package perffile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/stream/inflate"
)

// A stream is a run of records: a file's own, or those that its compressed
// records hold.
type stream struct {
	file  *File
	in    *input
	visit Visitor
	end   uint64
	// wholeTo is where the last whole record ended.
	wholeTo uint64
	// outer is the stream that holds this one, if it is compressed.
	outer *stream

	// payload is the unread part of a compressed record, and err what stopped
	// the search for the next one.
	payload []byte
	err     error
}

// A framingError says that no whole record starts at an offset.
type framingError struct {
	cutShort bool
	text     string
}

func (e *framingError) Error() string { return e.text }

func (s *stream) position() string {
	if s.outer != nil {
		return fmt.Sprintf("in the compressed record before offset %d", s.outer.in.offset)
	}
	return fmt.Sprint("offset ", s.wholeTo)
}

func (s *stream) broken(cutShort bool, format string, args ...any) error {
	return &framingError{cutShort, s.position() + ": " + fmt.Sprintf(format, args...)}
}

// run visits every record. All compressed records together are one zstd
// stream, whose records may span them, so the decoder pulls them through Read.
func (s *stream) run() error {
	s.err = s.untilCompressed()
	if s.payload == nil {
		return s.err
	}
	decoder, err := inflate.NewReader(inflate.Zstd, s)
	if err != nil {
		return err
	}
	inner := &stream{file: s.file, in: newInput(decoder), visit: s.visit, end: math.MaxUint64, outer: s}
	err = inner.untilCompressed()
	if failure := inner.in.failure(); failure != nil {
		err = fmt.Errorf("%s: %w", inner.position(), failure)
	} else if inner.payload != nil {
		err = fmt.Errorf("%s: it holds another, which is past the limit of one level", inner.position())
	}
	return cmp.Or(s.err, err)
}

// Read yields the content of the compressed records, and visits the others.
func (s *stream) Read(p []byte) (int, error) {
	for len(s.payload) == 0 {
		s.payload = nil
		if s.err == nil {
			s.err = s.untilCompressed()
		}
		if s.payload == nil {
			return 0, io.EOF
		}
	}
	n := copy(p, s.payload)
	s.payload = s.payload[n:]
	return n, nil
}

// untilCompressed visits records up to the end, or until one sets payload.
func (s *stream) untilCompressed() error {
	in, order := s.in, s.file.Order
	for s.wholeTo = in.offset; in.offset < s.end && s.payload == nil; s.wholeTo = in.offset {
		if len(in.unread) < perfevent.HeaderSize && !in.fill(perfevent.HeaderSize) {
			if len(in.unread) == 0 {
				return nil
			}
			return s.broken(true, "the file ends within a record")
		}
		t, size := perfevent.Type(order.Uint32(in.unread)), int(order.Uint16(in.unread[6:]))
		if t == 0 || t > math.MaxUint16 || size < perfevent.HeaderSize || uint64(size) > s.end-in.offset {
			return s.broken(false, "no record can have type %d and size %d here; the file is corrupt", t, size)
		}
		if len(in.unread) < size && !in.fill(size) {
			return s.broken(true, "the file ends within a record")
		}
		var err error
		if record := in.advance(size); t <= perfevent.LastKernelType || t == TypeFinishedRound {
			err = s.visit.Record(t, record)
		} else {
			err = s.other(order.Header(record), record)
		}
		if err != nil {
			return s.explain(t, err)
		}
		if t == perfevent.TypeSample && s.visit.Run != nil {
			in.advance(s.visit.Run(in.unread[:min(uint64(len(in.unread)), s.end-in.offset)]))
		}
	}
	return nil
}

func (s *stream) explain(t perfevent.Type, err error) error {
	if broken := new(framingError); errors.As(err, &broken) {
		return err
	}
	return fmt.Errorf("%s: record of type %d: %w", s.position(), t, err)
}

// other handles a record that is not the kernel's. Some have a payload that
// follows them, outside their stated size.
func (s *stream) other(h perfevent.Header, record []byte) error {
	c := s.file.cursor(record[perfevent.HeaderSize:])
	var following uint64
	switch {
	case h.Type == typeCompressed:
		s.payload = c.Rest
	case h.Type == typeCompressed2:
		s.payload = c.Bytes(c.Uint64())
	case h.Type == typeAuxtrace:
		following = c.Uint64()
		s.file.traceBytes += following
	case h.Type == typeTracingData:
		following = uint64(c.Uint32())
	case h.Type >= firstSimpleperfType && h.Type <= lastSimpleperfType && h.Misc != 0:
		following = uint64(h.Misc) << 16 // the upper half of the size
	default:
		return s.file.addRecord(h, record)
	}
	switch {
	case c.Short:
		return perfevent.ErrShort
	case following > s.end-s.in.offset:
		return s.broken(false, "a payload of %d bytes runs past the end of the records; the file is corrupt", following)
	case h.Type == typeTracingData && following <= maxSection:
		if content, whole := s.in.take(following); whole {
			s.file.addFeature(featureTracingData, content)
			return nil
		}
	case s.in.skip(following):
		return nil
	}
	return s.broken(true, "the file ends within a record")
}
