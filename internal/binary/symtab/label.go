package symtab

import (
	"debug/elf"
	"slices"
	"sort"

	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/binary/x86"
)

// boundLabels gives an end to each unsized symbol that lies outside every sized one.
func (t *Table) boundLabels() []Function {
	if len(t.unsized) == 0 {
		return nil
	}
	frames := UnwindRanges(t.code)
	var labels []Function
	// Up to proven, the code is known to belong to the last of labels.
	var proven uint64
	for i := 0; i < len(t.unsized); {
		aliases := aliasesOf(t.unsized, i)
		i += len(aliases)
		start := aliases[0].start
		if t.innermost(start) >= 0 || start < proven && isInnerLabel(aliases) {
			continue
		}
		if last := len(labels) - 1; last >= 0 {
			labels[last].Size = min(labels[last].Size, start-labels[last].Start)
		}
		label := t.function(aliases)
		proven = t.bound(&label, frames)
		labels = append(labels, label)
	}
	return labels
}

// isInnerLabel reports whether symbols look like a jump's target, not an entry.
func isInnerLabel(aliases []entry) bool {
	return !slices.ContainsFunc(aliases, func(e entry) bool { return e.typed || e.hidden || !e.local })
}

// bound sets a label's size, and returns the end of what is certainly its code.
func (t *Table) bound(label *Function, frames []span.Range) (proven uint64) {
	start, limit := label.Start, ^uint64(0)
	if section := t.code.CodeSection(start); section != nil {
		limit = section.Addr + section.Size
	}
	if next := firstAfter(t.sized, start); next < len(t.sized) {
		limit = min(limit, t.sized[next].start)
	}
	next := sort.Search(len(frames), func(i int) bool { return frames[i].Start > start })
	if next < len(frames) {
		limit = min(limit, frames[next].Start)
	}
	if next > 0 && frames[next-1].End > start {
		label.Size = min(limit, frames[next-1].End) - start
		if frames[next-1].Start < start {
			label.Inferred = "the nearest label, which has no size"
		}
		return start + label.Size
	}
	proven = t.flowEnd(start, limit)
	label.Size, label.Inferred = proven-start, "a symbol without a size, and the code that follows from it"
	if t.complete && limit != ^uint64(0) {
		// Any other function here would have a symbol of its own.
		label.Size, label.Inferred = limit-start, "the nearest label, which has no size"
	}
	return proven
}

// maxFlow bounds the work for one label.
const maxFlow = 1 << 16

// flowEnd returns the end of the code that is reached from start by falling
// through and by conditional branches. A plain jump may be a tail call, and a
// call may never return, so padding after one ends the code too.
func (t *Table) flowEnd(start, limit uint64) uint64 {
	if t.code.Machine != elf.EM_X86_64 {
		return start
	}
	end, reached, afterCall := start, start, false
	for address, in := range x86.Instructions(t.code.Code(start, min(limit-start, maxFlow)), start) {
		if afterCall && in.IsPadding() && address > reached {
			break
		}
		end, afterCall = address+uint64(in.Len), in.Branch.IsCall()
		if target, _ := in.Target(address); in.Branch == x86.Conditional && target < limit {
			reached = max(reached, target)
		}
		if (in.Branch.AlwaysTaken() && !afterCall || stops(in)) && end > reached {
			break
		}
	}
	return end
}

// stops reports whether an instruction is hlt or ud2.
func stops(in *x86.Inst) bool {
	return in.Encoding == x86.Legacy && (in.Map == x86.MapOneByte && in.Opcode == 0xf4 || in.Map == x86.Map0F && in.Opcode == 0x0b)
}
