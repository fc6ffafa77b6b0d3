package perfevent

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// An Order is a byte order. Unlike binary.ByteOrder, its methods are inlined.
type Order bool

// The byte orders.
const (
	LittleEndian Order = false
	BigEndian    Order = true
)

// Uint16 decodes the first two bytes of b.
func (o Order) Uint16(b []byte) uint16 {
	v := binary.LittleEndian.Uint16(b)
	if o == BigEndian {
		v = bits.ReverseBytes16(v)
	}
	return v
}

// Uint32 decodes the first four bytes of b.
func (o Order) Uint32(b []byte) uint32 {
	v := binary.LittleEndian.Uint32(b)
	if o == BigEndian {
		v = bits.ReverseBytes32(v)
	}
	return v
}

// Uint64 decodes the first eight bytes of b.
func (o Order) Uint64(b []byte) uint64 {
	v := binary.LittleEndian.Uint64(b)
	if o == BigEndian {
		v = bits.ReverseBytes64(v)
	}
	return v
}

// bitFields decodes a word of one-bit C fields, which big-endian compilers
// allocate from the top.
func (o Order) bitFields(b []byte) uint64 {
	if o == BigEndian {
		return bits.Reverse64(o.Uint64(b))
	}
	return o.Uint64(b)
}

// A Cursor reads fields in turn. Past the end it yields zeros and sets Short,
// so that a decoder needs only one check, after its last field.
type Cursor struct {
	Rest  []byte
	Order Order
	Short bool
}

// Bytes takes the next n bytes.
func (c *Cursor) Bytes(n uint64) []byte {
	if n > uint64(len(c.Rest)) {
		c.Rest, c.Short = nil, true
		return nil
	}
	taken := c.Rest[:n]
	c.Rest = c.Rest[n:]
	return taken
}

// Array takes count items of size bytes each.
func (c *Cursor) Array(count, size uint64) []byte {
	return c.Bytes(min(count, uint64(len(c.Rest))+1) * size)
}

// Uint32 takes the next four bytes.
func (c *Cursor) Uint32() uint32 {
	if b := c.Bytes(4); len(b) == 4 {
		return c.Order.Uint32(b)
	}
	return 0
}

// Uint64 takes the next eight bytes.
func (c *Cursor) Uint64() uint64 {
	if b := c.Bytes(8); len(b) == 8 {
		return c.Order.Uint64(b)
	}
	return 0
}

// CString returns b up to its first zero byte.
func CString(b []byte) string {
	text, _, _ := bytes.Cut(b, []byte{0})
	return string(text)
}
