// Package elffile reads ELF files in place. debug/elf parses the headers;
// sections, symbols and code are views of the mapped file.
//
// Start with [Open]. What a File returns is valid until Close, so clone any
// string that outlives it, and read under [Guard].
package elffile

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// ErrNotELF is the cause of a failure to open a file of another kind.
var ErrNotELF = errors.New("not an ELF file")

// A File is an open ELF file. It is safe for concurrent use.
type File struct {
	elf.FileHeader
	// Path is the name by which the file was opened.
	Path string
	// Info is nil for a file that was made from bytes.
	Info fs.FileInfo
	// Sections holds the headers; read their contents with SectionData. In a
	// relocatable file the allocated sections are given distinct addresses,
	// with .text at 0, and symbols and debug sections follow suit.
	Sections []*elf.Section
	Progs    []*elf.Prog
	// BuildID is in lower-case hex, or empty.
	BuildID string

	data     []byte
	release  func() error
	contents sync.Map // *elf.Section → func() ([]byte, error)
}

// Open maps the file at path.
func Open(path string) (*File, error) {
	data, info, release, err := Map(path)
	if err != nil {
		return nil, err
	}
	return fromMapped(path, data, info, release)
}

// FromFile maps a regular file that is open. The caller may close that at once.
func FromFile(file *os.File) (*File, error) {
	data, info, release, err := mapOpen(file)
	if err != nil {
		return nil, err
	}
	return fromMapped(file.Name(), data, info, release)
}

func fromMapped(path string, data []byte, info fs.FileInfo, release func() error) (*File, error) {
	f, err := FromBytes(path, data)
	if err != nil {
		return nil, errors.Join(err, release())
	}
	f.Info, f.release = info, release
	return f, nil
}

// Map returns the bytes of a regular file, and the function that releases them.
func Map(path string) (data []byte, info fs.FileInfo, release func() error, err error) {
	// A recording may name a device or a pipe, and opening one can block.
	info, err = os.Stat(path)
	if err != nil {
		return nil, nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, nil, fmt.Errorf("%s: %w, nor any regular file", path, ErrNotELF)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, nil, err
	}
	defer file.Close()
	return mapOpen(file)
}

func mapOpen(file *os.File) (data []byte, info fs.FileInfo, release func() error, err error) {
	info, err = file.Stat()
	if err != nil {
		return nil, nil, nil, err
	}
	data, release, err = mapFile(file, info.Size())
	if err == nil {
		return data, info, release, nil
	}
	data = make([]byte, info.Size())
	_, err = file.ReadAt(data, 0)
	return data, info, func() error { return nil }, err
}

// FromBytes reads an ELF image that is already in memory, such as a member of
// an archive. name stands for it in errors.
func FromBytes(name string, data []byte) (*File, error) {
	f := &File{Path: name, data: data}
	if err := Guard(f.parse); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func (f *File) parse() error {
	if !bytes.HasPrefix(f.data, []byte(elf.ELFMAG)) {
		return ErrNotELF
	}
	parsed, err := elf.NewFile(bytes.NewReader(f.data))
	if err != nil {
		if _, malformed := errors.AsType[*elf.FormatError](err); !malformed {
			err = errors.New("its headers lie beyond its end")
		}
		return fmt.Errorf("damaged or truncated ELF file: %w", err)
	}
	f.FileHeader, f.Sections, f.Progs = parsed.FileHeader, parsed.Sections, parsed.Progs
	if f.Type == elf.ET_REL {
		f.layOut()
	}
	f.BuildID = f.readBuildID()
	return nil
}

// Close releases the mapping.
func (f *File) Close() error {
	release := f.release
	f.release, f.data = nil, nil
	if release == nil {
		return nil
	}
	return release()
}

// Same reports whether other, which may be nil, was opened from the same file on disk.
func (f *File) Same(other *File) bool { return other != nil && os.SameFile(f.Info, other.Info) }

// Bytes returns the whole file.
func (f *File) Bytes() []byte { return f.data }

// slice returns the file's bytes at offset, or nil unless they are all there.
func (f *File) slice(offset, size uint64) []byte {
	if offset > uint64(len(f.data)) || size > uint64(len(f.data))-offset {
		return nil
	}
	return f.data[offset : offset+size : offset+size]
}

// WordSize is the size of an address in bytes.
func (f *File) WordSize() int {
	if f.Class == elf.ELFCLASS32 {
		return 4
	}
	return 8
}

// Word decodes the address at the start of b.
func (f *File) Word(b []byte) uint64 {
	if f.Class == elf.ELFCLASS32 {
		return uint64(f.ByteOrder.Uint32(b))
	}
	return f.ByteOrder.Uint64(b)
}
