// Package perfevent is the kernel's perf_event interface as bytes: the
// attribute that describes an event, and the records of its ring buffer. It
// makes no system call, so it builds everywhere.
//
// Start with [Format], which decodes and encodes the records of one event.
// Decoding takes either byte order; encoding is little-endian.
package perfevent

import (
	"encoding/binary"
	"math"
)

// A Type says what a record holds.
type Type uint32

// The kernel's record types.
const (
	TypeMmap        Type = 1
	TypeLost        Type = 2
	TypeComm        Type = 3
	TypeExit        Type = 4
	TypeThrottle    Type = 5
	TypeFork        Type = 7
	TypeSample      Type = 9
	TypeMmap2       Type = 10
	TypeLostSamples Type = 13
	TypeKsymbol     Type = 17
	// LastKernelType is the highest type that this package has heard of.
	LastKernelType Type = 22
)

// The values of Header.Misc. The lowest three bits are the processor's mode,
// and the meaning of the high ones depends on the record's type.
const (
	MiscModeMask    = 7
	MiscKernel      = 1
	MiscUser        = 2
	MiscHypervisor  = 3
	MiscGuestKernel = 4

	MiscMapsTimeout = 1 << 12
	MiscMmapData    = 1 << 13
	MiscCommExec    = 1 << 13
	MiscForkExec    = 1 << 13
	MiscMmapBuildID = 1 << 14
)

// The bounds of a record's size, which includes its header.
const (
	HeaderSize    = 8
	MaxRecordSize = math.MaxUint16
)

// A Header starts every record.
type Header struct {
	Type Type
	Misc uint16
	Size uint16
}

// Header decodes the first HeaderSize bytes of a record.
func (o Order) Header(record []byte) Header {
	return Header{Type: Type(o.Uint32(record)), Misc: o.Uint16(record[4:]), Size: o.Uint16(record[6:])}
}

// BeginRecord appends a header, whose size EndRecord fills in.
func BeginRecord(b []byte, t Type, misc uint16) []byte {
	return append(binary.LittleEndian.AppendUint16(append32(b, uint32(t)), misc), 0, 0)
}

// EndRecord sets the size of the record that begins at b[start]. The caller
// keeps the record within MaxRecordSize.
func EndRecord(b []byte, start int) []byte {
	size := len(b) - start
	if size > MaxRecordSize {
		panic("perfevent: record too long")
	}
	binary.LittleEndian.PutUint16(b[start+6:], uint16(size))
	return b
}

// AppendString appends text with a terminator, padded to a multiple of 8 bytes.
func AppendString(b []byte, text string) []byte {
	return append(append(b, text...), make([]byte, 8-len(text)%8)...)
}

func append32(b []byte, values ...uint32) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return b
}

// AppendWords appends 64-bit fields.
func AppendWords(b []byte, values ...uint64) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, v)
	}
	return b
}
