// Package dwarf turns addresses into source frames, from DWARF 2 to 5.
//
// It does no I/O: a [Source] hands it the sections. Units, line tables and
// functions are each parsed on first use. Damage costs the answers that depend
// on it and adds a warning; it is never an error. Start with [New] and
// [Data.Frames].
package dwarf

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/warn"
)

// A Range is a run of link-time addresses.
type Range = span.Range

// Sections returns a file's section by name, decompressed, or nil if there is
// none. Different names may be asked for at the same time.
type Sections func(name string) []byte

// A Source is the debug information of one binary. Only Sections is required.
type Source struct {
	Sections  Sections
	BigEndian bool
	// Code holds the addresses of the executable sections. What starts outside
	// them describes code that the linker discarded. If it is empty, only the
	// addresses 0 and 1 are taken to mean that.
	Code []Range
	// Package opens the binary's .dwp file, or returns nil.
	Package func() Sections
	// Split yields the files that may be the .dwo that a unit names. The first
	// one that holds the unit's ID is used.
	Split func(compDir, name string) iter.Seq[Sections]
	// Alt opens the file that dwz made, or returns nil. The build ID is nil if
	// the link holds none.
	Alt func(name string, buildID []byte) Sections
}

// Data answers questions about one binary. It is safe for concurrent use, and
// no answer refers to the memory of a section.
type Data struct {
	source Source
	code   span.Index[struct{}]
	main   *file
	alt    func() *file
	pack   func() *pack
	// unfiltered is a second reader, for Discarded.
	unfiltered func() *Data
	// listed and declared index the units by .debug_aranges, and by what they
	// themselves say.
	listed, declared func() span.Index[int]

	allowance atomic.Int64
	faults    warn.Set

	mu      sync.Mutex
	strings map[string]string
	// unopened holds the names of the .dwo files that were not found.
	unopened map[string]bool
}

// New returns a reader, without reading anything yet.
func New(source Source) *Data {
	d := &Data{source: source, strings: map[string]string{}, unopened: map[string]bool{}}
	for _, r := range source.Code {
		d.code.Add(r, struct{}{})
	}
	d.code.Sort()
	d.main = d.newFile(d.load(source.Sections, ""))
	d.alt = sync.OnceValue(d.openAlt)
	d.pack = sync.OnceValue(d.openPack)
	d.unfiltered = sync.OnceValue(d.newUnfiltered)
	d.listed = sync.OnceValue(d.readAranges)
	d.declared = sync.OnceValue(d.readUnitRanges)
	return d
}

// maxFaults keeps a thoroughly damaged file from burying other messages.
const maxFaults = 20

// Diagnostics lists the damage and the missing files that lookups have met so far.
func (d *Data) Diagnostics() diagnostic.List {
	list := d.faults.Sorted()
	if extra := len(list) - maxFaults; extra > 0 {
		list = append(list[:maxFaults], warn.MoreDamagedDWARF.New(extra))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if names := slices.Sorted(maps.Keys(d.unopened)); len(names) > 0 {
		which := names[0]
		if len(names) > 1 {
			which += fmt.Sprintf(" and %d more", len(names)-1)
		}
		list = append(list, warn.MissingSplitDWARF.New(which))
	}
	return list
}

// intern copies text out of a section, once however often it is referred to.
func (d *Data) intern(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s, known := d.strings[string(text)]
	if !known {
		s = string(text)
		d.strings[s] = s
	}
	return s
}

// rereads is how often the bytes of a file may be parsed, on average. Tables
// are reached by offset, so a small file could otherwise refer to one large
// table a million times.
const rereads = 16

// spend accounts for parsed bytes, and reports whether parsing may go on.
func (d *Data) spend(bytes int) bool {
	if d.allowance.Add(-int64(bytes)) >= 0 {
		return true
	}
	d.faults.Add(warn.RepetitiveDWARF.New())
	return false
}

// live reports whether an address is one that a linker gave to code, and not
// what it writes for discarded code: 0, 1, or a tombstone.
func (d *Data) live(address uint64) bool {
	if len(d.code) == 0 {
		return address > 1
	}
	return d.code.Overlaps(address, address+1)
}
