package symname

import (
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

// signs are the parts of a name in which a bracket or a comma is none.
var signs = pattern.Lazy(`\boperator ?(?:<=>|<<=?|>>=?|->\*?|[<>]=?|,)|->`)

// Depths returns the number of brackets that are open before each byte of a
// demangled name. The sign of an operator counts as within one.
func Depths(name string) []int {
	depths := make([]int, len(name))
	for _, span := range signs().FindAllStringIndex(name, -1) {
		for i := span[0]; i < span[1]; i++ {
			depths[i] = 1
		}
	}
	open := 0
	for i := range len(name) {
		inSign := depths[i] > 0
		depths[i] += open
		switch {
		case inSign:
		case strings.IndexByte("(<[{", name[i]) >= 0:
			open++
		case strings.IndexByte(")>]}", name[i]) >= 0:
			open = max(open-1, 0)
		}
	}
	return depths
}

// SplitList cuts a list of names at the commas that are no part of a name.
func SplitList(list string) (names []string) {
	start := 0
	for i, depth := range Depths(list + ",") {
		if i < len(list) && (list[i] != ',' || depth > 0) {
			continue
		}
		if name := strings.TrimSpace(list[start:i]); name != "" {
			names = append(names, name)
		}
		start = i + 1
	}
	return names
}
