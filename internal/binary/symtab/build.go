package symtab

import (
	"debug/elf"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
)

// An Input is one of an ELF file's symbol tables.
type Input struct {
	File *elffile.File
	Kind elf.SectionType
}

// A Symbol is a function from elsewhere than an ELF symbol table.
type Symbol struct {
	Name        string
	Start, Size uint64
	Local       bool
}

// New merges symbol tables and a list of further functions. code is the binary
// that they describe; it is needed for stubs and for symbols without a size,
// and may be nil.
func New(code *elffile.File, inputs []Input, list []Symbol) *Table {
	t := &Table{code: code}
	for _, input := range inputs {
		t.addTable(input)
	}
	if len(list) > 0 {
		t.addList(list)
	}
	t.index()
	return t
}

func (t *Table) addList(list []Symbol) {
	id := uint8(len(t.sources))
	t.sources = append(t.sources, func(i uint32) string {
		if i == 0 {
			return ""
		}
		return list[i-1].Name
	})
	for i, s := range list {
		if s.Size > 0 && s.Start+s.Size > s.Start {
			t.sized = append(t.sized, entry{start: s.Start, size: s.Size, name: uint32(i + 1), source: id, local: s.Local, typed: true})
		}
	}
}

func (t *Table) addTable(input Input) {
	file, symbols := input.File, input.File.Symbols(input.Kind)
	id := uint8(len(t.sources))
	t.sources = append(t.sources, symbols.Name)
	t.sized = slices.Grow(t.sized, symbols.Len())
	holdsFunctions := make([]bool, len(file.Sections)+1)
	for i, s := range file.Sections {
		holdsFunctions[i] = i > 0 && elffile.IsCode(s) && (!isPLT(s) || !readsPLT(file.Machine))
	}
	var fileName, unit uint32
	for i := range symbols.Len() {
		s := symbols.At(i)
		if s.Type == elf.STT_FILE {
			fileName, unit = s.NameOffset, unit+1
		}
		if !holdsFunctions[s.Section] || s.NameOffset == 0 {
			continue
		}
		e := entry{start: s.Value, name: s.NameOffset, source: id, local: s.Bind == elf.STB_LOCAL, hidden: s.Visibility != elf.STV_DEFAULT}
		e.indirect = s.Type == elf.STT_GNU_IFUNC
		e.typed = s.Type == elf.STT_FUNC || e.indirect
		if e.typed && file.Machine == elf.EM_ARM {
			e.start &^= 1 // marks Thumb code
		}
		section := file.Sections[s.Section]
		if e.start < section.Addr || e.start-section.Addr >= section.Size || !e.typed && !mayBeCode(s, symbols.Name(s.NameOffset)) {
			continue
		}
		if e.local {
			e.file, e.unit = fileName, unit
			t.complete = t.complete || input.Kind == elf.SHT_SYMTAB && !e.hidden && e.typed
		}
		e.size = min(s.Size, section.Size-(e.start-section.Addr))
		if e.size > 0 {
			t.sized = append(t.sized, e)
		} else {
			t.unsized = append(t.unsized, e)
		}
	}
}

// mayBeCode tells an untyped symbol that may name a routine from the marks
// that assemblers and linkers leave.
func mayBeCode(s elffile.Symbol, name string) bool {
	if s.Type != elf.STT_NOTYPE && (s.Type != elf.STT_OBJECT || s.Size == 0) || name == "" {
		return false
	}
	for _, mark := range [...]string{"$", ".L", ".annobin", "__start_", "__stop_", "__hot_", "__executable_start"} {
		if strings.HasPrefix(name, mark) {
			return false
		}
	}
	return true
}

// HasLocals reports whether a file's own symbol table names its local
// functions, as it does not after strip --discard-all.
func HasLocals(file *elffile.File) bool {
	symbols := file.Symbols(elf.SHT_SYMTAB)
	for i := range symbols.Len() {
		s := symbols.At(i)
		if s.Type == elf.STT_FUNC && s.Bind == elf.STB_LOCAL && s.Visibility == elf.STV_DEFAULT && s.Section != 0 {
			return true
		}
	}
	return false
}
