// Package pclntab reads the table with which Go's runtime names its own
// functions and lines. Stripping leaves it in place. Unlike debug/gosym, this
// package follows inlined calls. It reads the formats of Go 1.18 and later.
package pclntab

import (
	"bytes"
	"debug/elf"
	"encoding/binary"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symtab"
)

const (
	magic118 = 0xfffffff0
	magic120 = 0xfffffff1
)

// The words of the header, after its first eight bytes.
const (
	headerFunctionCount = 0
	headerText          = 2
	headerTables        = 3
	headerWords         = 8
)

// The words of runtime.moduledata.
const (
	moduleNames       = 1
	moduleText        = 22
	moduleFuncData118 = 38
	moduleFuncData120 = 40
)

// A Table is the function table of one binary. It is safe for concurrent use.
type Table struct {
	file *elffile.File
	// hasStartLines is set from Go 1.20 on.
	hasStartLines bool
	quantum       uint64
	count         int
	// text and funcData are the addresses that the table's offsets count from.
	text, funcData                         uint64
	names, units, files, values, functions []byte
}

// Open returns a binary's table, or nil if it has none that can be read.
func Open(file *elffile.File) *Table {
	for _, name := range [...]string{".gopclntab", ".data.rel.ro.gopclntab"} {
		if s := file.Section(name); s != nil {
			data, _ := file.SectionData(s)
			return parse(file, data, s.Addr)
		}
	}
	// An external linker merges the table into .data.rel.ro.
	s := file.Section(".data.rel.ro")
	if s == nil || file.Section(".go.buildinfo") == nil {
		return nil
	}
	data, _ := file.SectionData(s)
	for at := 0; at < len(data); at += file.WordSize() {
		if t := parse(file, data[at:], s.Addr+uint64(at)); t != nil {
			return t
		}
	}
	return nil
}

func parse(file *elffile.File, data []byte, address uint64) *Table {
	size := file.WordSize()
	if len(data) < 8+headerWords*size || data[4] != 0 || data[5] != 0 || data[6] == 0 || int(data[7]) != size {
		return nil
	}
	magic := file.ByteOrder.Uint32(data)
	if magic != magic118 && magic != magic120 {
		return nil
	}
	header := func(i int) uint64 { return file.Word(data[8+i*size:]) }
	t := &Table{file: file, hasStartLines: magic == magic120, quantum: uint64(data[6]), text: header(headerText)}
	for i, table := range []*[]byte{&t.names, &t.units, &t.files, &t.values, &t.functions} {
		*table = from(data, header(headerTables+i))
	}
	if header(headerFunctionCount) >= uint64(len(t.functions)/8) {
		return nil
	}
	t.count = int(header(headerFunctionCount))
	t.readModule(address, address+header(headerTables))
	if t.text == 0 {
		return nil
	}
	return t
}

// readModule finds the runtime's description of the module, which begins with
// the addresses of the table and of its names.
func (t *Table) readModule(table, names uint64) {
	size := t.file.WordSize()
	// Some linkers leave a position-independent pointer to its relocation alone.
	relocated := map[uint64]uint64{}
	if s := t.file.Section(".rela.dyn"); s != nil {
		for r := range t.file.Relocations(s) {
			relocated[r.Offset] = uint64(r.Addend)
		}
	}
	for _, name := range [...]string{".go.module", ".noptrdata"} {
		s := t.file.Section(name)
		if s == nil || s.Type == elf.SHT_NOBITS {
			continue
		}
		data, _ := t.file.SectionData(s)
		for at := 0; at+(moduleFuncData120+1)*size <= len(data); at += size {
			word := func(i int) uint64 {
				if value := t.file.Word(data[at+i*size:]); value != 0 {
					return value
				}
				return relocated[s.Addr+uint64(at+i*size)]
			}
			if word(0) == table && word(moduleNames) == names {
				t.text, t.funcData = word(moduleText), word(moduleFuncData118)
				if t.hasStartLines {
					t.funcData = word(moduleFuncData120)
				}
				return
			}
		}
	}
}

// Symbols lists the functions.
func (t *Table) Symbols() []symtab.Symbol {
	symbols := make([]symtab.Symbol, 0, t.count)
	for i := range t.count {
		f := t.function(i)
		if name := text(t.names, f.field(fieldName)); name != "" && f.end > f.start {
			symbols = append(symbols, symtab.Symbol{Name: name, Start: f.start, Size: f.codeSize()})
		}
	}
	return symbols
}

func (t *Table) uint32At(b []byte, offset uint64) uint32 {
	b = from(b, offset)
	if len(b) < 4 {
		return absent
	}
	return t.file.ByteOrder.Uint32(b)
}

// absent is what the table holds for no entry, and what reading beyond it gives.
const absent = 0xffffffff

func from(b []byte, offset uint64) []byte { return b[min(offset, uint64(len(b))):] }

// maxText is far longer than a real name, and bounds the cost of a damaged table.
const maxText = 1 << 14

// text returns the string that starts at offset, or "" if none starts there.
func text(table []byte, offset uint32) string {
	b := from(table, uint64(offset))
	if len(b) == 0 || offset > 0 && table[offset-1] != 0 {
		return ""
	}
	return string(b[:max(bytes.IndexByte(b[:min(len(b), maxText)], 0), 0)])
}

// steps yields a value and the offset in the function up to which it holds.
func (t *Table) steps(offset uint32, yield func(value int32, end uint64) bool) {
	b, value, end := from(t.values, uint64(offset)), int32(-1), uint64(0)
	for first := true; offset != 0; first = false {
		change, n := binary.Varint(b)
		if n <= 0 || change == 0 && !first {
			return
		}
		length, m := binary.Uvarint(b[n:])
		b, value, end = b[n+max(m, 0):], value+int32(change), end+length*t.quantum
		if m <= 0 || !yield(value, end) {
			return
		}
	}
}
