package perfevent

import "math/bits"

// The markers in a call chain, which say whose addresses follow.
const (
	ContextKernel = 1<<64 - 128
	ContextUser   = 1<<64 - 512
	// ContextUserDeferred is followed by a cookie, and not by addresses.
	ContextUserDeferred = 1<<64 - 640
	// FirstContext is the lowest value that is a marker and no address.
	FirstContext = 1<<64 - 4095
)

// A Branch is an entry of a branch stack.
type Branch struct {
	From, To uint64
	// Flags is the kernel's word of bit fields. Zero says nothing.
	Flags uint64
}

// The bits of Branch.Flags.
const (
	BranchMispredicted = 1 << iota
	BranchPredicted
)

// BranchSize is the size of an encoded Branch.
const BranchSize = 24

// Branch decodes the first BranchSize bytes of b.
func (o Order) Branch(b []byte) Branch {
	return Branch{From: o.Uint64(b), To: o.Uint64(b[8:]), Flags: o.bitFields(b[16:])}
}

// Taken reports whether the program went the branch's way. AMD's records also hold branches
// of a mispredicted path, and perf lists those that fell through when it decodes Arm's SPE.
func (o Order) Taken(b Branch) bool {
	const speculation, notTaken = 3 << 24, 1 << 33
	wrongPath := uint64(1 << 24)
	if o == BigEndian {
		wrongPath <<= 1 // bitFields reversed the field
	}
	return b.Flags&speculation != wrongPath && b.Flags&notTaken == 0
}

// A Sample is a sample record to be encoded.
type Sample struct {
	Origin
	// Misc is MiscUser or MiscKernel.
	Misc       uint16
	IP, Period uint64
	// Callchain starts with a marker and the sampled instruction.
	Callchain []uint64
	// Branches are newest first.
	Branches []Branch
}

// AppendSample appends the fields of s that the event records. The event must
// have no SampleRead, and none of the fields that follow the branch stack.
func (f *Format) AppendSample(b []byte, s *Sample) []byte {
	start := len(b)
	b = BeginRecord(b, TypeSample, s.Misc)
	b = f.appendIf(b, SampleIdentifier, s.ID)
	b = f.appendIf(b, SampleIP, s.IP)
	b = f.appendIf(b, SampleTID, pair(s.PID, s.TID))
	b = f.appendIf(b, SampleTime, s.Time)
	b = f.appendIf(b, SampleAddr, 0)
	b = f.appendIf(b, SampleID, s.ID)
	b = f.appendIf(b, SampleStreamID, s.ID)
	b = f.appendIf(b, SampleCPU, uint64(s.CPU))
	b = f.appendIf(b, SamplePeriod, s.Period)
	if f.Has(SampleCallchain) {
		b = AppendWords(AppendWords(b, uint64(len(s.Callchain))), s.Callchain...)
	}
	b = f.appendIf(b, SampleRaw, 4) // a size, and that much padding
	if f.Has(SampleBranchStack) {
		b = AppendWords(b, uint64(len(s.Branches)))
		if f.Attr.BranchSampleType&BranchHWIndex != 0 {
			b = AppendWords(b, 0)
		}
		for _, branch := range s.Branches {
			b = AppendWords(b, branch.From, branch.To, branch.Flags)
		}
	}
	return EndRecord(b, start)
}

// PlainLayout describes samples that are little-endian and of one size, which
// is 0 for others. Their address, task and time follow one another from offset
// first. Period is the offset of the period, or 0.
func (f *Format) PlainLayout() (size, first, period int) {
	const fixedFields = SampleIdentifier | SampleIP | SampleTID | SampleTime | SampleAddr | SampleID | SampleStreamID | SampleCPU |
		SamplePeriod
	if f.order == BigEndian || f.ip == 0 || f.tid == 0 || f.time == 0 || f.Attr.SampleType&^fixedFields != 0 {
		return 0, 0, 0
	}
	return f.fixed, f.ip, f.period
}

// A SampleView is a decoded sample whose arrays still lie in the record.
type SampleView struct {
	Origin
	// Period is the event's fixed period where samples do not have their own.
	IP, Period uint64
	// Counters is for Format.Counters, Callchain holds 64-bit words, and
	// Branches holds entries for Order.Branch.
	Counters, Callchain, Branches []byte
	// rest is what follows those, for Format.UserState.
	rest []byte
}

