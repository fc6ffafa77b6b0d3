package size

import (
	"bytes"
	"debug/elf"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/internal/binary/x86"
)

var errStripped = errors.New("stripped")

// A unit is what is kept of one ELF file.
type unit struct {
	kind        elf.Type
	machine     elf.Machine
	functions   []*function
	sections    sectionSizes
	diagnostics diagnostic.List
}

// A function is the symbols of one identity: a body, its cold parts and its clones.
type function struct {
	name    string
	aliases []string
	// source is the file of a static function, and namesake is set if the name
	// alone does not identify it.
	source   string
	namesake bool
	value    float64
	pieces   []piece
}

// A piece is one symbol's code.
type piece struct {
	start, size uint64
	cold        bool
}

func measureUnit(m *module.Module, metric Metric) (*unit, error) {
	symbols := m.Table().Functions()
	if isStripped(m, symbols) {
		return nil, errStripped
	}
	u := &unit{kind: m.File.Type, machine: m.File.Machine, functions: fold(m, symbols), sections: sizeSections(m.File)}
	if err := count(m, u.functions, metric); err != nil {
		return nil, err
	}
	u.diagnostics = m.Diagnostics()
	return u, nil
}

// fold groups the symbols that have sizes. Bytes that several of them claim count once.
func fold(m *module.Module, symbols []symtab.Function) []*function {
	byKey := make(map[string]*function, len(symbols))
	all := make([]function, 0, len(symbols))
	functions := make([]*function, 0, len(symbols))
	var counted uint64
	var kept arena
	for _, s := range symbols {
		start, end := max(s.Start, counted), s.Start+s.Size
		if !s.Sized || start >= end {
			continue
		}
		counted = end
		name, cold := symname.Identity(s.Name), symname.IsCold(s.Name)
		// By its name alone, Go's function main.cold is a part of main.
		if name != s.Name && !strings.Contains(name, ".") && m.IsGo(s.Start) {
			name, cold = strings.TrimSuffix(s.Name, ".abi0"), false
		}
		source, namesake := m.Unit(s)
		k := name
		if namesake {
			k = keyOf(name, source)
		}
		f := byKey[k]
		if f == nil {
			all = append(all, function{name: kept.clone(name), source: kept.clone(source), namesake: namesake})
			f = &all[len(all)-1]
			byKey[k], functions = f, append(functions, f)
		} else if source == "" {
			f.source = "" // only its parts are local
		}
		f.pieces = append(f.pieces, piece{start, end - start, cold})
		for _, alias := range s.Aliases {
			alias = symname.Identity(alias)
			if alias != f.name {
				f.aliases = append(f.aliases, kept.clone(alias))
			}
		}
	}
	return functions
}

// An arena copies strings out of a mapped file, with few allocations.
type arena struct{ block strings.Builder }

func (a *arena) clone(s string) string {
	if a.block.Cap()-a.block.Len() < len(s) {
		size := max(len(s), min(2*a.block.Cap(), 1<<20), 256)
		a.block.Reset()
		a.block.Grow(size)
	}
	a.block.WriteString(s)
	return a.block.String()[a.block.Len()-len(s):]
}

// isStripped reports whether functions have lost their symbols, all or only the
// local ones. What is left would read as a saving.
func isStripped(m *module.Module, symbols []symtab.Function) bool {
	debug := m.File
	if !debug.Has(".symtab") {
		debug = m.DebugFile()
	}
	if debug == nil || !debug.Has(".symtab") {
		return hasCode(m.File)
	}
	if m.Table().Complete() {
		return false
	}
	// Perhaps there never were local functions. Then no code lacks a symbol.
	symbols = symtab.ByAddress(slices.Clone(symbols), func(s *symtab.Function) uint64 { return s.Start })
	for _, section := range m.File.Sections {
		if elffile.IsCode(section) && (section.Name == ".text" || strings.HasPrefix(section.Name, ".text.")) &&
			hasNamelessCode(m, section, symbols) {
			return true
		}
	}
	return false
}

func hasNamelessCode(m *module.Module, section *elf.Section, symbols []symtab.Function) bool {
	covered, end, open := section.Addr, section.Addr+section.Size, false
	first := sort.Search(len(symbols), func(i int) bool { return symbols[i].Start >= section.Addr })
	for _, s := range symbols[first:] {
		if s.Start >= end {
			break
		}
		if !open && s.Start > covered && !isPadding(m, covered, s.Start) {
			return true
		}
		// What follows a symbol without a size may be its own.
		covered, open = max(covered, s.Start+s.Size), !s.Sized
	}
	return !open && covered < end && !isPadding(m, covered, end)
}

func isPadding(m *module.Module, start, end uint64) bool {
	const widestAlignment = 64
	if m.File.Machine != elf.EM_X86_64 {
		return end-start < widestAlignment
	}
	code := bytes.Trim(m.Code(start, end-start), "\x00")
	for _, in := range x86.Instructions(code, start) {
		if in.Branch == x86.Jump && in.Imm > 0 && uint64(in.Imm)+uint64(in.Len) == end-start {
			break // an assembler jumps over long padding
		}
		if !in.IsPadding() {
			return false
		}
	}
	return true
}
