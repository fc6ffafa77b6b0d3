package cfi

import "encoding/binary"

// How a pointer is encoded: a format in the low bits, and a base above.
const (
	formatMask      = 0x0f
	baseMask        = 0x70
	relativeToField = 0x10
	// headerRelative is four signed bytes that count from the start of .eh_frame_hdr.
	headerRelative = 0x3b
)

// A cursor reads part of a section. Past the end it yields zeros and sets
// failed, so that a decoder needs only one check.
type cursor struct {
	*Section
	at, end uint64
	failed  bool
}

func (c *cursor) more() bool { return c.at < c.end && !c.failed }

func (c *cursor) bytes(n uint64) []byte {
	if n > c.end-c.at {
		c.at, c.failed = c.end, true
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

// fixed reads an unsigned number of 1, 2, 4 or 8 bytes.
func (c *cursor) fixed(size uint64) uint64 {
	switch b := c.bytes(size); len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(c.order.Uint16(b))
	case 4:
		return uint64(c.order.Uint32(b))
	case 8:
		return c.order.Uint64(b)
	}
	return 0
}

func (c *cursor) signedFixed(size uint64) uint64 {
	shift := 64 - 8*size
	return uint64(int64(c.fixed(size)<<shift) >> shift)
}

func (c *cursor) unsigned() uint64 {
	value, size := binary.Uvarint(c.data[c.at:c.end])
	if size <= 0 {
		c.at, c.failed = c.end, true
		return 0
	}
	c.at += uint64(size)
	return value
}

func (c *cursor) signed() int64 {
	start := c.at
	var value uint64
	for shift := 0; ; shift += 7 {
		b := c.fixed(1)
		value |= b & 0x7f << shift
		if b < 0x80 {
			unused := 64 - min(7*(c.at-start), 64)
			return int64(value<<unused) >> unused
		}
	}
}

// number reads a value in a pointer's format, without its base.
func (c *cursor) number(encoding byte) uint64 {
	switch format := encoding & formatMask; format {
	case 0:
		return c.fixed(c.wordSize)
	case 1:
		return c.unsigned()
	case 2, 3, 4:
		return c.fixed(1 << (format - 1))
	case 9:
		return uint64(c.signed())
	case 10, 11, 12:
		return c.signedFixed(1 << (format - 9))
	}
	c.failed = true
	return 0
}

func (c *cursor) pointer(encoding byte) uint64 {
	field := c.address + c.at
	value := c.number(encoding)
	switch encoding & baseMask {
	case 0:
	case relativeToField:
		value += field
	default:
		c.failed = true
	}
	return value
}
