package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/profile"
)

const (
	programRole = "\x00program"
	// commLength is where the kernel cuts a command's name.
	commLength = 15
)

// roles maps one side's DSOs and command names to what they are called across
// sides. A name that is absent stands for itself.
type roles map[string]string

func (r roles) of(name string) string { return cmp.Or(r[name], name) }

// assignRoles pairs the files that are named differently on different sides:
// libraries by their name without its version, and the program by being the
// heaviest executable that another side lacks.
func assignRoles(sides []*selectedSide) []roles {
	weights := make([]map[string]int64, len(sides))
	for i, side := range sides {
		weights[i] = side.weightByDSO()
	}
	all := make([]roles, len(sides))
	for i := range sides {
		all[i] = roles{}
		program := ""
		for _, dso := range slices.Sorted(maps.Keys(weights[i])) {
			stem, library := libraryStem(dso)
			switch {
			case strings.HasPrefix(dso, "["), !slices.ContainsFunc(weights, func(w map[string]int64) bool { return w[dso] == 0 }):
			case library:
				all[i][dso] = stem + ".so"
			case weights[i][dso] > weights[i][program]:
				program = dso
			}
		}
		if program != "" {
			all[i][program] = programRole
			all[i][program[:min(len(program), commLength)]] = programRole
		}
	}
	return all
}

var libraryName = pattern.Lazy(`^(.*?)[-.0-9]*\.so($|[-._0-9])`)

// libraryStem returns the "libz" of libz.so.1 and libz-1.2.so. A program called old.solver has none.
func libraryStem(dso string) (stem string, isLibrary bool) {
	match := libraryName().FindStringSubmatch(dso)
	if match == nil {
		return "", false
	}
	return match[1], true
}

func (s *selectedSide) weightByDSO() map[string]int64 {
	weights := map[string]int64{}
	for _, run := range s.runs {
		byMapping := map[*profile.Mapping]int64{}
		for _, sample := range run.samples {
			byMapping[run.leaf(sample).Mapping] += sample.Value
		}
		delete(byMapping, nil)
		for m, weight := range byMapping {
			weights[m.DSO()] += weight
		}
	}
	return weights
}
