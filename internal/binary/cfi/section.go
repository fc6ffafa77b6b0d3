// Package cfi reads call frame information: the tables of .eh_frame and
// .debug_frame, which give each function's bounds and, for each of its
// instructions, where its caller's registers are.
//
// Start with [EHFrame] or [DebugFrame]. A damaged entry is no error: it is absent.
package cfi

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/span"
)

// A Section is one table. It may be empty, and is not safe for concurrent use.
type Section struct {
	data              []byte
	address, wordSize uint64
	order             binary.ByteOrder
	debug             bool
	commons           map[uint64]*common

	// search is the linker's sorted index, whose offsets count from header.
	// Without one, sorted is made on first use.
	search []byte
	header uint64
	sorted []Entry
}

// An Entry describes one function, or one part of a function that was split.
type Entry struct {
	span.Range
	common *common
	// at and end delimit its instructions.
	at, end uint64
}

func newSection(file *elffile.File) *Section {
	return &Section{wordSize: uint64(file.WordSize()), order: file.ByteOrder, commons: map[uint64]*common{}}
}

// EHFrame returns the table that exceptions use, which stripping leaves in place.
func EHFrame(file *elffile.File) *Section {
	s := newSection(file)
	if file.Type == elf.ET_REL || file.DebugOnly() {
		return s
	}
	if section := file.Section(".eh_frame"); section != nil {
		s.address = section.Addr
		s.data, _ = file.SectionData(section)
	}
	for _, p := range file.Progs {
		if p.Type == elf.PT_GNU_EH_FRAME {
			s.readHeader(file, p)
		}
	}
	return s
}

// readHeader reads .eh_frame_hdr, which also leads to the table of a file that has no sections.
func (s *Section) readHeader(file *elffile.File, p *elf.Prog) {
	header := newSection(file)
	header.data, header.address = file.Code(p.Vaddr, p.Filesz), p.Vaddr
	c := header.cursor(0)
	encodings := c.bytes(4)
	if c.failed || encodings[0] != 1 {
		return
	}
	if start := c.pointer(encodings[1]); s.data == nil && !c.failed {
		s.data, s.address = file.Code(start, math.MaxInt32), start
	}
	if count := c.number(encodings[2]); encodings[3] == headerRelative && count <= math.MaxInt32 {
		s.search, s.header = c.bytes(8*count), p.Vaddr
	}
}

// DebugFrame returns the table that only debuggers use.
func DebugFrame(file *elffile.File) *Section {
	s := newSection(file)
	s.debug = true
	s.data, _ = file.Data(".debug_frame")
	return s
}

func (s *Section) cursor(at uint64) cursor {
	end := uint64(len(s.data))
	return cursor{Section: s, at: min(at, end), end: end}
}

// Entries yields every entry, in the order of the section.
func (s *Section) Entries(yield func(Entry) bool) {
	for at := uint64(0); at < uint64(len(s.data)); {
		entry, next, ok := s.entryAt(at)
		if ok && !yield(entry) {
			return
		}
		at = next
	}
}

// Ranges returns the code of each of Entries.
func (s *Section) Ranges() []span.Range {
	ranges := make([]span.Range, 0, len(s.search)/8)
	for entry := range s.Entries {
		ranges = append(ranges, entry.Range)
	}
	return ranges
}

// Find returns the entry that covers a link-time address.
func (s *Section) Find(address uint64) (entry Entry, ok bool) {
	if len(s.search) > 0 {
		field := func(at int) uint64 { return s.header + uint64(int32(s.order.Uint32(s.search[at:]))) }
		if i := sort.Search(len(s.search)/8, func(i int) bool { return field(8*i) > address }); i > 0 {
			entry, _, ok = s.entryAt(field(8*i-4) - s.address)
		}
		return entry, ok && entry.Start <= address && address < entry.End
	}
	if s.sorted == nil {
		s.sorted = slices.AppendSeq([]Entry{}, s.Entries)
		slices.SortFunc(s.sorted, func(a, b Entry) int { return cmp.Compare(a.Start, b.Start) })
	}
	if i := sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].Start > address }); i > 0 {
		entry = s.sorted[i-1]
	}
	return entry, address < entry.End
}

// open returns the body of the record at an offset, and the offset of its
// common entry. That is its own if it is one.
func (s *Section) open(at uint64) (body cursor, parent uint64) {
	c, size := s.cursor(at), uint64(4)
	length := c.fixed(4)
	if length == math.MaxUint32 {
		length = c.fixed(8)
		if s.debug {
			size = 8
		}
	}
	if length > c.end-c.at {
		c.failed = true
		return c, at
	}
	field := c.at
	c.end = c.at + length
	switch id := c.fixed(size); {
	case !s.debug && id != 0:
		return c, field - id
	case s.debug && id != math.MaxUint64>>(64-8*size):
		return c, id
	}
	return c, at
}

// entryAt also returns the offset of the next record.
func (s *Section) entryAt(at uint64) (entry Entry, next uint64, ok bool) {
	c, parent := s.open(at)
	if c.failed || parent == at {
		return entry, c.end, false
	}
	entry.common = s.commonAt(parent)
	if entry.common == nil {
		return entry, c.end, false
	}
	entry.Start = c.pointer(entry.common.encoding)
	entry.End = entry.Start + c.number(entry.common.encoding)
	if entry.common.augmented {
		c.bytes(c.unsigned())
	}
	entry.at, entry.end = c.at, c.end
	// A linker leaves the entries of discarded functions in .debug_frame, at address 0.
	return entry, c.end, !c.failed && entry.End > entry.Start && (entry.Start != 0 || !s.debug)
}
