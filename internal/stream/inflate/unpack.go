package inflate

import (
	"bufio"
	"fmt"
	"io"

	"github.com/proflens/proflens/internal/stream/spool"
)

const (
	// headSize is how much of a file its format is told by.
	headSize = 64 << 10
	// maxLayers is how many times over a file may be compressed.
	maxLayers = 4
)

// Unpack returns the content of r, decompressed if need be, and its start. An
// error that comes with some of the start comes up again when content is read.
func Unpack(r io.Reader) (head []byte, content io.Reader, err error) {
	for range maxLayers + 1 {
		head, content, err = peek(r)
		codec := Detect(head)
		if codec == "" {
			return head, content, err
		}
		r, err = NewReader(codec, content)
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, fmt.Errorf("it is compressed more than the limit of %d times over", maxLayers)
}

// peek returns the start of r, and a reader of all of it that can seek if r can.
func peek(r io.Reader) (head []byte, whole io.Reader, err error) {
	if file := spool.InPlace(r); file != nil {
		head = make([]byte, min(headSize, file.Size()))
		n, err := file.ReadAt(head, 0)
		return head[:n], file, err
	}
	buffered := bufio.NewReaderSize(&stickyReader{r: r}, headSize)
	head, err = buffered.Peek(headSize)
	if err == io.EOF {
		err = nil
	}
	return head, buffered, err
}

// A stickyReader repeats its first error, which bufio's Peek would swallow.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}
