// Package inflate decompresses gzip, zstd and xz streams, within limits that
// stop a decompression bomb early.
package inflate

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const (
	// A stream may grow to freeSize, and beyond that to maxRatio times what has
	// been read of it. Recordings of whole stacks reach a ratio of about 100.
	freeSize = 256 << 20
	maxRatio = 500
	// maxWindow is twice what zstd's highest level uses.
	maxWindow = 256 << 20
)

// ErrTooLarge is the error of a stream that outgrows the limit.
var ErrTooLarge = fmt.Errorf("it expands past the limit of %d MiB plus %d times its compressed size; if it is genuine, decompress it first",
	freeSize>>20, maxRatio)

// A Codec is a kind of compression.
type Codec string

// The codecs.
const (
	Gzip Codec = "gzip"
	Zstd Codec = "zstd"
	XZ   Codec = "xz"
)

// Detect returns the codec of a stream that starts with head, or "".
func Detect(head []byte) Codec {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		return Gzip
	// pzstd starts with a skippable frame
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18")):
		return Zstd
	case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
		return XZ
	}
	return ""
}

// A Reader yields a decompressed stream. If that was cut short, its error
// wraps io.ErrUnexpectedEOF.
type Reader struct {
	codec    Codec
	source   counter
	decoder  io.Reader
	produced int64
}

// NewReader decompresses r. With Zstd it reads from r only when it has
// returned all that the earlier input held.
func NewReader(codec Codec, r io.Reader) (*Reader, error) {
	z := &Reader{codec: codec, source: counter{Reader: r}}
	var err error
	switch codec {
	case Gzip:
		z.decoder, err = gzip.NewReader(&z.source)
	case Zstd:
		// A concurrency of 1 starts no goroutine, so there is nothing to close.
		z.decoder, err = zstd.NewReader(&z.source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	case XZ:
		z.decoder, err = xz.NewReader(bufio.NewReader(&z.source))
	}
	return z, z.explain(err)
}

func (z *Reader) Read(p []byte) (int, error) {
	if z.produced > freeSize+maxRatio*z.source.read {
		return 0, ErrTooLarge
	}
	n, err := z.decoder.Read(p)
	z.produced += int64(n)
	return n, z.explain(err)
}

func (z *Reader) explain(err error) error {
	switch {
	case err == nil, err == io.EOF: //nolint:errorlint // a wrapped one is no clean end
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s stream is cut short at offset %d: %w", z.codec, z.source.read, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("the %s stream is damaged before offset %d: %w", z.codec, z.source.read, err)
}

type counter struct {
	io.Reader
	read int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read += int64(n)
	return n, err
}
