package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
)

const noteBuildID = 3 // NT_GNU_BUILD_ID

// readBuildID tries the sections first, because a debug file's program
// headers may point anywhere.
func (f *File) readBuildID() string {
	for _, s := range f.Sections {
		if s.Type == elf.SHT_NOTE {
			if id := BuildIDInNotes(f.slice(s.Offset, s.FileSize), f.ByteOrder); id != "" {
				return id
			}
		}
	}
	for _, p := range f.Progs {
		if p.Type == elf.PT_NOTE {
			if id := BuildIDInNotes(f.slice(p.Off, p.Filesz), f.ByteOrder); id != "" {
				return id
			}
		}
	}
	return ""
}

// BuildIDInNotes returns in hex the GNU build ID among a run of notes, or "".
func BuildIDInNotes(notes []byte, order binary.ByteOrder) string {
	padded := func(size uint64) uint64 { return (size + 3) &^ 3 }
	for len(notes) >= 12 {
		nameSize, size, kind := uint64(order.Uint32(notes)), uint64(order.Uint32(notes[4:])), order.Uint32(notes[8:])
		start := 12 + padded(nameSize)
		if start+size > uint64(len(notes)) {
			break
		}
		if kind == noteBuildID && string(notes[12:12+nameSize]) == "GNU\x00" {
			return hex.EncodeToString(notes[start : start+size])
		}
		notes = notes[min(start+padded(size), uint64(len(notes))):]
	}
	return ""
}

// DebugLink returns the name and CRC-32 of the separate debug file, or "".
func (f *File) DebugLink() (name string, crc uint32) {
	data, _ := f.Data(".gnu_debuglink")
	end := bytes.IndexByte(data, 0)
	if at := (end + 4) &^ 3; end > 0 && at+4 <= len(data) {
		return string(data[:end]), f.ByteOrder.Uint32(data[at:])
	}
	return "", 0
}
