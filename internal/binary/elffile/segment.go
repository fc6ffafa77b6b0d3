package elffile

import (
	"debug/elf"
	"slices"
)

// Address turns a file offset into a link-time address, by the segment that
// holds it. Where segments share bytes, the executable one wins.
func (f *File) Address(offset uint64) (address uint64, ok bool) {
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && offset >= p.Off && offset-p.Off < p.Filesz {
			address, ok = offset-p.Off+p.Vaddr, true
			if p.Flags&elf.PF_X != 0 {
				break
			}
		}
	}
	return address, ok
}

// Offset turns a link-time address into a file offset.
func (f *File) Offset(address uint64) (offset uint64, ok bool) {
	offset, left := f.locate(address)
	return offset, left > 0
}

// Code returns up to size bytes at a link-time address: fewer at the end of a
// segment, and none where the file does not hold them.
func (f *File) Code(address, size uint64) []byte {
	offset, left := f.locate(address)
	return f.slice(offset, min(size, left))
}

// locate returns the offset of an address, and how many bytes follow it there.
func (f *File) locate(address uint64) (offset, left uint64) {
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && address >= p.Vaddr && address-p.Vaddr < p.Filesz {
			return p.Off + address - p.Vaddr, p.Filesz - (address - p.Vaddr)
		}
	}
	if f.Type == elf.ET_REL {
		if s := f.CodeSection(address); s != nil && s.Type != elf.SHT_NOBITS {
			return s.Offset + address - s.Addr, s.Size - (address - s.Addr)
		}
	}
	return 0, 0
}

// CodeSegments returns the loadable segments that hold instructions.
func (f *File) CodeSegments() []*elf.Prog {
	return slices.DeleteFunc(slices.Clone(f.Progs), func(p *elf.Prog) bool {
		return p.Type != elf.PT_LOAD || p.Flags&elf.PF_X == 0 || p.Memsz == 0
	})
}
