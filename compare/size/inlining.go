package size

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/dwarf"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
)

// explain fills in the inlining of the rows that changed, and names the files
// whose DWARF cannot tell. It opens their files again, so that a large tree need not stay open.
func (t *trees) explain(rows []*Row) (bare []string) {
	var pairs []*pair
	byPair := map[*pair][]*Row{}
	for _, row := range rows {
		if row.Delta != 0 && row.Only == "" && row.pair.entry != (entry{}) {
			if byPair[row.pair] == nil {
				pairs = append(pairs, row.pair)
			}
			byPair[row.pair] = append(byPair[row.pair], row)
		}
	}
	for _, p := range pairs {
		var sides [2][]callees
		for side := range sides {
			sides[side] = t.calleesOf(p, side, byPair[p])
		}
		if sides[base] == nil || sides[test] == nil {
			bare = append(bare, p.name)
			continue
		}
		for i, row := range byPair[p] {
			if sides[base][i] != nil && sides[test][i] != nil {
				row.Inlining = contrast(sides[base][i], sides[test][i])
			}
		}
	}
	return bare
}

// callees sums what was inlined into a function, by identity.
type callees map[string]callee

type callee struct {
	copies int
	bytes  int64
	// parent holds every copy, or is "".
	parent string
}

// calleesOf returns nil unless the side's DWARF can be trusted. A row that it
// does not describe gets nil.
func (t *trees) calleesOf(p *pair, side int, rows []*Row) (found []callees) {
	c := openContainer(p.entry.paths[side])
	defer c.close()
	err := elffile.Guard(func() error {
		file, err := c.open(p.members[side])
		if err != nil {
			return err
		}
		m := t.finders[side].Adopt(file, c.path)
		if m.DWARF() == nil {
			return nil
		}
		found = make([]callees, len(rows))
		err = elffile.InParallel(len(rows), func(i int) { found[i] = sumCallees(m, rows[i].bodies[side]) })
		if len(m.DWARF().Diagnostics()) > 0 {
			found = nil
		}
		return err
	})
	if err != nil {
		return nil
	}
	return found
}

// describedBy returns DWARF's account of a function: one entry for a body with
// its cold parts, and one for each clone.
func describedBy(m *module.Module, f *function) (described []*dwarf.Function) {
	seen := map[uint64]bool{}
	for _, p := range f.pieces {
		if found := m.DWARF().FunctionsAt(p.start); len(found) > 0 && !seen[found[0].Ranges[0].Start] {
			seen[found[0].Ranges[0].Start], described = true, append(described, found[0])
		}
	}
	return described
}

func sumCallees(m *module.Module, bodies []*function) (sums callees) {
	for _, f := range bodies {
		for _, described := range describedBy(m, f) {
			if sums == nil {
				sums = callees{}
			}
			sums.add(described.Inlined())
		}
	}
	return sums
}

func (sums callees) add(calls []dwarf.Inline) {
	stack := []string{""}
	for _, call := range calls {
		name := symname.Identity(call.Name)
		stack = stack[:min(max(call.Depth, 1), len(stack))]
		sum, parent := sums[name], stack[len(stack)-1]
		sum.copies++
		if sum.copies > 1 && sum.parent != parent {
			parent = ""
		}
		// A recursive copy lies within one that was counted.
		for _, r := range call.Ranges {
			if !slices.Contains(stack, name) {
				sum.bytes += int64(r.Size())
			}
		}
		sum.parent = parent
		sums[name], stack = sum, append(stack, name)
	}
}

// contrast puts the largest changes first.
func contrast(baseCallees, testCallees callees) []Inlining {
	var changes []Inlining
	differs := func(name string) bool { return name != "" && baseCallees[name].copies != testCallees[name].copies }
	for side, sums := range [2]callees{baseCallees, testCallees} {
		for name, sum := range sums {
			b, t := baseCallees[name], testCallees[name]
			if !differs(name) || side == test && b.copies > 0 {
				continue
			}
			change := Inlining{Name: name, BaseCopies: b.copies, TestCopies: t.copies, BaseBytes: b.bytes, TestBytes: t.bytes}
			if differs(sum.parent) && (b.copies == 0 || t.copies == 0 || b.parent == t.parent) {
				change.Within = sum.parent
			}
			changes = append(changes, change)
		}
	}
	moved := func(c Inlining) int64 { return max(c.TestBytes-c.BaseBytes, c.BaseBytes-c.TestBytes) }
	slices.SortFunc(changes, func(a, b Inlining) int {
		return cmp.Or(cmp.Compare(moved(b), moved(a)), strings.Compare(a.Name, b.Name))
	})
	return changes
}
