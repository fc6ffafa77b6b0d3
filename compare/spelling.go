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
		case mangled && demangled && (symname.Mangled(name) || strings.ContainsAny(name, ":(")):
			return symname.Identity(symname.Bare(sets[side].identity(name)))
		}
		return sets[side].identity(name)
	}
}

// wholeNames returns the names, such as Go's main.split, that only seem to have a
// suffix. Without a binary to ask, f.cold is a part of f if f was sampled too.
func wholeNames(runs ...*selection) (whole []string) {
	parents, inGo := map[string]string{}, false
	for _, run := range runs {
		for i := 0; i < len(run.Locations) && run.Feedback == nil; i++ {
			symbol := run.Locations[i].Symbol
			if symbol == nil || symbol.Start != 0 {
				continue
			}
			inGo = inGo || symbol.Name == "main.main" || strings.HasPrefix(symbol.Name, "runtime.")
			if parent, ambiguous := symname.PartOrMember(symbol.Name); ambiguous {
				parents[symbol.Name] = parent
			}
		}
	}
	if len(parents) == 0 {
		return nil
	}
	sampled := map[string]bool{}
	for _, run := range runs {
		for _, sample := range run.samples {
			if symbol := run.leaf(sample).Symbol; symbol != nil && parents[symbol.Name] == "" {
				sampled[symname.Identity(symbol.Name)] = true
			}
		}
	}
	for name, parent := range parents {
		// In Go, a frame called main is the command's name, or C's entry to the runtime.
		if !sampled[parent] || inGo && parent == "main" {
			whole = append(whole, name)
		}
	}
	return whole
}
