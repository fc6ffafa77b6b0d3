package perfevent

import "math/bits"

// An Attr is the part of struct perf_event_attr that describes an event's
// records. Its bit sets have the kernel's values, as package unix's do.
type Attr struct {
	Type   uint32
	Config uint64
	// Period is a frequency in hertz when Flags has FlagFreq.
	Period           uint64
	SampleType       uint64
	ReadFormat       uint64
	Flags            uint64
	BranchSampleType uint64
	SampleRegsUser   uint64
	SampleStackUser  uint32
	ClockID          int32
}

// The values of Attr.Type that every kernel has.
const (
	EventHardware   = 0
	EventSoftware   = 1
	EventTracepoint = 2
	EventCache      = 3
	EventRaw        = 4
)

// The bits of Attr.SampleType, as far as the user's stack. The fields of the
// others, but for SampleIdentifier, follow it in a sample.
const (
	SampleIP          = 1 << 0
	SampleTID         = 1 << 1
	SampleTime        = 1 << 2
	SampleAddr        = 1 << 3
	SampleRead        = 1 << 4
	SampleCallchain   = 1 << 5
	SampleID          = 1 << 6
	SampleCPU         = 1 << 7
	SamplePeriod      = 1 << 8
	SampleStreamID    = 1 << 9
	SampleRaw         = 1 << 10
	SampleBranchStack = 1 << 11
	SampleRegsUser    = 1 << 12
	SampleStackUser   = 1 << 13
	SampleIdentifier  = 1 << 16
)

// The bits of Attr.ReadFormat.
const (
	ReadTimeEnabled = 1 << iota
	ReadTimeRunning
	ReadID
	ReadGroup
	ReadLost
)

// Some bits of Attr.Flags.
const (
	FlagInherit       = 1 << 1
	FlagExcludeUser   = 1 << 4
	FlagExcludeKernel = 1 << 5
	FlagExcludeHV     = 1 << 6
	FlagFreq          = 1 << 10
	FlagSampleIDAll   = 1 << 18

	preciseShift = 15
)

// Some bits of Attr.BranchSampleType.
const (
	BranchUser      = 1 << 0
	BranchAny       = 1 << 3
	BranchCallStack = 1 << 11
	BranchHWIndex   = 1 << 17
	BranchCounters  = 1 << 19
)

// AttrSize is the size that Append writes: that of Linux 4.1, since perf
// refuses an attribute that is larger than its own.
const AttrSize = 112

// Precise is the event's constraint on skid, from 0 to 3.
func (a *Attr) Precise() int { return int(a.Flags >> preciseShift & 3) }

// DecodeAttr decodes an attribute of any size. Fields that it lacks are zero.
func DecodeAttr(b []byte, o Order) Attr {
	var whole [AttrSize]byte
	copy(whole[:], b)
	a := Attr{
		Type: o.Uint32(whole[0:]), Config: o.Uint64(whole[8:]), Period: o.Uint64(whole[16:]),
		SampleType: o.Uint64(whole[24:]), ReadFormat: o.Uint64(whole[32:]), Flags: o.bitFields(whole[40:]),
		BranchSampleType: o.Uint64(whole[72:]), SampleRegsUser: o.Uint64(whole[80:]),
		SampleStackUser: o.Uint32(whole[88:]), ClockID: int32(o.Uint32(whole[92:])),
	}
	if o == BigEndian && bits.OnesCount(uint(a.Precise())) == 1 {
		a.Flags ^= 3 << preciseShift // the only field of two bits, which bitFields reversed
	}
	return a
}

// Append appends the attribute, in AttrSize bytes.
func (a *Attr) Append(b []byte) []byte {
	b = append32(b, a.Type, AttrSize)
	b = AppendWords(b, a.Config, a.Period, a.SampleType, a.ReadFormat, a.Flags, 0, 0, 0, a.BranchSampleType, a.SampleRegsUser)
	b = append32(b, a.SampleStackUser, uint32(a.ClockID))
	return AppendWords(b, 0, 0)
}
