package crosscheck

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/binary/symtab"
)

// A rawTable holds a binary's symbols as a credulous tool sees them: labels and
// data among the functions, and no check on any of them.
type rawTable struct {
	symbols []rawSymbol
	// unwound is the code that each entry of .eh_frame covers.
	unwound []span.Range
}

type rawSymbol struct {
	name        string
	start, size uint64
	kind        elf.SymType
	// reach is the highest end of this symbol and those before it.
	reach uint64
}

func (r rawSymbol) covers(address uint64) bool { return address-r.start < r.size }

func (q *checker) rawTable(m *module.Module) *rawTable {
	if q.rawTables[m] == nil {
		t := &rawTable{unwound: symtab.UnwindRanges(m.File)}
		t.read(m.File)
		if debug := m.DebugFile(); debug != nil {
			t.read(debug)
		}
		slices.SortFunc(t.symbols, func(a, b rawSymbol) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.name, b.name)) })
		var reach uint64
		for i, s := range t.symbols {
			reach = max(reach, s.start+s.size)
			t.symbols[i].reach = reach
		}
		q.rawTables[m] = t
	}
	return q.rawTables[m]
}

func (t *rawTable) read(file *elffile.File) {
	for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
		table := file.Symbols(kind)
		for i := range table.Len() {
			s := table.At(i)
			if name := table.Name(s.NameOffset); s.Section != 0 && name != "" && s.Type != elf.STT_SECTION && s.Type != elf.STT_TLS {
				t.symbols = append(t.symbols, rawSymbol{name: name, start: s.Value, size: s.Size, kind: s.Type})
			}
		}
	}
}

// at returns what a tool might take for the symbol at an address: those that
// cover it, the nearest with a size, and the unsized ones from there on.
func (t *rawTable) at(address uint64) (found []rawSymbol) {
	var nearest *rawSymbol
	for i := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].start > address }) - 1; i >= 0; i-- {
		s := &t.symbols[i]
		switch {
		case nearest == nil || s.start == nearest.start || s.covers(address):
			found = append(found, *s)
		case s.reach <= address:
			return found
		}
		if nearest == nil && s.size > 0 {
			nearest = s
		}
	}
	return found
}

// boundary returns the start of a function that begins after a symbol and
// covers an address, by the unwind tables.
func (t *rawTable) boundary(symbol rawSymbol, address uint64) (uint64, bool) {
	i := sort.Search(len(t.unwound), func(i int) bool { return t.unwound[i].Start > address }) - 1
	if i < 0 || t.unwound[i].Start <= symbol.start || address >= t.unwound[i].End {
		return 0, false
	}
	return t.unwound[i].Start, true
}
