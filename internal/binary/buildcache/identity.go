package buildcache

import (
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/proflens/proflens/internal/binary/elffile"
)

const (
	// maxBuildID is the longest ID that a recording can hold, in bytes.
	maxBuildID = 20
	maxNotes   = 1 << 16
	chunkSize  = 1 << 16
	// A larger range is hashed in evenly spaced chunks. An ID vouches for most of a file.
	chunksWithID, chunksWithoutID = 64, 4096
)

// BuildID returns an ELF file's GNU build ID in hex, or "" if it has none.
func BuildID(file io.ReaderAt) (string, error) {
	segments, order, err := readSegments(file)
	if err != nil {
		return "", err
	}
	return findBuildID(file, segments, order), nil
}

func findBuildID(file io.ReaderAt, segments []elf.Prog64, order binary.ByteOrder) string {
	for _, segment := range segments {
		if elf.ProgType(segment.Type) != elf.PT_NOTE {
			continue
		}
		notes := make([]byte, min(segment.Filesz, maxNotes))
		n, _ := file.ReadAt(notes, int64(segment.Off))
		if id := elffile.BuildIDInNotes(notes[:n], order); id != "" {
			return id
		}
	}
	return ""
}

// Recordable reports whether a recording and the cache can hold a build ID.
func Recordable(buildID string) bool { return isKey(buildID) && len(buildID) <= 2*maxBuildID }

// Fingerprint tells apart ELF files that a build ID cannot. For a file with an
// ID it covers the ID and the code, so that stripping does not change it. For
// any other it covers the whole file.
func Fingerprint(file io.ReaderAt, size int64) (string, error) {
	segments, order, err := readSegments(file)
	if err != nil {
		return "", err
	}
	// Two checksums that the CPU computes give 64 bits at the speed of memory.
	first, second := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
	both := io.MultiWriter(first, second)
	if id := findBuildID(file, segments, order); id == "" {
		err = hashRange(both, file, 0, uint64(size), chunksWithoutID)
	} else {
		_, _ = io.WriteString(both, id)
		err = hashCode(both, file, segments)
	}
	return hex.EncodeToString(second.Sum(first.Sum(nil))), err
}

func hashCode(hash io.Writer, file io.ReaderAt, segments []elf.Prog64) error {
	const headerSize = 64 // stripping rewrites the ELF header, which may be in the text segment
	for _, segment := range segments {
		if elf.ProgType(segment.Type) == elf.PT_LOAD && elf.ProgFlag(segment.Flags)&elf.PF_X != 0 {
			_, _ = fmt.Fprint(hash, segment.Vaddr)
			if err := hashRange(hash, file, max(segment.Off, headerSize), segment.Off+segment.Filesz, chunksWithID); err != nil {
				return err
			}
		}
	}
	return nil
}

func hashRange(hash io.Writer, file io.ReaderAt, start, end, chunks uint64) error {
	_, _ = fmt.Fprintln(hash, start, end)
	buffer := make([]byte, chunkSize)
	for at, step := start, max(chunkSize, (end-start)/chunks); at < end; at += step {
		chunk := buffer[:min(chunkSize, end-at)]
		if n, err := file.ReadAt(chunk, int64(at)); n < len(chunk) {
			return fmt.Errorf("reading offset %#x: %w", at, err)
		}
		_, _ = hash.Write(chunk)
	}
	return nil
}

// ErrNotELF is the error for any other kind of file.
var ErrNotELF = errors.New("not an ELF file")

// readSegments reads the program headers alone. debug/elf insists on sound
// section headers, which a program can run without.
func readSegments(file io.ReaderAt) ([]elf.Prog64, binary.ByteOrder, error) {
	var header [64]byte
	if n, _ := file.ReadAt(header[:], 0); n < len(header) || string(header[:4]) != elf.ELFMAG {
		return nil, nil, ErrNotELF
	}
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(header[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	read := func(offset uint64, into any) error {
		if offset >= 1<<62 || binary.Read(io.NewSectionReader(file, int64(offset), 1<<32), order, into) != nil {
			return ErrNotELF
		}
		return nil
	}
	if elf.Class(header[elf.EI_CLASS]) == elf.ELFCLASS64 {
		var h elf.Header64
		_, _ = binary.Decode(header[:], order, &h)
		segments := make([]elf.Prog64, h.Phnum)
		return segments, order, read(h.Phoff, segments)
	}
	var h elf.Header32
	_, _ = binary.Decode(header[:], order, &h)
	narrow, segments := make([]elf.Prog32, h.Phnum), make([]elf.Prog64, h.Phnum)
	err := read(uint64(h.Phoff), narrow)
	for i, p := range narrow {
		segments[i] = elf.Prog64{Type: p.Type, Flags: p.Flags, Off: uint64(p.Off), Vaddr: uint64(p.Vaddr), Filesz: uint64(p.Filesz)}
	}
	return segments, order, err
}
