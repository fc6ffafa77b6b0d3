package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Section returns the first section of a name, or nil. ".debug_x" also finds
// ".zdebug_x".
func (f *File) Section(name string) *elf.Section {
	for _, s := range f.Sections {
		if s.Name == name || strings.HasPrefix(s.Name, ".zdebug") && name != "" && s.Name[2:] == name[1:] {
			return s
		}
	}
	return nil
}

// Has reports whether a section is present and has contents.
func (f *File) Has(name string) bool {
	s := f.Section(name)
	return s != nil && s.Type != elf.SHT_NOBITS && s.FileSize > 0
}

// Data is SectionData by name.
func (f *File) Data(name string) ([]byte, error) { return f.SectionData(f.Section(name)) }

// SectionData returns a section's contents, which the caller must not change.
// They are decompressed on first use, and the debug sections of a relocatable
// file are relocated. An absent section, or one without contents, gives nil.
func (f *File) SectionData(s *elf.Section) ([]byte, error) {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil, nil
	}
	load, ok := f.contents.Load(s)
	if !ok {
		load, _ = f.contents.LoadOrStore(s, sync.OnceValues(func() ([]byte, error) {
			data, err := f.load(s)
			if err != nil {
				return nil, fmt.Errorf("%s: section %s: %w", f.Path, s.Name, err)
			}
			return data, nil
		}))
	}
	return load.(func() ([]byte, error))()
}

func (f *File) load(s *elf.Section) (data []byte, err error) {
	data = f.slice(s.Offset, s.FileSize)
	if data == nil {
		return nil, errors.New("lies beyond the end of the file")
	}
	switch {
	case s.Flags&elf.SHF_COMPRESSED != 0:
		header := 3 * f.WordSize()
		if len(data) < header {
			return nil, io.ErrUnexpectedEOF
		}
		data, err = decompress(elf.CompressionType(f.ByteOrder.Uint32(data)), data[header:], f.Word(data[f.WordSize():]))
	case strings.HasPrefix(s.Name, ".zdebug") && len(data) >= 12 && string(data[:4]) == "ZLIB":
		data, err = decompress(elf.COMPRESS_ZLIB, data[12:], binary.BigEndian.Uint64(data[4:]))
	}
	if err == nil && f.Type == elf.ET_REL && IsDebug(s) {
		data = f.relocate(s, data)
	}
	return data, err
}

// IsDebug reports whether a section holds DWARF.
func IsDebug(s *elf.Section) bool {
	return strings.HasPrefix(s.Name, ".debug") || strings.HasPrefix(s.Name, ".zdebug")
}

// maxExpansion is the most that deflate can achieve. Real sections stay far
// below it with zstd too, except for small ones.
const maxExpansion = 1032

func decompress(kind elf.CompressionType, packed []byte, size uint64) ([]byte, error) {
	if size > 1<<20+maxExpansion*uint64(len(packed)) {
		return nil, fmt.Errorf("claims that %d bytes expand to %d", len(packed), size)
	}
	switch kind {
	case elf.COMPRESS_ZLIB:
		reader, err := zlib.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, err
		}
		data := make([]byte, size)
		if _, err = io.ReadFull(reader, data); err == nil {
			// The checksum is verified only at the end of the stream.
			_, err = io.Copy(io.Discard, io.LimitReader(reader, 1))
		}
		return data, err
	case elf.COMPRESS_ZSTD:
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		return decoder.DecodeAll(packed, make([]byte, 0, size))
	default:
		return nil, fmt.Errorf("unknown compression %d", kind)
	}
}

// IsCode reports whether a section is loaded as instructions.
func IsCode(s *elf.Section) bool {
	return s.Flags&elf.SHF_EXECINSTR != 0 && s.Flags&elf.SHF_ALLOC != 0
}

// CodeSection returns the executable section that holds an address, or nil.
func (f *File) CodeSection(address uint64) *elf.Section {
	for _, s := range f.Sections {
		if IsCode(s) && address >= s.Addr && address-s.Addr < s.Size {
			return s
		}
	}
	return nil
}

// DebugOnly reports whether the code was left out, as by objcopy
// --only-keep-debug. The file offsets in such a file's headers mean nothing.
func (f *File) DebugOnly() bool {
	hollow := false
	for _, s := range f.Sections {
		if IsCode(s) && s.Size > 0 {
			if s.Type != elf.SHT_NOBITS {
				return false
			}
			hollow = true
		}
	}
	return hollow
}

// layOut gives the sections of a relocatable file addresses of their own.
func (f *File) layOut() {
	var next uint64
	text := f.Section(".text")
	if text != nil {
		text.Addr, next = 0, text.Size
	}
	for _, s := range f.Sections {
		if s != text && s.Flags&elf.SHF_ALLOC != 0 {
			s.Addr = (next + 63) &^ 63
			next = s.Addr + s.Size
		}
	}
}

// Check returns an error if a section is not all there, or symbols lack their names.
func (f *File) Check() error {
	for _, s := range f.Sections {
		switch {
		case s.Type == elf.SHT_NOBITS || s.Type == elf.SHT_NULL:
		case f.raw(s) == nil:
			return fmt.Errorf("damaged or truncated ELF file: section %s lies beyond its end", s.Name)
		case s.Type == elf.SHT_SYMTAB && !new(f.Symbols(elf.SHT_SYMTAB)).sound():
			return errors.New("damaged ELF file: its symbol table is not sound")
		}
	}
	return nil
}
