// Package fdata builds BOLT's profile from an execution.
package fdata

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile/bolt"
)

// Write writes the profile that llvm-bolt reads with -data. event names
// what plain samples are of.
func Write(w io.Writer, e *execution.Execution, event string) error {
	names := symbolNames(e)
	symbolOffset := func(s execution.Instruction) bolt.Place {
		if s.Function == nil || names[s.Start] == "" {
			return bolt.Place{}
		}
		return bolt.Place{Symbol: names[s.Start], Offset: s.Code[s.Index].Address - s.Start}
	}
	if e.Plain {
		var samples []bolt.Sample
		for _, r := range e.Ranges {
			at, _ := e.InstructionAt(r.From)
			samples = append(samples, bolt.Sample{Place: symbolOffset(at), Count: uint64(r.Count)})
		}
		return bolt.WriteSamples(w, event, samples)
	}
	branches := map[[2]bolt.Place]bolt.Branch{}
	add := func(source, target execution.Instruction, count, mispredicted uint64) {
		from, to := symbolOffset(source), symbolOffset(target)
		ends := [2]bolt.Place{from, to}
		sum := branches[ends]
		branches[ends] = bolt.Branch{From: from, To: to, Count: sum.Count + count, Mispredicted: sum.Mispredicted + mispredicted}
	}
	for _, edge := range e.Branches {
		// BOLT infers returns from calls.
		if edge.Source.Function == nil || edge.Source.Kind() != x86.Return {
			add(edge.Source, edge.Target, uint64(edge.Count), uint64(edge.Mispredicted))
		}
	}
	for _, f := range e.Functions {
		for last, count := range fallThroughs(f) {
			add(execution.Instruction{Function: f, Index: last}, execution.Instruction{Function: f, Index: last + 1}, count, 0)
		}
	}
	delete(branches, [2]bolt.Place{})
	order := func(a, b bolt.Place) int {
		return cmp.Or(cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Offset, b.Offset))
	}
	return bolt.Write(w, slices.SortedFunc(maps.Values(branches), func(a, b bolt.Branch) int {
		return cmp.Or(order(a.From, b.From), order(a.To, b.To))
	}))
}

// fallThroughs counts how often a block ran on into the next one, by the index
// of its last instruction.
func fallThroughs(f *execution.Function) map[int]uint64 {
	counts, targets := map[int]uint64{}, f.Targets()
	local := func(i int, kind x86.Branch) bool { return f.Code[i].Branch == kind && f.Holds(f.Code[i].Target) }
	for _, end := range f.Blocks() {
		last := end - 1
		// To BOLT, a condition and the jump after it end one block.
		if end == len(f.Code) || local(last, x86.Conditional) && local(end, x86.Jump) && !targets[end] {
			continue
		}
		count := f.Onward[last]
		if f.Code[last].Branch.IsCall() {
			count = f.Returns[end]
		}
		if count > 0 {
			counts[last] = count
		}
	}
	return counts
}

// symbolNames names functions by their addresses. BOLT numbers the local symbols
// of one name in order of address, whether they are code or data.
func symbolNames(e *execution.Execution) map[uint64]string {
	locals := map[string][]uint64{}
	for file := range e.Binary.Halves {
		symbols := file.Symbols(elf.SHT_SYMTAB)
		for i := range symbols.Len() {
			if s := symbols.At(i); s.Bind == elf.STB_LOCAL && s.Section != 0 {
				name := symbols.Name(s.NameOffset)
				locals[name] = append(locals[name], s.Value)
			}
		}
	}
	names := map[uint64]string{}
	for _, symbol := range e.Binary.Table().Functions() {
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
