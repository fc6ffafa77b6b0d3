// Package fdata builds BOLT's profile from an execution.
package fdata

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile/bolt"
)

// Write writes the profile that llvm-bolt reads with -data. event names
// what plain samples are of.
func Write(w io.Writer, e *execution.Execution, event string) error {
	o, err := originalOf(e)
	if err == nil && o.fragments != nil {
		err = bolt.WriteTranslated(w)
	}
	if err != nil {
		return err
	}
	if e.Plain {
		var samples []bolt.Sample
		for _, r := range e.Ranges {
			at, _ := e.InstructionAt(r.From)
			samples = append(samples, bolt.Sample{Place: o.target(at), Count: uint64(r.Count)})
		}
		return bolt.WriteSamples(w, event, samples)
	}
	var branches []bolt.Branch
	for _, edge := range o.edges() {
		branches = append(branches, edge.Branch)
	}
	return bolt.Write(w, branches)
}

// An edge is a taken branch or a fall-through.
type edge struct {
	bolt.Branch
	call bool
}

// edges returns them in order of their places.
func (o *original) edges() []edge {
	edges := map[[2]bolt.Place]edge{}
	add := func(b bolt.Branch, call bool) {
		ends := [2]bolt.Place{b.From, b.To}
		b.Count, b.Mispredicted = b.Count+edges[ends].Count, b.Mispredicted+edges[ends].Mispredicted
		edges[ends] = edge{b, call}
	}
	for _, e := range o.Branches {
		// BOLT infers returns from calls.
		if e.Source.Function == nil || e.Source.Kind() != x86.Return {
			add(bolt.Branch{From: o.source(e.Source), To: o.target(e.Target), Count: uint64(e.Count), Mispredicted: uint64(e.Mispredicted)},
				e.Source.Function == nil || e.Source.Kind().IsCall())
		}
	}
	fallThrough := func(from, to bolt.Place, count uint64) { add(bolt.Branch{From: from, To: to, Count: count}, false) }
	for _, f := range o.Functions {
		if o.fragments[f.Start] != nil {
			o.translatedFallThroughs(f, fallThrough)
			continue
		}
		for last, count := range fallThroughs(f) {
			from, to := execution.Instruction{Function: f, Index: last}, execution.Instruction{Function: f, Index: last + 1}
			fallThrough(o.source(from), o.target(to), count)
		}
	}
	delete(edges, [2]bolt.Place{})
	order := func(a, b bolt.Place) int {
		return cmp.Or(cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Offset, b.Offset))
	}
	return slices.SortedFunc(maps.Values(edges), func(a, b edge) int { return cmp.Or(order(a.From, b.From), order(a.To, b.To)) })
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
		count := f.FallsInto(end)
		if count > 0 {
			counts[last] = count
		}
	}
	return counts
}
