package dwarf

import (
	"bytes"
	"encoding/binary"
)

// A cursor reads a section. Past the end it returns zeros and sets failed, so
// that a parser need check only once.
type cursor struct {
	data      []byte
	pos       int
	bigEndian bool
	failed    bool
}

func (d *Data) cursor(section []byte, offset uint64) cursor {
	c := cursor{data: section, bigEndian: d.source.BigEndian}
	c.skip(offset)
	return c
}

func (c *cursor) more() bool { return c.pos < len(c.data) }

func (c *cursor) left() uint64 { return uint64(len(c.data) - c.pos) }

func (c *cursor) fail() { c.pos, c.failed = len(c.data), true }

func (c *cursor) skip(n uint64) {
	if n > c.left() {
		c.fail()
		return
	}
	c.pos += int(n)
}

func (c *cursor) byte() uint8 {
	if c.pos >= len(c.data) {
		c.failed = true
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

// uint reads an integer of up to 8 bytes.
func (c *cursor) uint(size int) (n uint64) {
	rest := c.data[c.pos:]
	if size > len(rest) {
		c.fail()
		return 0
	}
	c.pos += size
	if !c.bigEndian && len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest) & allOnes(size)
	}
	for i, b := range rest[:size] {
		if c.bigEndian {
			n = n<<8 | uint64(b)
		} else {
			n |= uint64(b) << (8 * i)
		}
	}
	return n
}

// allOnes is the largest integer of size bytes.
func allOnes(size int) uint64 { return 1<<(8*uint(size)) - 1 }

func (c *cursor) uleb() (n uint64) {
	for shift := uint(0); ; shift += 7 {
		b := c.byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (c *cursor) sleb() int64 {
	start := c.pos
	n := int64(c.uleb())
	unused := max(0, 64-7*(c.pos-start))
	return n << unused >> unused
}

// text reads a string that ends in a zero byte.
func (c *cursor) text() []byte {
	rest := c.data[c.pos:]
	end := bytes.IndexByte(rest, 0)
	if end < 0 {
		c.fail()
		return nil
	}
	c.pos += end + 1
	return rest[:end]
}

// contribution reads the length that starts a unit or a table, and steps over
// the rest. It returns a cursor that ends where that does, and its offset size.
func (c *cursor) contribution() (body cursor, offsetSize int) {
	length, offsetSize := c.uint(4), 4
	if length == allOnes(4) {
		length, offsetSize = c.uint(8), 8
	}
	body = *c
	if c.skip(length); c.failed {
		return *c, offsetSize
	}
	body.data = c.data[:c.pos]
	return body, offsetSize
}
