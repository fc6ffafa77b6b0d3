package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"unsafe"
)

// A SymbolTable is a view of .symtab or .dynsym. The zero value is empty.
type SymbolTable struct {
	file                    *File
	entries, names, indexes []byte
	entrySize               int
}

// A Symbol is an entry of a SymbolTable.
type Symbol struct {
	// Value is an address also in a relocatable file; see File.Sections.
	Value, Size uint64
	// Section indexes File.Sections. It is 0 for a symbol that is undefined,
	// absolute or common.
	Section    uint32
	NameOffset uint32
	Type       elf.SymType
	Bind       elf.SymBind
	Visibility elf.SymVis
}

// Symbols returns the table of a kind, SHT_SYMTAB or SHT_DYNSYM. It is empty
// if the file has none, or a damaged one.
func (f *File) Symbols(kind elf.SectionType) SymbolTable {
	for i, s := range f.Sections {
		if s.Type == kind {
			return f.SymbolsAt(uint32(i))
		}
	}
	return SymbolTable{}
}

// SymbolsAt returns the table in a section, such as the Link of relocations.
func (f *File) SymbolsAt(index uint32) SymbolTable {
	s := f.sectionAt(index)
	if s == nil || s.Type != elf.SHT_SYMTAB && s.Type != elf.SHT_DYNSYM {
		return SymbolTable{}
	}
	t := SymbolTable{file: f, entrySize: elf.Sym64Size, entries: f.raw(s), names: f.raw(f.sectionAt(s.Link))}
	if f.Class == elf.ELFCLASS32 {
		t.entrySize = elf.Sym32Size
	}
	for _, extra := range f.Sections {
		if extra.Type == elf.SHT_SYMTAB_SHNDX && extra.Link == index {
			t.indexes = f.raw(extra)
		}
	}
	return t
}

func (f *File) sectionAt(index uint32) *elf.Section {
	if index == 0 || uint64(index) >= uint64(len(f.Sections)) {
		return nil
	}
	return f.Sections[index]
}

// raw returns a section as it is stored, or nil.
func (f *File) raw(s *elf.Section) []byte {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil
	}
	return f.slice(s.Offset, s.FileSize)
}

// Len counts the entries, including the null one at index 0.
func (t *SymbolTable) Len() int {
	if t.entrySize == 0 {
		return 0
	}
	return len(t.entries) / t.entrySize
}

// At decodes an entry. Past the end of the table it is the null symbol.
func (t *SymbolTable) At(i int) Symbol {
	if i < 0 || t.entrySize == 0 || (i+1)*t.entrySize > len(t.entries) {
		return Symbol{}
	}
	var s Symbol
	var info, other byte
	var section uint16
	b := t.entries[i*t.entrySize:]
	switch order := t.file.ByteOrder; {
	case t.entrySize == elf.Sym32Size:
		s.NameOffset, s.Value, s.Size = order.Uint32(b), uint64(order.Uint32(b[4:])), uint64(order.Uint32(b[8:]))
		info, other, section = b[12], b[13], order.Uint16(b[14:])
	case t.file.FileHeader.Data == elf.ELFDATA2LSB:
		// The common case, without calls through an interface.
		le := binary.LittleEndian
		s.NameOffset, s.Value, s.Size = le.Uint32(b), le.Uint64(b[8:]), le.Uint64(b[16:])
		info, other, section = b[4], b[5], le.Uint16(b[6:])
	default:
		s.NameOffset, s.Value, s.Size = order.Uint32(b), order.Uint64(b[8:]), order.Uint64(b[16:])
		info, other, section = b[4], b[5], order.Uint16(b[6:])
	}
	s.Type, s.Bind, s.Visibility = elf.ST_TYPE(info), elf.ST_BIND(info), elf.ST_VISIBILITY(other)
	switch {
	case section < uint16(elf.SHN_LORESERVE):
		s.Section = uint32(section)
	case section == uint16(elf.SHN_XINDEX) && 4*i+4 <= len(t.indexes):
		s.Section = t.file.ByteOrder.Uint32(t.indexes[4*i:])
	}
	if uint64(s.Section) >= uint64(len(t.file.Sections)) {
		s.Section = 0
	}
	if t.file.Type == elf.ET_REL && s.Section != 0 {
		s.Value += t.file.Sections[s.Section].Addr
	}
	return s
}

// Name returns the string at a symbol's NameOffset, without copying it.
func (t *SymbolTable) Name(offset uint32) string {
	if uint64(offset) >= uint64(len(t.names)) {
		return ""
	}
	name := t.names[offset:]
	return unsafe.String(&name[0], max(bytes.IndexByte(name, 0), 0))
}

// sound reports whether the table is whole, and every entry has a name to point at.
func (t *SymbolTable) sound() bool {
	named := false
	for i := range t.Len() {
		offset := t.At(i).NameOffset
		if uint64(offset) >= uint64(len(t.names)) {
			return false
		}
		named = named || t.names[offset] != 0
	}
	return len(t.entries)%t.entrySize == 0 && (named || t.Len() < 2 || t.At(t.Len()-1).Type == elf.STT_SECTION)
}
