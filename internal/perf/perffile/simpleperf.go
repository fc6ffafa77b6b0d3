package perffile

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// A SymbolTable holds the symbols of one file, as simpleperf read them on the
// device. It may have only those that were sampled.
type SymbolTable struct {
	path    string
	kind    uint64
	symbols []Symbol
	// firstAddress is where the code starts, and firstOffset where that is in
	// the file (or in a module's memory). Old recordings lack the offset.
	firstAddress, firstOffset uint64
	hasOffset                 bool
}

// A Symbol is a function and its link-time addresses.
type Symbol struct {
	Name        string
	Start, Size uint64
}

// simpleperf's kinds of file.
const (
	kindModule = 1
	kindELF    = 2
	kindDex    = 3
)

// Find returns the symbol at an address within a mapping of the file, or nil.
func (t *SymbolTable) Find(address, mappingStart, mappingOffset uint64) *Symbol {
	switch within := address - mappingStart; {
	case t.kind == kindDex:
		address = within + mappingOffset
	case t.kind == kindELF && t.hasOffset:
		address = within + mappingOffset - t.firstOffset + t.firstAddress
	case t.kind == kindELF, t.kind == kindModule:
		address = within - t.firstOffset + t.firstAddress
	}
	i := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].Start > address }) - 1
	if i < 0 || address-t.symbols[i].Start >= t.symbols[i].Size {
		return nil
	}
	return &t.symbols[i]
}

func (f *File) addSymbolTables(c *perfevent.Cursor, feature int) {
	for len(c.Rest) > 0 {
		entry, table := f.cursor(c.Bytes(uint64(c.Uint32()))), new(SymbolTable)
		if feature == featureSimpleperfFiles {
			table.decodeStruct(entry)
		} else {
			entry.Short = !table.decodeMessage(entry.Rest)
		}
		c.Short = c.Short || entry.Short
		if c.Short {
			return
		}
		slices.SortStableFunc(table.symbols, func(a, b Symbol) int { return cmp.Compare(a.Start, b.Start) })
		f.Symbols[table.path] = table
	}
}

func (t *SymbolTable) decodeStruct(c *perfevent.Cursor) {
	t.path, t.kind, t.firstAddress = readCString(c), uint64(c.Uint32()), c.Uint64()
	for count := c.Uint32(); count > 0 && !c.Short; count-- {
		t.symbols = append(t.symbols, Symbol{Start: c.Uint64(), Size: uint64(c.Uint32()), Name: readCString(c)})
	}
	if t.kind != kindDex && len(c.Rest) >= 8 {
		t.firstOffset, t.hasOffset = c.Uint64(), true
	}
}

// decodeMessage decodes simpleperf's FileFeature protocol buffer.
func (t *SymbolTable) decodeMessage(message []byte) bool {
	ok := true
	return eachField(message, func(field, number uint64, content []byte) {
		switch field {
		case 1:
			t.path = string(content)
		case 2:
			t.kind = number
		case 3:
			t.firstAddress = number
		case 4:
			var s Symbol
			ok = ok && eachField(content, func(field, number uint64, content []byte) {
				switch field {
				case 1:
					s.Start = number
				case 2:
					s.Size = number
				case 3:
					s.Name = string(content)
				}
			})
			t.symbols = append(t.symbols, s)
		case 6, 7: // the details of an ELF file or of a module
			t.hasOffset = true
			ok = ok && eachField(content, func(field, number uint64, _ []byte) {
				if field == 1 {
					t.firstOffset = number
				}
			})
		}
	}) && ok
}

// eachField walks a protocol buffer of integers and strings, and reports
// whether it was well-formed.
func eachField(message []byte, visit func(field, number uint64, content []byte)) bool {
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return false
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		number, numberSize := protowire.ConsumeVarint(message[tagSize:])
		switch kind {
		case protowire.VarintType:
			visit(uint64(field), number, nil)
		case protowire.BytesType:
			visit(uint64(field), 0, message[tagSize+numberSize:size])
		default:
			return false
		}
		message = message[size:]
	}
	return true
}

// addSimpleperfInfo takes the events' names from a list of keys and values.
func (f *File) addSimpleperfInfo(content []byte) {
	_, value, _ := strings.Cut(string(content), "event_type_info\x00")
	value, _, _ = strings.Cut(value, "\x00")
	for line := range strings.SplitSeq(value, "\n") {
		if fields := strings.Split(line, ","); len(fields) == 3 {
			kind, kindErr := strconv.ParseUint(fields[1], 10, 32)
			config, configErr := strconv.ParseUint(fields[2], 10, 64)
			if kindErr == nil && configErr == nil {
				f.names[eventKind{uint32(kind), config}] = fields[0]
			}
		}
	}
}