// ViewSample decodes a sample into s, without allocating.
func (f *Format) ViewSample(record []byte, s *SampleView) error {
	if len(record) < f.fixed {
		return ErrShort
	}
	o := f.order
	s.Origin, s.IP, s.Period = Origin{}, 0, f.Attr.Period
	if f.ip != 0 {
		s.IP = o.Uint64(record[f.ip:])
	}
	if f.tid != 0 {
		s.PID, s.TID = int32(o.Uint32(record[f.tid:])), int32(o.Uint32(record[f.tid+4:]))
	}
	if f.time != 0 {
		s.Time = o.Uint64(record[f.time:])
	}
	if f.id != 0 {
		s.ID = o.Uint64(record[f.id:])
	}
	if f.cpu != 0 {
		s.CPU = o.Uint32(record[f.cpu:])
	}
	if f.period != 0 {
		s.Period = o.Uint64(record[f.period:])
	}
	s.Counters, s.Callchain, s.Branches, s.rest = nil, nil, nil, record[f.fixed:]
	if f.Has(SampleRead | SampleCallchain | SampleBranchStack) {
		return f.viewArrays(record[f.fixed:], s)
	}
	return nil
}

func (f *Format) viewArrays(rest []byte, s *SampleView) error {
	c := Cursor{Rest: rest, Order: f.order}
	if f.Has(SampleRead) {
		times, perCounter := f.readSizes()
		count := uint64(1)
		if f.Attr.ReadFormat&ReadGroup != 0 {
			count = c.Uint64()
		}
		c.Bytes(times)
		c.Array(count, perCounter)
		s.Counters = rest[:len(rest)-len(c.Rest)]
	}
	if f.Has(SampleCallchain) {
		s.Callchain = c.Array(c.Uint64(), 8)
	}
	if f.Has(SampleBranchStack) {
		if f.Has(SampleRaw) {
			c.Bytes(uint64(c.Uint32()))
		}
		count := c.Uint64()
		if f.Attr.BranchSampleType&BranchHWIndex != 0 {
			c.Uint64()
		}
		s.Branches = c.Array(count, BranchSize)
	}
	s.rest = c.Rest
	return c.err()
}

// UserState returns what an unwinder starts from: a 64-bit word for each register
// in Attr.SampleRegsUser, and the stack from its pointer up. A kernel thread has neither.
func (f *Format) UserState(s *SampleView) (registers, stack []byte, err error) {
	c := Cursor{Rest: s.rest, Order: f.order}
	if f.Has(SampleRaw) && !f.Has(SampleBranchStack) {
		c.Bytes(uint64(c.Uint32()))
	}
	if f.Has(SampleBranchStack) && f.Attr.BranchSampleType&BranchCounters != 0 {
		c.Array(uint64(len(s.Branches)/BranchSize), 8)
	}
	if f.Has(SampleRegsUser) && c.Uint64() != 0 { // the ABI, or 0 for none
		registers = c.Array(uint64(bits.OnesCount64(f.Attr.SampleRegsUser)), 8)
	}
	if f.Has(SampleStackUser) {
		stack = c.Bytes(c.Uint64())
	}
	if len(stack) > 0 {
		stack = stack[:min(c.Uint64(), uint64(len(stack)))] // the part that the kernel could copy
	}
	if registers == nil {
		stack = nil
	}
	return registers, stack, c.err()
}

// readSizes returns the bytes that a reading spends on times, and on each counter.
func (f *Format) readSizes() (times, perCounter uint64) {
	size := func(fields uint64) uint64 { return 8 * uint64(bits.OnesCount64(f.Attr.ReadFormat&fields)) }
	return size(ReadTimeEnabled | ReadTimeRunning), 8 + size(ReadID|ReadLost)
}

// A Counter is an event's running total. ID is 0 without ReadID.
type Counter struct{ ID, Value uint64 }

// Counters appends the readings in a SampleView's Counters to list.
func (f *Format) Counters(list []Counter, encoded []byte) []Counter {
	times, perCounter := f.readSizes()
	idAt := uint64(8)
	if f.Attr.ReadFormat&ReadGroup != 0 {
		encoded = encoded[8+times:]
	} else {
		idAt, perCounter = idAt+times, perCounter+times
	}
	for ; uint64(len(encoded)) >= perCounter; encoded = encoded[perCounter:] {
		counter := Counter{Value: f.order.Uint64(encoded)}
		if f.Attr.ReadFormat&ReadID != 0 {
			counter.ID = f.order.Uint64(encoded[idAt:])
		}
		list = append(list, counter)
	}
	return list
}
