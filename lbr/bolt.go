package lbr

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile/bolt"
)

// WriteBOLT writes the profile that llvm-bolt reads with -data. event names
// what plain samples are of.
func (e *Execution) WriteBOLT(w io.Writer, event string) error {
	names := e.boltNames()
	place := func(s spot) bolt.Place {
		if s.function == nil || names[s.Start] == "" {
			return bolt.Place{}
		}
		return bolt.Place{Symbol: names[s.Start], Offset: s.code[s.i].Address - s.Start}
	}
	if e.plain {
		var samples []bolt.Sample
		for _, r := range e.ranges {
			at, _ := e.spotAt(r.from)
			samples = append(samples, bolt.Sample{Place: place(at), Count: uint64(r.count)})
		}
		return bolt.WriteSamples(w, event, samples)
	}
	branches := map[[2]bolt.Place]tally{}
	for _, edge := range e.edges {
		// BOLT infers returns from calls.
		if edge.source.function == nil || edge.source.kind() != x86.Return {
			update(branches, [2]bolt.Place{place(edge.source), place(edge.target)}, edge.tally, (*tally).add)
		}
	}
	for _, f := range e.functions {
		for last, count := range f.fallThroughs() {
			update(branches, [2]bolt.Place{place(spot{f, last}), place(spot{f, last + 1})}, tally{count: int64(count)}, (*tally).add)
		}
	}
	delete(branches, [2]bolt.Place{})
	return bolt.Write(w, sortedBranches(branches))
}

// fallThroughs counts how often a block ran on into the next one, by the index
// of its last instruction.
func (f *function) fallThroughs() map[int]uint64 {
	counts, targets := map[int]uint64{}, f.targets()
	local := func(i int, kind x86.Branch) bool { return f.code[i].Branch == kind && f.holds(f.code[i].Target) }
	for _, end := range f.blocks() {
		last := end - 1
		// To BOLT, a condition and the jump after it end one block.
		if end == len(f.code) || local(last, x86.Conditional) && local(end, x86.Jump) && !targets[end] {
			continue
		}
		count := f.onward[last]
		if f.code[last].Branch.IsCall() {
			count = f.returns[end]
		}
		if count > 0 {
			counts[last] = count
		}
	}
	return counts
}

func sortedBranches(branches map[[2]bolt.Place]tally) []bolt.Branch {
	order := func(a, b bolt.Place) int {
		return cmp.Or(cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Offset, b.Offset))
	}
	var sorted []bolt.Branch
	for _, ends := range slices.SortedFunc(maps.Keys(branches), func(a, b [2]bolt.Place) int { return cmp.Or(order(a[0], b[0]), order(a[1], b[1])) }) {
		t := branches[ends]
		sorted = append(sorted, bolt.Branch{From: ends[0], To: ends[1], Mispredicted: uint64(t.mispredicted), Count: uint64(t.count)})
	}
	return sorted
}

// boltNames names functions by their addresses. BOLT numbers the local symbols
// of one name in order of address, whether they are code or data.
func (e *Execution) boltNames() map[uint64]string {
	locals := map[string][]uint64{}
	for file := range e.binary.halves {
		symbols := file.Symbols(elf.SHT_SYMTAB)
		for i := range symbols.Len() {
			if s := symbols.At(i); s.Bind == elf.STB_LOCAL && s.Section != 0 {
				name := symbols.Name(s.NameOffset)
				locals[name] = append(locals[name], s.Value)
			}
		}
	}
	names := map[uint64]string{}
	for _, symbol := range e.binary.Table().Functions() {
		name := symbol.Name
		slices.Sort(locals[name])
		if at := slices.Index(locals[name], symbol.Start); at >= 0 {
			name = fmt.Sprintf("%s/%d", name, at+1)
		} else if symbol.Stub {
			name = strings.TrimSuffix(name, "@plt") + "@PLT"
		}
		names[symbol.Start] = name
	}
	return names
}
