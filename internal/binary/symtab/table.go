// Package symtab says which function holds an address, from symbols alone.
//
// A symbol with a size names its own bytes and no others. One without a size
// names only what other evidence shows to be part of it. Start with [New].
package symtab

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/proflens/proflens/internal/binary/elffile"
)

// A Function is a range of code with its names. Its strings are views of the
// file that they came from.
type Function struct {
	Name    string
	Aliases []string
	// Last is the one of its names that the table lists last.
	Last string
	// File is the source file that the table gives for a local function.
	File        string
	Start, Size uint64
	Local       bool
	// Sized is set if a symbol states the size, as none does for a label or a stub.
	Sized bool
	// Stub is set for an entry of a procedure linkage table.
	Stub bool
	// Inferred says how the end was found, if nothing in the file states it.
	Inferred string
}

// A Table holds the functions of one binary. It is safe for concurrent use.
type Table struct {
	// code is the file with the instructions, which may have no symbols itself.
	code    *elffile.File
	sources []source
	// sized is sorted by address, with the larger of two nested symbols first.
	sized []entry
	// wider holds, for each sized entry, the nearest before it that ends later, or -1.
	wider   []int32
	unsized []entry
	// complete is set when local functions have symbols too.
	complete bool

	stubs, labels func() []Function
	namesakes     func() map[uint64]string
}

// A source turns an entry's name or file into text.
type source func(offset uint32) string

// An entry is a symbol. It holds no pointer, so that the collector skips the table.
type entry struct {
	start, size uint64
	name        uint32
	// file is the name of the STT_FILE symbol before it, and unit that symbol's ordinal.
	file, unit           uint32
	source               uint8
	local, hidden, typed bool
	// indirect is set where the code only picks the function's implementation.
	indirect bool
}

func (e *entry) end() uint64 { return e.start + e.size }

func (t *Table) name(e *entry) string { return t.sources[e.source](e.name) }

// index prepares the entries for lookups.
func (t *Table) index() {
	t.sized, t.unsized = sortEntries(t.sized), sortEntries(t.unsized)
	t.wider = make([]int32, len(t.sized))
	for i := range t.sized {
		wider := int32(i - 1)
		for wider >= 0 && t.sized[wider].end() <= t.sized[i].end() {
			wider = t.wider[wider]
		}
		t.wider[i] = wider
	}
	t.stubs = sync.OnceValue(t.findStubs)
	t.labels = sync.OnceValue(t.boundLabels)
	t.namesakes = sync.OnceValue(t.findNamesakes)
}

// Lookup returns the innermost function that holds an address.
func (t *Table) Lookup(address uint64) (Function, bool) {
	if i := t.innermost(address); i >= 0 {
		return t.function(aliasesOf(t.sized, i)), true
	}
	if t.code == nil {
		return Function{}, false
	}
	if stub, ok := holding(t.stubs(), address); ok {
		return stub, true
	}
	return holding(t.labels(), address)
}

// Extent returns the range of the sized symbol that Lookup would choose. It is
// much cheaper, because it reads no name.
func (t *Table) Extent(address uint64) (start, size uint64, ok bool) {
	if i := t.innermost(address); i >= 0 {
		return t.sized[i].start, t.sized[i].size, true
	}
	return 0, 0, false
}

// SameUntil returns an address up to which Lookup gives what it gives for this one.
func (t *Table) SameUntil(address uint64) uint64 {
	i := t.innermost(address)
	if i < 0 {
		return address
	}
	if next := firstAfter(t.sized, address); next < len(t.sized) {
		return min(t.sized[i].end(), t.sized[next].start)
	}
	return t.sized[i].end()
}

func (t *Table) innermost(address uint64) int {
	i := firstAfter(t.sized, address) - 1
	for i >= 0 && t.sized[i].end() <= address {
		i = int(t.wider[i])
	}
	return i
}

func firstAfter(entries []entry, address uint64) int {
	return sort.Search(len(entries), func(i int) bool { return entries[i].start > address })
}

func holding(functions []Function, address uint64) (Function, bool) {
	i := sort.Search(len(functions), func(i int) bool { return functions[i].Start > address }) - 1
	if i < 0 || address-functions[i].Start >= functions[i].Size {
		return Function{}, false
	}
	return functions[i], true
}

// aliasesOf returns the run of entries that have the same range as entries[i].
func aliasesOf(entries []entry, i int) []entry {
	same := func(j int) bool { return entries[j].start == entries[i].start && entries[j].size == entries[i].size }
	first, end := i, i+1
	for first > 0 && same(first-1) {
		first--
	}
	for end < len(entries) && same(end) {
		end++
	}
	return entries[first:end]
}

// Functions returns every function: those with a size in order of address,
// then those without, then the stubs.
func (t *Table) Functions() []Function {
	var rest []Function
	if t.code != nil {
		rest = slices.Concat(t.labels(), t.stubs())
	}
	functions := make([]Function, 0, len(t.sized)+len(rest))
	for i := 0; i < len(t.sized); {
		aliases := aliasesOf(t.sized, i)
		functions, i = append(functions, t.function(aliases)), i+len(aliases)
	}
	return append(functions, rest...)
}

// Complete reports whether the table has local functions, as a stripped file's has not.
func (t *Table) Complete() bool { return t.complete }

// function merges symbols of one range, and the unsized functions that start with them.
func (t *Table) function(aliases []entry) Function {
	start, size, last := aliases[0].start, aliases[0].size, t.name(&aliases[len(aliases)-1])
	for i := firstAfter(t.unsized, start) - 1; size > 0 && i >= 0 && t.unsized[i].start == start; i-- {
		if t.unsized[i].typed {
			aliases = append(slices.Clip(aliases), t.unsized[i])
		}
	}
	if len(aliases) > 1 {
		aliases = slices.Clone(aliases)
		slices.SortStableFunc(aliases, t.preferred)
	}
	first := &aliases[0]
	f := Function{Name: t.name(first), Last: last, Start: start, Size: size, Sized: size > 0, Local: first.local}
	if first.local && !first.hidden {
		f.File = t.sources[first.source](first.file)
	}
	for i := 1; i < len(aliases); i++ {
		if name := t.name(&aliases[i]); name != t.name(&aliases[i-1]) && name != f.Name {
			f.Aliases = append(f.Aliases, name)
		}
	}
	return f
}

// preferred puts first the name that a programmer would know. It looks at
// names alone where it can, so that two builds agree.
func (t *Table) preferred(a, b entry) int {
	x, y := t.name(&a), t.name(&b)
	return cmp.Or(
		rank(a.size == 0)-rank(b.size == 0),
		rank(!a.typed)-rank(!b.typed),
		rank(isAwkward(x))-rank(isAwkward(y)),
		underscores(x)-underscores(y),
		rank(a.local)-rank(b.local),
		len(x)-len(y),
		strings.Compare(x, y))
}

// isAwkward reports whether a name is a compiler's private alias, or an old version.
func isAwkward(name string) bool {
	return strings.HasSuffix(name, ".localalias") || strings.Count(name, "@") == 1
}

func underscores(name string) int { return len(name) - len(strings.TrimLeft(name, "_")) }

func rank(worse bool) int {
	if worse {
		return 1
	}
	return 0
}
