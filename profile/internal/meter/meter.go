// Package meter reports how much of an input has been read.
package meter

import (
	"io"

	"github.com/proflens/proflens/internal/stream/spool"
)

// New returns a reader like r, seekable if r is, that calls progress as it goes.
func New(r io.Reader, progress func(done, total int64)) io.Reader {
	if progress == nil {
		return r
	}
	if file := spool.InPlace(r); file != nil {
		return io.NewSectionReader(meteredFile{file, progress}, 0, file.Size())
	}
	return &meteredStream{r: r, progress: progress}
}

type meteredFile struct {
	file     *io.SectionReader
	progress func(done, total int64)
}

func (m meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.file.ReadAt(p, offset)
	m.progress(offset+int64(n), m.file.Size())
	return n, err
}

type meteredStream struct {
	r        io.Reader
	done     int64
	progress func(done, total int64)
}

func (m *meteredStream) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.done += int64(n)
	m.progress(m.done, 0)
	return n, err
}
