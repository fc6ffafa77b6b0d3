package size

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
)

// memberPairs returns the names in both archives of each unit. A name that one lacks opens as absent.
// Members of one name, as from two folders, pair by the symbols that they define, and only then by position.
func memberPairs(containers [2]*container) (pairs [][2]string) {
	names := slices.Concat(slices.Collect(maps.Keys(containers[base].namesakes)), slices.Collect(maps.Keys(containers[test].namesakes)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		bases, tests := containers[base].namesakes[name], containers[test].namesakes[name]
		partners := pairNamesakes(containers, bases, tests)
		for _, member := range bases {
			pairs = append(pairs, [2]string{member, cmp.Or(partners[member], absentMember)})
		}
		paired, number := slices.Collect(maps.Values(partners)), len(bases)
		for _, member := range tests {
			if !slices.Contains(paired, member) {
				number++
				pairs = append(pairs, [2]string{numbered(name, number), member})
			}
		}
	}
	return pairs
}

// absentMember is no member's name.
const absentMember = "/"

func numbered(name string, position int) string {
	if position == 1 {
		return name
	}
	return fmt.Sprintf("%s#%d", name, position)
}

// pairNamesakes returns the partner of each base member that has one. The most alike pair first.
func pairNamesakes(containers [2]*container, bases, tests []string) map[string]string {
	if len(bases) == 1 && len(tests) == 1 {
		return map[string]string{bases[0]: tests[0]}
	}
	type candidate struct {
		base, test string
		likeness   float64
	}
	var candidates []candidate
	testSymbols := make([]map[string]int, len(tests))
	for i, member := range tests {
		testSymbols[i] = containers[test].definedIn(member)
	}
	for _, member := range bases {
		symbols := containers[base].definedIn(member)
		for i := range tests {
			candidates = append(candidates, candidate{member, tests[i], likeness(symbols, testSymbols[i])})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	partners, taken := map[string]string{}, map[string]bool{}
	for _, c := range candidates {
		if partners[c.base] == "" && !taken[c.test] {
			partners[c.base], taken[c.test] = c.test, true
		}
	}
	return partners
}

// definedIn weighs a member's symbols. Only one member may define a global one, while local
// and weak ones recur. A symbol's size counts for least, and settles ties.
func (c *container) definedIn(member string) map[string]int {
	weights := map[string]int{}
	// Measuring the member reports why it cannot be read.
	_ = elffile.Guard(func() error {
		file, err := c.open(member)
		if err != nil {
			return err
		}
		symbols := file.Symbols(elf.SHT_SYMTAB)
		for i := range symbols.Len() {
			s := symbols.At(i)
			name := symbols.Name(s.NameOffset)
			if s.Section == 0 || name == "" {
				continue
			}
			weight := 1_000
			if s.Bind == elf.STB_GLOBAL {
				weight = 1_000_000
			}
			weights[strings.Clone(name)], weights[fmt.Sprintf("%s\x00%d", name, s.Size)] = weight, 1
		}
		return nil
	})
	return weights
}

// likeness is the share of the two members' weight that is in both.
func likeness(a, b map[string]int) float64 {
	var shared, all int
	for name, weight := range a {
		shared, all = shared+min(weight, b[name]), all+weight
	}
	for _, weight := range b {
		all += weight
	}
	return float64(2*shared) / float64(max(all, 1))
}
