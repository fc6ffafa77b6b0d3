package symtab

import (
	"bytes"
	"debug/elf"
	"encoding/binary"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/span"
)

// How .eh_frame encodes a pointer: a format in the low bits, and a base above.
const (
	formatMask      = 0x0f
	baseMask        = 0x70
	relativeToField = 0x10
	unreadable      = 0xff
)

// UnwindRanges returns, in order, the code that each entry of .eh_frame covers.
// Stripping keeps them, so they show where functions begin and end.
func UnwindRanges(file *elffile.File) []span.Range {
	if file.Type == elf.ET_REL {
		return nil
	}
	section := file.Section(".eh_frame")
	data, _ := file.SectionData(section)
	var ranges []span.Range
	encodings := map[uint64]byte{}
	for at := uint64(0); at+8 <= uint64(len(data)); {
		end := at + 4 + uint64(file.ByteOrder.Uint32(data[at:]))
		if end > uint64(len(data)) {
			break
		}
		if end >= at+8 {
			parent, body := uint64(file.ByteOrder.Uint32(data[at+4:])), data[at+8:end]
			if parent == 0 {
				encodings[at] = addressEncoding(file, body)
			} else if encoding, ok := encodings[at+4-parent]; ok {
				ranges = appendRange(ranges, file, body, encoding, section.Addr+at+8)
			}
		}
		at = end
	}
	return ByAddress(ranges, func(r *span.Range) uint64 { return r.Start })
}

func appendRange(ranges []span.Range, file *elffile.File, body []byte, encoding byte, address uint64) []span.Range {
	start, rest := readPointer(file, body, encoding)
	size, rest := readPointer(file, rest, encoding)
	if encoding&baseMask == relativeToField {
		start += address
	}
	if rest == nil || encoding&baseMask > relativeToField || start+size <= start {
		return ranges
	}
	return append(ranges, span.Range{Start: start, End: start + size})
}

// addressEncoding reads from a common information entry how its functions'
// addresses are written.
func addressEncoding(file *elffile.File, body []byte) byte {
	head, rest, _ := bytes.Cut(body, []byte{0})
	if len(head) < 2 || head[1] != 'z' {
		return 0
	}
	// The two alignments, the return register, and the length of what follows.
	for range 4 {
		_, length := binary.Uvarint(rest)
		rest = rest[max(length, 0):]
	}
	for _, letter := range head[2:] {
		switch {
		case letter == 'S' || letter == 'B' || letter == 'G':
		case len(rest) == 0:
			return unreadable
		case letter == 'R':
			return rest[0]
		case letter == 'P':
			_, rest = readPointer(file, rest[1:], rest[0])
		case letter == 'L':
			rest = rest[1:]
		default:
			return unreadable
		}
	}
	return 0
}

// readPointer returns a nil rest if it fails.
func readPointer(file *elffile.File, b []byte, encoding byte) (value uint64, rest []byte) {
	switch format := encoding & formatMask; {
	case format == 0 && len(b) >= file.WordSize():
		return file.Word(b), b[file.WordSize():]
	case format == 0x03 && len(b) >= 4:
		return uint64(file.ByteOrder.Uint32(b)), b[4:]
	case format == 0x0b && len(b) >= 4:
		return uint64(int32(file.ByteOrder.Uint32(b))), b[4:]
	case (format == 0x04 || format == 0x0c) && len(b) >= 8:
		return file.ByteOrder.Uint64(b), b[8:]
	}
	return 0, nil
}
