package perffile

import (
	"errors"
	"io"
	"slices"
)

// bufferSize holds any record, and still fits in a processor's cache.
const bufferSize = 256 << 10

// An input reads forwards only, and lends out its buffer.
type input struct {
	r      io.Reader
	buffer []byte
	// unread is the part of buffer that starts at offset.
	unread []byte
	offset uint64
	err    error
}

func newInput(r io.Reader) *input { return &input{r: r, buffer: make([]byte, bufferSize)} }

// fill reports whether it could make n bytes available in unread. It reads no
// more often than it must.
func (in *input) fill(n int) bool {
	for len(in.unread) < n && in.err == nil {
		kept := copy(in.buffer, in.unread)
		var got int
		got, in.err = io.ReadAtLeast(in.r, in.buffer[kept:], 1)
		in.unread = in.buffer[:kept+got]
	}
	return len(in.unread) >= n
}

func (in *input) advance(n int) []byte {
	taken := in.unread[:n]
	in.unread, in.offset = in.unread[n:], in.offset+uint64(n)
	return taken
}

// skip passes over n bytes, and reports whether there were so many.
func (in *input) skip(n uint64) bool {
	for n > 0 && in.fill(1) {
		n -= uint64(len(in.advance(int(min(n, uint64(len(in.unread)))))))
	}
	return n == 0
}

// take copies the next n bytes. It allocates only as they arrive, because n
// comes from the file.
func (in *input) take(n uint64) (taken []byte, whole bool) {
	for n > 0 && in.fill(1) {
		part := in.advance(int(min(n, uint64(len(in.unread)))))
		taken, n = append(slices.Grow(taken, len(part)), part...), n-uint64(len(part))
	}
	return taken, n == 0
}

// failure is the error that stopped the input, unless it merely ended.
func (in *input) failure() error {
	if errors.Is(in.err, io.EOF) || errors.Is(in.err, io.ErrUnexpectedEOF) {
		return nil
	}
	return in.err
}
