package module

import (
	"bytes"
	"debug/elf"
	"io"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ulikunitz/xz"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/dwarf"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/pclntab"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A Module is one body of code with all that is known about it. Its addresses
// are link-time addresses. It is safe for concurrent use.
type Module struct {
	// Path is the file that was read.
	Path string
	// File is the binary, or its debug file if nothing else was found. It is nil
	// for code that only a list describes, such as kallsyms or a JIT's map.
	File *elffile.File

	finder *Finder
	// home is where the binary was when it ran. Its debug file may be there.
	home string
	// debugOnly is set if File is a debug file.
	debugOnly bool
	jit       jitMap

	debug   func() *elffile.File
	table   func() *symtab.Table
	golang  func() *pclntab.Table
	dwarf   func() *dwarf.Data
	inUse   atomic.Pointer[dwarf.Data]
	symbols sync.Map // span.Range → *profile.Symbol

	nameless nameless
	faults   warn.Set
}

func (f *Finder) module(file *elffile.File, home string) *Module {
	return f.modules.Get(moduleKey{file, home}, func() *Module { return f.Adopt(file, home) })
}

// Adopt returns a module for a file that the caller has opened and will close.
// Its debug files are looked for as if it were at the path home.
func (f *Finder) Adopt(file *elffile.File, home string) *Module {
	m := &Module{Path: file.Path, File: file, finder: f, home: home, debugOnly: file.DebugOnly()}
	m.debug = sync.OnceValue(m.findDebugFile)
	m.table = sync.OnceValue(m.readTable)
	m.golang = sync.OnceValue(func() *pclntab.Table { return pclntab.Open(file) })
	m.dwarf = sync.OnceValue(m.openDWARF)
	return m
}

// listModule is a module that has names and nothing else.
func listModule(path string, symbols []symtab.Symbol) *Module {
	table := symtab.New(nil, nil, symbols)
	return &Module{
		Path:   path,
		table:  func() *symtab.Table { return table },
		debug:  func() *elffile.File { return nil },
		golang: func() *pclntab.Table { return nil },
		dwarf:  func() *dwarf.Data { return nil },
	}
}

// DebugFile returns the separate debug file, or nil if none was found that fits.
func (m *Module) DebugFile() *elffile.File { return m.debug() }

// Table returns the functions, from the best symbols that there are.
func (m *Module) Table() *symtab.Table { return m.table() }

// DWARF returns the debug information, or nil.
func (m *Module) DWARF() *dwarf.Data { return m.dwarf() }

// HasLines reports whether Frames can know any source line.
func (m *Module) HasLines() bool { return m.dwarf() != nil || m.golang() != nil }

// IsGo reports whether the code at an address was written in Go.
func (m *Module) IsGo(address uint64) bool {
	return m.golang() != nil && m.golang().Frames(address) != nil
}

// Code returns up to size bytes of the binary at an address, or nil.
func (m *Module) Code(address, size uint64) []byte {
	if m.File == nil || m.debugOnly {
		return nil
	}
	return m.File.Code(address, size)
}

func (m *Module) readTable() *symtab.Table {
	own := symtab.Input{File: m.File, Kind: elf.SHT_SYMTAB}
	if symtab.HasLocals(m.File) || m.File.Has(".symtab") && (m.File.Type == elf.ET_REL || m.File.Has(".gopclntab")) {
		return symtab.New(m.File, []symtab.Input{own}, nil)
	}
	if debug := m.debug(); debug != nil && debug.Has(".symtab") {
		return symtab.New(m.File, []symtab.Input{{File: debug, Kind: elf.SHT_SYMTAB}}, nil)
	}
	inputs := []symtab.Input{own}
	if !m.File.Has(".symtab") {
		inputs[0].Kind = elf.SHT_DYNSYM
	}
	if mini := m.miniDebugInfo(); mini != nil {
		inputs = append(inputs, symtab.Input{File: mini, Kind: elf.SHT_SYMTAB})
	}
	var list []symtab.Symbol
	if golang := m.golang(); golang != nil {
		list = golang.Symbols()
	}
	return symtab.New(m.File, inputs, list)
}

// miniDebugInfo returns the symbols that .gnu_debugdata holds, or nil.
func (m *Module) miniDebugInfo() *elffile.File {
	packed := m.section(m.File, ".gnu_debugdata")
	if packed == nil {
		return nil
	}
	mini, err := unpackELF(packed)
	if err == nil {
		err = checkLayout(m.File, mini)
	}
	if err != nil {
		m.faults.Add(warn.UnfitMiniDebugInfo.New(warn.Subject(m.Path), err))
		return nil
	}
	return mini
}

func unpackELF(packed []byte) (*elffile.File, error) {
	const maxExpansion = 200
	reader, err := xz.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	image, err := io.ReadAll(io.LimitReader(reader, 16<<20+maxExpansion*int64(len(packed))))
	if err != nil {
		return nil, err
	}
	return elffile.FromBytes("its contents", image)
}

// Symbol returns the function that holds an address, or nil. Every address of a
// function gives the same pointer. inferred says how the function's extent was
// found, if no file states it.
func (m *Module) Symbol(address uint64) (symbol *profile.Symbol, inferred string) {
	table := m.table()
	if start, size, ok := table.Extent(address); ok {
		if known, ok := m.symbols.Load(span.Range{Start: start, End: start + size}); ok {
			return known.(*profile.Symbol), ""
		}
	}
	function, ok := m.lookup(address)
	if !ok {
		return nil, ""
	}
	stored, _ := m.symbols.LoadOrStore(span.Range{Start: function.Start, End: function.Start + function.Size}, m.name(function))
	return stored.(*profile.Symbol), function.Inferred
}

func (m *Module) lookup(address uint64) (symtab.Function, bool) {
	if m.jit != nil {
		return lookupJIT(m.jit, address)
	}
	if function, ok := m.table().Lookup(address); ok || m.table().Complete() || m.dwarf() == nil {
		return function, ok
	}
	for _, f := range m.dwarf().FunctionsAt(address) {
		for _, r := range f.Ranges {
			if f.Name != "" && r.Start <= address && address < r.End {
				file := f.Unit[strings.LastIndexByte(f.Unit, '/')+1:]
				return symtab.Function{Name: f.Name, File: file, Start: r.Start, Size: r.Size()}, true
			}
		}
	}
	return symtab.Function{}, false
}

// name copies a function out of the mapped file.
func (m *Module) name(f symtab.Function) *profile.Symbol {
	s := profile.Symbol{Name: strings.Clone(f.Name), Start: f.Start, Size: f.Size}
	for _, alias := range f.Aliases {
		s.Aliases = append(s.Aliases, strings.Clone(alias))
	}
	s.Unit, s.Namesake = m.Unit(f)
	s.Unit = strings.Clone(s.Unit)
	return &s
}

// Unit returns a function's profile.Symbol.Unit and Namesake.
func (m *Module) Unit(f symtab.Function) (unit string, namesake bool) {
	unit, namesake = m.table().Namesake(f.Start)
	if !namesake {
		return f.File, false
	}
	// Link-time optimization leaves no source file's name in the symbol table.
	if file, _, _ := strings.Cut(unit, "#"); (f.Local || strings.Contains(f.Name, ".")) && isSynthetic(file, f) && m.dwarf() != nil {
		for _, described := range m.dwarf().FunctionsAt(f.Start) {
			if described.Unit != "" {
				return path.Base(described.Unit), true
			}
		}
	}
	return unit, true
}

func isSynthetic(file string, f symtab.Function) bool {
	return file == "ld-temp.o" || file == "<artificial>" || strings.Contains(file, ".ltrans") || symname.IsPromoted(f.Name)
}

// Frames returns the source positions of an address, innermost first, as the
// debug information has them, or nil if it has none. symbol is the function
// that holds the address. It may be nil.
func (m *Module) Frames(address uint64, symbol *profile.Symbol) []profile.Frame {
	name := ""
	if symbol != nil {
		name = symbol.Name
	}
	var frames []profile.Frame
	if data := m.dwarf(); data != nil {
		frames = data.Frames(address, name)
	}
	if frames == nil && m.golang() != nil {
		for _, f := range m.golang().Frames(address) {
			frames = append(frames, profile.Frame{Function: f.Function, File: f.File, Line: f.Line, StartLine: f.StartLine})
		}
	}
	if last := len(frames) - 1; last >= 0 && frames[last].Function == "" {
		frames[last].Function = name
	}
	return frames
}

// Diagnostics lists the damage and the unfit files that lookups have met so far.
func (m *Module) Diagnostics() diagnostic.List {
	list := m.faults.Sorted()
	if data := m.inUse.Load(); data != nil {
		list = append(list, warn.About(m.Path, data.Diagnostics()...)...)
	}
	return list
}
