// Package leb reads the sections that LLVM and BOLT add to a binary: runs of
// LEB128 and little-endian numbers.
package leb

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed is the error of a Reader that ran past its data, or met a number that cannot be.
var ErrMalformed = errors.New("it is cut short or corrupt")

// A Reader yields zeros after its first failure, so that a parser need check only once.
type Reader struct {
	Data []byte
	Err  error
}

// More reports whether any data is left.
func (r *Reader) More() bool { return len(r.Data) > 0 }

// Fail ends the reading.
func (r *Reader) Fail() { r.Data, r.Err = nil, ErrMalformed }

// Bytes returns the next n, or none.
func (r *Reader) Bytes(n uint64) []byte {
	if n > uint64(len(r.Data)) {
		r.Fail()
		return nil
	}
	taken := r.Data[:n]
	r.Data = r.Data[n:]
	return taken
}

// Byte reads one.
func (r *Reader) Byte() byte {
	if taken := r.Bytes(1); taken != nil {
		return taken[0]
	}
	return 0
}

// Fixed reads a number of up to 8 bytes.
func (r *Reader) Fixed(size int) uint64 {
	var word [8]byte
	copy(word[:], r.Bytes(uint64(size)))
	return binary.LittleEndian.Uint64(word[:])
}

// Unsigned reads a ULEB128.
func (r *Reader) Unsigned() uint64 {
	value, size := binary.Uvarint(r.Data)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.Data = r.Data[size:]
	return value
}

// Signed reads an SLEB128.
func (r *Reader) Signed() (value int64) {
	for i, b := range r.Data[:min(len(r.Data), binary.MaxVarintLen64)] {
		value |= int64(b&0x7f) << (7 * i)
		if b < 0x80 {
			r.Data = r.Data[i+1:]
			unused := max(0, 64-7*(i+1))
			return value << unused >> unused
		}
	}
	r.Fail()
	return 0
}

// Count reads how many items follow, each of at least one byte.
func (r *Reader) Count() int {
	n := r.Unsigned()
	if n > uint64(len(r.Data)) {
		r.Fail()
		return 0
	}
	return int(n)
}
