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
	// uses holds what is known of each name in a key, and keyed each side's entries.
	uses  map[string]*nameUse
	keyed [][]keyedEntry
}

// A nameUse says whether a name is ambiguous.
type nameUse struct {
	manyRoles, manyUnits bool
	// role and unit are the first that were met, on the side with the number before afterSide.
	role, unit string
	afterSide  int
	// afterRow is 1 more than the row whose key is the name alone, or 0.
	afterRow int32
}

type keyedEntry struct {
	rowKey
	use *nameUse
}

func newMatcher(by Grouping, sides []*selectedSide, sets []*entrySet) *matcher {
	m := &matcher{
		by: by, sets: sets, roles: assignRoles(sides), respell: commonSpelling(sides, sets),
		folded: map[string]string{}, uses: make(map[string]*nameUse, len(sets[0].entries)), beginnings: map[string]string{},
		nameless: namelessKeys(sets),
	}
	m.findCutNames(sides)
	if by.namesFunctions() {
		m.joinAliases()
	}
	for side := range sets {
		m.findAmbiguities(side)
	}
	for _, keyed := range m.keyed {
		m.shorten(keyed)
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
	keyed := make([]keyedEntry, len(m.sets[side].entries))
	for n, p := range m.sets[side].entries {
		key := m.fullKey(side, p)
		use := m.uses[key.name]
		if use == nil {
			use = &nameUse{}
			m.uses[key.name] = use
		}
		if use.afterSide != side+1 {
			use.role, use.unit, use.afterSide = key.role, "", side+1
		}
		use.unit = cmp.Or(use.unit, key.unit)
		use.manyRoles = use.manyRoles || key.role != use.role
		if key.unit != "" && (key.role == use.role && key.unit != use.unit || m.hasNamesake(m.sets[side].symbols[n])) {
			use.manyUnits = true
		}
		keyed[n] = keyedEntry{key, use}
	}
	m.keyed = append(m.keyed, keyed)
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

// shorten leaves in the keys of a side only what tells them apart.
func (m *matcher) shorten(keyed []keyedEntry) {
	units := map[string][]string{}
	for n := range keyed {
		key := &keyed[n]
		if !key.use.manyRoles && key.name != "" && m.by != ByAddress {
			key.role = ""
		}
		if !key.use.manyUnits {
			key.unit = ""
		} else if key.unit != "" {
			units[key.name] = append(units[key.name], key.unit)
		}
	}
	for n, key := range keyed {
		if key.unit != "" {
			keyed[n].unit = shortestTail(key.unit, units[key.name])
		}
	}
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
