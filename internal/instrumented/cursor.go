package instrumented

import (
	"fmt"
	"math/bits"

	"github.com/proflens/proflens/internal/binary/leb"
)

// A Cursor reads a binary profile of either byte order. It yields zeros after its first failure.
type Cursor struct {
	leb.Reader
	BigEndian bool
	// end is the offset in the file at which Data ends.
	end     int
	failure *error
}

// NewCursor starts at the beginning of a file.
func NewCursor(data []byte) *Cursor {
	return &Cursor{Reader: leb.Reader{Data: data}, end: len(data), failure: new(error)}
}

// Offset is the position in the file.
func (c *Cursor) Offset() int { return c.end - len(c.Data) }

// Failf ends the reading. The first failure of a cursor or any of its parts is kept.
func (c *Cursor) Failf(format string, args ...any) {
	if *c.failure == nil {
		*c.failure = fmt.Errorf("offset %d: %s", c.Offset(), fmt.Sprintf(format, args...))
	}
	c.Fail()
}

// Failure is the first failure, with its offset.
func (c *Cursor) Failure() error { return *c.failure }

// More reports whether there is data left, and nothing has failed.
func (c *Cursor) More() bool { return *c.failure == nil && len(c.Data) > 0 }

// Has reports whether n items of a size are left, and fails if not.
func (c *Cursor) Has(n, size uint64) bool {
	if *c.failure == nil && n > uint64(len(c.Data))/size {
		c.Failf("the profile is cut short or corrupt")
	}
	return *c.failure == nil
}

// Take returns the next n bytes.
func (c *Cursor) Take(n uint64) []byte {
	if !c.Has(n, 1) {
		return nil
	}
	return c.Bytes(n)
}

// Part returns a cursor over the next n items of a size, and passes them.
func (c *Cursor) Part(n, size uint64) *Cursor {
	part := &Cursor{BigEndian: c.BigEndian, failure: c.failure}
	if c.Has(n, size) {
		part.Data = c.Bytes(n * size)
	}
	part.end = c.Offset()
	return part
}

// From returns a cursor that starts n bytes on.
func (c *Cursor) From(n uint64) *Cursor {
	rest := *c
	rest.Take(n)
	return &rest
}

// Number reads a number of up to 8 bytes.
func (c *Cursor) Number(size int) uint64 {
	if !c.Has(1, uint64(size)) {
		return 0
	}
	if c.BigEndian {
		return bits.ReverseBytes64(c.Fixed(size)) >> (64 - 8*size)
	}
	return c.Fixed(size)
}

// Words reads n numbers of 8 bytes.
func (c *Cursor) Words(n uint64) []uint64 {
	if n == 0 || !c.Has(n, 8) {
		return nil
	}
	words := make([]uint64, n)
	for i := range words {
		words[i] = c.Number(8)
	}
	return words
}
