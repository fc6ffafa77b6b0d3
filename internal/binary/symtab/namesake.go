package symtab

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
)

// Namesake reports whether another function has the same identity as the one
// at start. If so, unit tells them apart: it is the source file, followed by
// "#2" and so on, in link order, where that is the same too. A function's cold
// parts and clones have its unit, and a global function's unit is empty.
//
// Rust's functions have no namesakes. Only their hashes differ, and those mean
// nothing in another build, so the instances of a generic count as one function.
func (t *Table) Namesake(start uint64) (unit string, ok bool) {
	unit, ok = t.namesakes()[start]
	return unit, ok
}

// A namesake is a symbol among those of one identity.
type namesake struct {
	*entry
	name, parent string
}

func (t *Table) findNamesakes() map[uint64]string {
	units := map[uint64]string{}
	for _, family := range t.families() {
		owners := groupByOwner(family)
		if len(owners) < 2 {
			continue
		}
		seen := map[string]int{}
		for _, members := range owners {
			unit := ""
			if first := members[0]; !first.isGlobal() {
				unit = t.sources[first.source](first.file)
			}
			seen[unit]++
			if seen[unit] > 1 {
				unit += "#" + strconv.Itoa(seen[unit])
			}
			for _, member := range members {
				units[member.start] = unit
			}
		}
	}
	return units
}

// families returns the sets of two or more symbols that share an identity.
func (t *Table) families() map[string][]namesake {
	// Nearly every name is alone. Counting hashes finds the few that may not be.
	seed, hashes := maphash.MakeSeed(), make([]uint32, len(t.sized))
	counts := make([]uint8, 16<<bits.Len(uint(len(t.sized))))
	for i := range t.sized {
		if name := t.name(&t.sized[i]); !symname.IsRust(name) {
			hashes[i] = max(1, uint32(maphash.String(seed, symname.Identity(name))%uint64(len(counts))))
			counts[hashes[i]] = min(counts[hashes[i]]+1, 2)
		}
	}
	families := map[string][]namesake{}
	for i, hash := range hashes {
		if e := &t.sized[i]; counts[hash] > 1 {
			name := t.name(e)
			if identity := symname.Identity(name); e.local || !strings.Contains(name, "@") || len(families[identity]) == 0 {
				families[identity] = append(families[identity], namesake{e, name, symname.Parent(name)})
			}
		}
	}
	return families
}

// isGlobal reports whether a symbol had external linkage in the source. The
// linker makes hidden symbols local, and ThinLTO makes local ones hidden.
func (k namesake) isGlobal() bool {
	return (!k.local || k.hidden) && !symname.IsPromoted(k.parent)
}

// isPart reports whether a symbol was derived from a function.
func (k namesake) isPart() bool {
	return k.name != k.parent && !strings.HasPrefix(k.name, k.parent+"@")
}

// groupByOwner splits a family into functions, each with its parts, in link order.
func groupByOwner(family []namesake) [][]namesake {
	if len(family) < 2 {
		return nil
	}
	type owner struct {
		unit   uint32
		parent string
	}
	groups := map[owner][]namesake{}
	for _, k := range family {
		key := owner{k.unit + 1, k.parent}
		if k.isGlobal() {
			key = owner{}
		} else if k.parent != symname.Identity(k.name) && !symname.IsUnique(k.parent) {
			key.unit = 0 // its suffix makes it unique in the whole binary
		}
		groups[key] = append(groups[key], k)
	}
	// A global function's parts are local. They are in a unit that lacks the
	// function itself, as are the clones of a static one that is otherwise gone.
	if global, ok := groups[owner{}]; ok {
		var nearest owner
		least := ^uint64(0)
		for key, members := range groups {
			if distance := orphanDistance(members, global[0]); key.unit != 0 && distance < least {
				nearest, least = key, distance
			}
		}
		if nearest != (owner{}) {
			groups[owner{}] = append(global, groups[nearest]...)
			delete(groups, nearest)
		}
	}
	var owners [][]namesake
	for _, members := range groups {
		// The same code may be listed twice, as in .dynsym and in MiniDebugInfo.
		if members[0].isGlobal() || !slices.ContainsFunc(groups[owner{}], func(k namesake) bool { return k.start == members[0].start }) {
			owners = append(owners, members)
		}
	}
	slices.SortFunc(owners, func(a, b []namesake) int {
		return cmp.Or(rank(!a[0].isGlobal())-rank(!b[0].isGlobal()), cmp.Compare(a[0].unit, b[0].unit), cmp.Compare(a[0].start, b[0].start))
	})
	return owners
}

// orphanDistance is small for symbols that are likely to be parts of global,
// and the greatest value for those that cannot be.
func orphanDistance(members []namesake, global namesake) uint64 {
	least := ^uint64(0)
	for _, k := range members {
		switch {
		case !k.isPart():
			return ^uint64(0)
		case symname.IsColdPartOf(k.name, k.parent):
			least = 0
		default:
			least = min(least, 2*(max(k.start, global.start)-min(k.start, global.start))+uint64(rank(k.start > global.start)))
		}
	}
	return least
}
