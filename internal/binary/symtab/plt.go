package symtab

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/arm64"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/x86"
)

func isPLT(s *elf.Section) bool {
	return s.Name == ".plt" || s.Name == ".iplt" || strings.HasPrefix(s.Name, ".plt.")
}

func readsPLT(machine elf.Machine) bool {
	return machine == elf.EM_X86_64 || machine == elf.EM_386 || machine == elf.EM_AARCH64
}

// A stubFinder names each stub after the slot of the global offset table that
// it jumps through. Reading the instructions serves every linker's layout,
// where the order and the size of the entries serve only some.
type stubFinder struct {
	file *elffile.File
	// slots maps a slot's address to the function that it is bound to.
	slots map[uint64]string
	// lazy holds the same names in the order of the PLT's own relocations.
	lazy  []string
	stubs []Function
}

func (t *Table) findStubs() []Function {
	if !readsPLT(t.code.Machine) || t.code.Type == elf.ET_REL {
		return nil
	}
	finder := stubFinder{file: t.code, slots: map[uint64]string{}}
	for _, s := range t.code.Sections {
		if s.Flags&elf.SHF_ALLOC != 0 {
			finder.readSlots(t, s)
		}
	}
	for _, s := range t.code.Sections {
		if !isPLT(s) {
			continue
		}
		if code, _ := t.code.SectionData(s); t.code.Machine == elf.EM_AARCH64 {
			finder.scanARM64(code, s.Addr)
		} else {
			finder.scanX86(code, s.Addr)
		}
	}
	slices.SortFunc(finder.stubs, func(a, b Function) int { return cmp.Compare(a.Start, b.Start) })
	return finder.stubs
}

func (s *stubFinder) readSlots(t *Table, section *elf.Section) {
	if !elffile.HoldsRelocations(section) {
		return
	}
	symbols, lazy := s.file.SymbolsAt(section.Link), strings.HasSuffix(section.Name, ".plt")
	for r := range s.file.Relocations(section) {
		name := ""
		if r.Symbol != 0 {
			name = symbols.Name(symbols.At(r.Symbol).NameOffset)
		} else if isIndirect(s.file.Machine, r.Type) {
			name = t.indirectAt(uint64(r.Addend))
		}
		if name != "" {
			s.slots[r.Offset] = name
		}
		if lazy {
			s.lazy = append(s.lazy, name)
		}
	}
}

// indirectAt returns the function whose resolver is at an address, or "".
func (t *Table) indirectAt(address uint64) string {
	var found []entry
	for _, entries := range [][]entry{t.sized, t.unsized} {
		for i := firstAfter(entries, address) - 1; i >= 0 && entries[i].start == address; i-- {
			if entries[i].indirect {
				found = append(found, entries[i])
			}
		}
	}
	if len(found) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(t.name(new(slices.MinFunc(found, t.preferred))), "@")
	return name
}

func isIndirect(machine elf.Machine, kind uint32) bool {
	return machine == elf.EM_X86_64 && kind == uint32(elf.R_X86_64_IRELATIVE) ||
		machine == elf.EM_AARCH64 && kind == uint32(elf.R_AARCH64_IRELATIVE)
}

// add records a run of instructions. A stub's lazy half joins its first.
func (s *stubFinder) add(name string, start, end uint64) {
	if name == "" {
		return
	}
	if last := len(s.stubs) - 1; last >= 0 && s.stubs[last].Name == name+"@plt" && s.stubs[last].Start+s.stubs[last].Size == start {
		s.stubs[last].Size += end - start
		return
	}
	s.stubs = append(s.stubs, Function{Name: name + "@plt", Start: start, Size: end - start, Stub: true})
}

// scanX86 cuts a section after each jump and the padding that follows it.
func (s *stubFinder) scanX86(code []byte, base uint64) {
	name, start, end, jumped := "", base, base, false
	for address, in := range x86.Instructions(code, base) {
		// GNU ld pads 32-bit stubs with zeros.
		if jumped && !in.IsPadding() && code[address-base] != 0 {
			s.add(name, start, address)
			name, start, jumped = "", address, false
		}
		name = cmp.Or(name, s.x86Target(address, in))
		end, jumped = address+uint64(in.Len), jumped || in.Branch.AlwaysTaken() && !in.Branch.IsCall()
	}
	s.add(name, start, end)
}

// x86Target returns the function that an instruction's operand stands for, or "".
// The few instructions of a 32-bit stub decode as in 64-bit mode.
func (s *stubFinder) x86Target(address uint64, in *x86.Inst) string {
	const pushImmediate, ebx, relocationSize = 0x68, 3, 8
	narrow := s.file.Machine == elf.EM_386
	switch slot, relative := in.RIPRelative(address); {
	case in.IsPadding():
	case in.Map == x86.MapOneByte && in.Opcode == pushImmediate:
		index := uint64(in.Imm)
		if narrow {
			index /= relocationSize
		}
		if index < uint64(len(s.lazy)) {
			return s.lazy[index]
		}
	case relative && narrow:
		return s.slots[uint64(uint32(in.Disp))]
	case relative:
		return s.slots[slot]
	case narrow && in.Memory && in.Base == ebx:
		if table := cmp.Or(s.file.Section(".got.plt"), s.file.Section(".got")); table != nil {
			return s.slots[table.Addr+uint64(in.Disp)]
		}
	}
	return ""
}

// scanARM64 finds "adrp x16, PAGE; ldr x17, [x16, OFFSET]; …; br x17".
func (s *stubFinder) scanARM64(code []byte, base uint64) {
	name, start, page := "", base, uint64(0)
	for address, in := range arm64.Instructions(code, base) {
		if found, ok := in.StubPage(address); ok {
			page = found
		} else if offset, ok := in.StubOffset(); ok {
			name = s.slots[page+offset]
		} else if in == arm64.JumpX17 {
			s.add(name, start, address+arm64.Size)
			name, start = "", address+arm64.Size
		} else if in == arm64.Nop && address == start {
			start += arm64.Size
		}
	}
}
