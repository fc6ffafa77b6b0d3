package elffile

import (
	"bytes"
	"debug/elf"
	"iter"
)

const withAddends = elf.SHT_RELA //nolint:misspell // ELF's name for it

// HoldsRelocations reports whether a section is a table of relocations.
func HoldsRelocations(s *elf.Section) bool { return s.Type == elf.SHT_REL || s.Type == withAddends }

// A Relocation is an entry of such a table.
type Relocation struct {
	Offset uint64
	// Symbol indexes the table that the section links to.
	Symbol int
	Type   uint32
	Addend int64
}

// Relocations yields the entries of a section, if it holds relocations.
func (f *File) Relocations(s *elf.Section) iter.Seq[Relocation] {
	return func(yield func(Relocation) bool) {
		word := f.WordSize()
		size := 2 * word
		if s.Type == withAddends {
			size += word
		} else if s.Type != elf.SHT_REL {
			return
		}
		for b := f.raw(s); len(b) >= size; b = b[size:] {
			info := f.Word(b[word:])
			r := Relocation{Offset: f.Word(b), Symbol: int(elf.R_SYM64(info)), Type: elf.R_TYPE64(info)}
			if word == 4 {
				r.Symbol, r.Type = int(elf.R_SYM32(uint32(info))), elf.R_TYPE32(uint32(info))
			}
			if s.Type == withAddends {
				r.Addend = int64(f.Word(b[2*word:]))
			}
			if !yield(r) {
				return
			}
		}
	}
}

// relocate returns a copy of a debug section with its addresses and offsets
// filled in.
func (f *File) relocate(target *elf.Section, data []byte) []byte {
	data = bytes.Clone(data)
	for _, s := range f.Sections {
		if !HoldsRelocations(s) || f.sectionAt(s.Info) != target {
			continue
		}
		symbols := f.SymbolsAt(s.Link)
		for r := range f.Relocations(s) {
			width := absoluteWidth(f.Machine, r.Type)
			if width == 0 || r.Offset > uint64(len(data)) || width > uint64(len(data))-r.Offset {
				continue
			}
			field, value := data[r.Offset:], symbols.At(r.Symbol).Value+uint64(r.Addend)
			if width == 8 {
				f.ByteOrder.PutUint64(field, value)
				continue
			}
			if s.Type == elf.SHT_REL {
				value += uint64(f.ByteOrder.Uint32(field))
			}
			f.ByteOrder.PutUint32(field, uint32(value))
		}
	}
	return data
}

// absoluteWidth is the size of the field that a relocation sets to a symbol's
// value, or 0 for any other kind.
func absoluteWidth(machine elf.Machine, kind uint32) uint64 {
	var narrow, wide uint32
	switch machine {
	case elf.EM_X86_64:
		narrow, wide = uint32(elf.R_X86_64_32), uint32(elf.R_X86_64_64)
	case elf.EM_386:
		narrow = uint32(elf.R_386_32)
	case elf.EM_AARCH64:
		narrow, wide = uint32(elf.R_AARCH64_ABS32), uint32(elf.R_AARCH64_ABS64)
	case elf.EM_ARM:
		narrow = uint32(elf.R_ARM_ABS32)
	case elf.EM_PPC64:
		narrow, wide = uint32(elf.R_PPC64_ADDR32), uint32(elf.R_PPC64_ADDR64)
	case elf.EM_S390:
		narrow, wide = uint32(elf.R_390_32), uint32(elf.R_390_64)
	}
	switch kind {
	case 0:
	case narrow:
		return 4
	case wide:
		return 8
	}
	return 0
}
