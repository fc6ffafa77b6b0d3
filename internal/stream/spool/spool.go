// Package spool gives random access to an input, for the few cases that one
// pass cannot serve. A pipe is first copied to a temporary file.
package spool

import (
	"fmt"
	"io"
	"os"
)

// A File is the unread part of an input.
type File struct {
	*io.SectionReader
	temporary *os.File
}

// InPlace returns the unread part of r without copying it, or nil if r cannot seek.
func InPlace(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	if f, ok := r.(*os.File); ok {
		// A device may accept a seek, and ignore it.
		if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
			return nil
		}
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, _ := file.Seek(0, io.SeekEnd)
	if _, err := file.Seek(start, io.SeekStart); err != nil || end <= start {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

// Open returns the unread part of r.
func Open(r io.Reader) (*File, error) {
	if section := InPlace(r); section != nil {
		return &File{SectionReader: section}, nil
	}
	temporary, err := os.CreateTemp("", "proflens-input-")
	if err != nil {
		return nil, fmt.Errorf("this input must be read twice, and no copy can be kept: %w", err)
	}
	_ = os.Remove(temporary.Name()) // so that nothing outlives the process
	size, err := io.Copy(temporary, r)
	if err != nil {
		temporary.Close()
		return nil, err
	}
	return &File{io.NewSectionReader(temporary, 0, size), temporary}, nil
}

// Reader returns a new reader at the start of the file.
func (f *File) Reader() *io.SectionReader { return io.NewSectionReader(f, 0, f.Size()) }

// Close frees the copy, if there is one.
func (f *File) Close() {
	if f.temporary != nil {
		f.temporary.Close()
	}
}
