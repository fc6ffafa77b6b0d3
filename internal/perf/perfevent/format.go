package perfevent

import (
	"errors"
	"math/bits"
)

// ErrShort is the error for a record that ends before its fields do.
var ErrShort = errors.New("the record is too short for its fields")

// A Format decodes and encodes the records of one event. Every record that its
// methods take or append is whole, header included.
type Format struct {
	Attr  Attr
	order Order
	// The offsets of a sample's fields of fixed size, or 0 where it has none.
	ip, tid, time, id, cpu, period int
	// fixed is where those fields end.
	fixed int
	// trailer is the size of the Origin that ends every other record.
	trailer int
}

// NewFormat returns the format of an event's records.
func NewFormat(attr Attr, order Order) *Format {
	f := &Format{Attr: attr, order: order, fixed: HeaderSize}
	nextField := func(bit uint64) int {
		if !f.Has(bit) {
			return 0
		}
		f.fixed += 8
		return f.fixed - 8
	}
	identifier := nextField(SampleIdentifier)
	f.ip, f.tid, f.time = nextField(SampleIP), nextField(SampleTID), nextField(SampleTime)
	nextField(SampleAddr)
	f.id = nextField(SampleID)
	if identifier != 0 {
		f.id = identifier
	}
	nextField(SampleStreamID)
	f.cpu, f.period = nextField(SampleCPU), nextField(SamplePeriod)
	if attr.Flags&FlagSampleIDAll != 0 {
		f.trailer = 8 * bits.OnesCount64(attr.SampleType&(SampleTID|SampleTime|SampleID|SampleStreamID|SampleCPU|SampleIdentifier))
	}
	return f
}

// Has reports whether samples have any of the fields in a set of Sample bits.
func (f *Format) Has(fields uint64) bool { return f.Attr.SampleType&fields != 0 }

// An Origin says where and when a record arose: the kernel's struct sample_id.
// The fields that an event does not record are zero.
type Origin struct {
	PID, TID int32
	Time     uint64
	// ID tells the events of a recording apart.
	ID  uint64
	CPU uint32
}

// Origin decodes the origin of a sample, or of any other of the kernel's records.
func (f *Format) Origin(record []byte) (Origin, error) {
	if len(record) >= HeaderSize && f.order.Header(record).Type == TypeSample {
		var view SampleView
		err := f.ViewSample(record, &view)
		return view.Origin, err
	}
	_, origin := f.open(record)
	if len(record) < HeaderSize+f.trailer {
		return origin, ErrShort
	}
	return origin, nil
}

// open splits a record other than a sample into its own fields and its origin.
func (f *Format) open(record []byte) (fields Cursor, origin Origin) {
	end := len(record) - f.trailer
	if end < HeaderSize {
		return Cursor{Short: true}, origin
	}
	if c := (Cursor{Rest: record[end:], Order: f.order}); f.trailer > 0 {
		if f.Has(SampleTID) {
			origin.PID, origin.TID = int32(c.Uint32()), int32(c.Uint32())
		}
		if f.Has(SampleTime) {
			origin.Time = c.Uint64()
		}
		if f.Has(SampleID) {
			origin.ID = c.Uint64()
		}
		if f.Has(SampleStreamID) {
			c.Uint64()
		}
		if f.Has(SampleCPU) {
			origin.CPU, _ = c.Uint32(), c.Uint32()
		}
		if f.Has(SampleIdentifier) {
			origin.ID = c.Uint64()
		}
	}
	return Cursor{Rest: record[HeaderSize:end], Order: f.order}, origin
}

// finish ends the record that begins at b[start] with its origin.
func (f *Format) finish(b []byte, start int, origin Origin) []byte {
	if f.trailer > 0 {
		b = f.appendIf(b, SampleTID, pair(origin.PID, origin.TID))
		b = f.appendIf(b, SampleTime, origin.Time)
		b = f.appendIf(b, SampleID, origin.ID)
		b = f.appendIf(b, SampleStreamID, origin.ID)
		b = f.appendIf(b, SampleCPU, uint64(origin.CPU))
		b = f.appendIf(b, SampleIdentifier, origin.ID)
	}
	return EndRecord(b, start)
}

func (f *Format) appendIf(b []byte, field, value uint64) []byte {
	if !f.Has(field) {
		return b
	}
	return AppendWords(b, value)
}

// pair is two 32-bit fields as one little-endian word.
func pair(first, second int32) uint64 { return uint64(uint32(first)) | uint64(uint32(second))<<32 }

// EventID returns the ID of the event that a record belongs to. The kernel
// keeps it at one place for all events that can share a file, so any of their
// formats will do.
func (f *Format) EventID(t Type, record []byte) (id uint64, ok bool) {
	switch {
	case f.id == 0:
		return 0, false
	case t == TypeSample:
		if len(record) < f.id+8 {
			return 0, false
		}
		return f.order.Uint64(record[f.id:]), true
	case f.trailer == 0 || len(record) < HeaderSize+8:
		return 0, false
	case f.Has(SampleIdentifier):
		return f.order.Uint64(record[len(record)-8:]), true
	}
	fields, origin := f.open(record)
	return origin.ID, !fields.Short
}

func (c *Cursor) err() error {
	if c.Short {
		return ErrShort
	}
	return nil
}
