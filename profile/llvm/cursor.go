package llvm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/proflens/proflens/profile"
)

var errShort = errors.New("the data ends too soon; the file is cut short or corrupt")

// A cursor reads binary data. After the first error it yields zeros.
type cursor struct {
	data []byte
	at   int
	// within says what offsets are relative to, if not to the file.
	within string
	err    error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = fmt.Errorf("offset %d%s: %w", c.at, c.within, err)
	}
	c.at = len(c.data)
}

func (c *cursor) more() bool { return c.at < len(c.data) }

func (c *cursor) number() uint64 {
	if c.at < len(c.data) && c.data[c.at] < 0x80 {
		c.at++
		return uint64(c.data[c.at-1])
	}
	value, size := binary.Uvarint(c.data[c.at:])
	switch {
	case size == 0:
		c.fail(errShort)
	case size < 0:
		c.fail(errors.New("a number has more than 64 bits; the file is corrupt"))
	default:
		c.at += size
	}
	return value
}

// count reads how many items follow, each of at least size bytes.
func (c *cursor) count(size int) int {
	n := c.number()
	if left := uint64(len(c.data) - c.at); n > left || n*uint64(size) > left {
		c.fail(errShort)
		return 0
	}
	return int(n)
}

func (c *cursor) fixed() uint64 {
	if len(c.data)-c.at < 8 {
		c.fail(errShort)
		return 0
	}
	c.at += 8
	return binary.LittleEndian.Uint64(c.data[c.at-8:])
}

func (c *cursor) text() string {
	size := bytes.IndexByte(c.data[c.at:], 0)
	if size < 0 {
		c.fail(errShort)
		return ""
	}
	c.at += size + 1
	return string(c.data[c.at-size-1 : c.at-1])
}

func (c *cursor) line() profile.Line {
	offset, discriminator := c.number(), c.number()
	if offset|discriminator > math.MaxUint32 {
		c.fail(errors.New("a line has more than 32 bits; the file is corrupt"))
	}
	return profile.Line{Offset: uint32(offset), Discriminator: uint32(discriminator)}
}

// entry reads an index into a table.
func entry[T any](c *cursor, table []T) (value T) {
	index := c.number()
	if index >= uint64(len(table)) {
		c.fail(fmt.Errorf("name %d is not in the table of %d; the file is corrupt", index, len(table)))
		return value
	}
	return table[index]
}

// A slab hands out small slices of a few large ones, which saves most of a
// reader's allocations.
type slab[T any] []T

func (s *slab[T]) take(n int) []T {
	if n == 0 {
		return nil
	}
	if n > len(*s) {
		*s = make([]T, max(n, 256))
	}
	taken := (*s)[:n:n]
	*s = (*s)[n:]
	return taken
}
