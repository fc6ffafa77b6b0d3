package compare

import (
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
)

// commonSpelling returns the function that makes the sides' names comparable.
// Sides may hold them mangled, demangled (as perf prints them) or hashed.
func commonSpelling(sides []*selectedSide, sets []*entrySet) func(side int, name string) string {
	hashed := make([]bool, len(sides))
	var mangled, demangled bool
	for i, side := range sides {
		hashed[i] = side.runs[0].Feedback != nil && side.runs[0].Feedback.HashedNames
		sideIsMangled := slices.ContainsFunc(sets[i].entries, func(p entry) bool { return symname.Mangled(p.name) })
		mangled = mangled || sideIsMangled
		demangled = demangled ||
			!sideIsMangled && slices.ContainsFunc(sets[i].entries, func(p entry) bool { return strings.Contains(p.name, "::") })
	}
	anyHashed := slices.Contains(hashed, true)
	return func(side int, name string) string {
		switch {
		case hashed[side]:
			return name
		case anyHashed:
			return feedback.HashName(symname.BeforeThinLTO(name)) // as an LLVM profile with MD5 names holds it
		case mangled && demangled:
			return symname.Identity(symname.Bare(sets[side].identity(name)))
		}
		return sets[side].identity(name)
	}
}
