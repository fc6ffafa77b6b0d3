package samecode

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/symtab"
)

// An image is a binary, indexed by what its addresses stand for.
type image struct {
	Binary
	// functions are by identity, each list in the order of the names.
	functions map[string][]symtab.Function
	// objects are in order of address.
	objects []object
	named   map[string][]object
	// pointers are what the loader writes, by address.
	pointers map[uint64]pointer
	// bounds are the sorted addresses at which some piece of data starts. They are found on first use.
	bounds []uint64
}

// An object is data with a symbol.
type object struct {
	name        string
	start, size uint64
}

// A pointer is to a symbol, or with no symbol, to the address in its addend.
type pointer struct {
	symbol string
	addend uint64
}

func newImage(binary Binary) *image {
	m := &image{Binary: binary, functions: map[string][]symtab.Function{}, named: map[string][]object{}, pointers: map[uint64]pointer{}}
	for _, f := range binary.Table.Functions() {
		if !f.Stub && f.Size > 0 {
			name := strings.Clone(symname.Identity(slices.Min(append(f.Aliases[:len(f.Aliases):len(f.Aliases)], f.Name))))
			m.functions[name] = append(m.functions[name], f)
		}
	}
	for _, bodies := range m.functions {
		slices.SortStableFunc(bodies, func(a, b symtab.Function) int { return cmp.Compare(a.Name, b.Name) })
	}
	m.readObjects()
	m.readPointers()
	return m
}

func (m *image) readObjects() {
	symbols := m.File.Symbols(elf.SHT_SYMTAB)
	if symbols.Len() == 0 && m.Debug != nil {
		symbols = m.Debug.Symbols(elf.SHT_SYMTAB)
	}
	for i := range symbols.Len() {
		symbol := symbols.At(i)
		name := symbols.Name(symbol.NameOffset)
		// arm64 marks the starts of code and data with $x and $d.
		if (symbol.Type == elf.STT_OBJECT || symbol.Type == elf.STT_NOTYPE) && symbol.Section != 0 && !strings.HasPrefix(name, "$") {
			o := object{symname.Identity(name), symbol.Value, symbol.Size}
			m.objects, m.named[o.name] = append(m.objects, o), append(m.named[o.name], o)
		}
	}
	slices.SortFunc(m.objects, func(a, b object) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.size, b.size)) })
}

func (m *image) readPointers() {
	for _, section := range m.File.Sections {
		if !elffile.HoldsRelocations(section) || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		symbols := m.File.SymbolsAt(section.Link)
		for r := range m.File.Relocations(section) {
			m.pointers[r.Offset] = pointer{symbols.Name(symbols.At(r.Symbol).NameOffset), uint64(r.Addend)}
		}
	}
}

func (m *image) decode(f symtab.Function) body {
	return body{f.Start, f.Start + f.Size, decoders[m.File.Machine](m.File.Code(f.Start, f.Size), f.Start)}
}

func (m *image) entries(functions []symtab.Function) (offsets []uint64) {
	for _, f := range functions {
		if offset, ok := m.File.Offset(f.Start); ok {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

// section returns the loaded section that holds an address, or else the one that ends there, or nil.
func (m *image) section(address uint64) (found *elf.Section) {
	for _, s := range m.File.Sections {
		loaded := s.Flags&elf.SHF_ALLOC != 0 && s.Flags&elf.SHF_TLS == 0
		switch {
		case loaded && address-s.Addr < s.Size:
			return s
		case loaded && address-s.Addr == s.Size:
			found = s
		}
	}
	return found
}

// isData reports whether a number is likely to be the address of data, and not a count that falls there by chance.
func (m *image) isData(address uint64) bool {
	s := m.section(address)
	return s != nil && s.Type == elf.SHT_PROGBITS && !elffile.IsCode(s) && !m.File.Has(".gopclntab")
}

// around returns the last few objects that start at or before an address, and then those just after it.
func (m *image) around(address uint64) (before, after []object) {
	const few = 6 // several symbols may mark one place
	i := sort.Search(len(m.objects), func(i int) bool { return m.objects[i].start > address })
	return m.objects[max(i-few, 0):i], m.objects[i:min(i+few, len(m.objects))]
}

// unnamed returns the data at an address that no symbol covers, up to the next place that anything refers to.
func (m *image) unnamed(address uint64, section *elf.Section) []byte {
	if m.bounds == nil {
		m.findBounds()
	}
	end := section.Addr + section.Size
	if i, _ := slices.BinarySearch(m.bounds, address+1); i < len(m.bounds) {
		end = min(end, m.bounds[i])
	}
	return m.File.Code(address, end-address)
}

func (m *image) findBounds() {
	m.bounds = []uint64{0}
	for _, o := range m.objects {
		m.bounds = append(m.bounds, o.start)
	}
	for _, p := range m.pointers {
		m.bounds = append(m.bounds, p.addend)
	}
	for _, bodies := range m.functions {
		for _, f := range bodies {
			for _, in := range m.decode(f).instructions {
				for _, o := range in.operands {
					if o.value != 0 && in.shape.Branch == 0 && (o.kind == reference || m.File.Type == elf.ET_EXEC) {
						m.bounds = append(m.bounds, o.value)
					}
				}
			}
		}
	}
	slices.Sort(m.bounds)
	m.bounds = slices.Compact(m.bounds)
}
