package compare

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile"
)

// A rowKey is what an entry is called across builds. It holds a file's role and
// a source file only where the name alone is ambiguous.
type rowKey struct {
	name, role, unit string
}

// A matcher gives the same key to the entries of different builds that stand
// for the same thing.
type matcher struct {
	by    Grouping
	sets  []*entrySet
	roles []roles
	// respell brings names to the poorest spelling that any side has.
	respell func(side int, name string) string
	// folded leads from each name of folded code towards one of them.
	folded map[string]string
	// beginnings leads from a name to what a listing may have cut it to.
	beginnings map[string]string
	nameless   map[*profile.NamelessFunction]string
	// manyRoles and manyUnits hold the ambiguous names.
	manyRoles, manyUnits map[string]bool
}

func newMatcher(by Grouping, sides []*selectedSide, sets []*entrySet) *matcher {
	m := &matcher{
		by: by, sets: sets, roles: assignRoles(sides), respell: commonSpelling(sides, sets),
		folded: map[string]string{}, manyRoles: map[string]bool{}, manyUnits: map[string]bool{}, beginnings: map[string]string{},
		nameless: namelessKeys(sets),
	}
	m.findCutNames(sides)
	if by.namesFunctions() {
		m.joinAliases()
	}
	for side := range sets {
		m.findAmbiguities(side)
	}
	return m
}

// joinAliases makes one row of functions that any side cannot tell apart.
func (m *matcher) joinAliases() {
	for side, set := range m.sets {
		for _, symbol := range set.symbols {
			if symbol == nil {
				continue
			}
			for _, alias := range symbol.Aliases {
				if a, b := m.functionName(side, symbol.Name), m.functionName(side, alias); a != b {
					m.folded[max(a, b)] = min(a, b)
				}
			}
		}
	}
}

func (m *matcher) functionName(side int, name string) string {
	name = m.respell(side, name)
	for m.folded[name] != "" {
		name = m.folded[name]
	}
	return name
}

func (m *matcher) findAmbiguities(side int) {
	first := make(map[string]rowKey, len(m.sets[side].entries))
	for n, p := range m.sets[side].entries {
		key := m.fullKey(side, p)
		seen := cmp.Or(first[key.name], key)
		seen.unit = cmp.Or(seen.unit, key.unit)
		first[key.name] = seen
		if key.role != seen.role {
			m.manyRoles[key.name] = true
		}
		if key.unit != "" && (key.role == seen.role && key.unit != seen.unit || m.hasNamesake(m.sets[side].symbols[n])) {
			m.manyUnits[key.name] = true
		}
	}
}

func (m *matcher) hasNamesake(symbol *profile.Symbol) bool {
	return m.by.namesFunctions() && symbol != nil && symbol.Namesake
}

func (m *matcher) fullKey(side int, p entry) rowKey {
	key := rowKey{name: p.name, role: m.roles[side].of(p.dso), unit: p.unit}
	nameless := m.sets[side].nameless[p]
	switch {
	case nameless != nil:
		key.name = m.nameless[nameless]
	case m.beginnings[p.name] != "":
		key.name = m.beginnings[p.name]
	case m.by == ByDSO || m.by == ByComm:
		key.name = m.roles[side].of(p.name)
	case m.by.namesFunctions() && p.name != "":
		key.name = m.functionName(side, p.name)
	}
	return key
}

// keys returns the key of each entry of a side.
func (m *matcher) keys(side int) []rowKey {
	set := m.sets[side]
	keys := make([]rowKey, len(set.entries))
	units := map[string][]string{}
	for n, p := range set.entries {
		key := m.fullKey(side, p)
		if !m.manyRoles[key.name] && key.name != "" && m.by != ByAddress {
			key.role = ""
		}
		if !m.manyUnits[key.name] {
			key.unit = ""
		} else if key.unit != "" {
			units[key.name] = append(units[key.name], key.unit)
		}
		keys[n] = key
	}
	for n, key := range keys {
		if key.unit != "" {
			keys[n].unit = shortestTail(key.unit, units[key.name])
		}
	}
	return keys
}

// shortestTail cuts a path to the least that tells it from the others, because
// two builds are often made in different folders.
func shortestTail(file string, others []string) string {
	dir, tail := path.Split(file)
	for dir != "" && dir != "/" && slices.ContainsFunc(others, func(other string) bool {
		return other != file && strings.HasSuffix("/"+other, "/"+tail)
	}) {
		var parent string
		dir, parent = path.Split(strings.TrimSuffix(dir, "/"))
		tail = parent + "/" + tail
	}
	return tail
}
