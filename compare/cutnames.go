package compare

import (
	"maps"
	"slices"
)

// findCutNames finds the names that a listing may have cut at its column's
// width: those that fill it, and with which a name of another side begins.
func (m *matcher) findCutNames(sides []*selectedSide) {
	for side, set := range m.sets {
		filling, lengths := map[string]bool{}, map[int]bool{}
		for _, run := range sides[side].runs {
			for _, name := range run.CutNames {
				filling[name], lengths[len(name)] = true, true
			}
		}
		own := map[string]bool{}
		for i := 0; len(filling) > 0 && i < len(set.entries); i++ {
			own[set.entries[i].name] = filling[set.entries[i].name]
		}
		for _, length := range slices.Sorted(maps.Keys(lengths)) {
			m.joinBeginnings(side, length, own)
		}
	}
}

// joinBeginnings leads the other sides' names to the cut ones of one length that they begin with.
func (m *matcher) joinBeginnings(side, length int, isCut map[string]bool) {
	for other, set := range m.sets {
		for _, p := range set.entries {
			for _, name := range []string{p.name, m.respell(other, p.name)} {
				if other != side && len(name) > length && isCut[name[:length]] && m.beginnings[p.name] == "" {
					m.beginnings[p.name], m.beginnings[name[:length]] = name[:length], name[:length]
				}
			}
		}
	}
}

// cutNames lists the names that stand for longer ones.
func (m *matcher) cutNames() []string {
	return slices.Compact(slices.Sorted(maps.Values(m.beginnings)))
}
