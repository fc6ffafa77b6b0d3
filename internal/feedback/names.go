package feedback

import (
	"maps"
	"slices"
	"strconv"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/profile"
)

// HashName returns a name as a profile with HashedNames holds it.
func HashName(name string) string { return strconv.FormatUint(symname.GUID(name), 10) }

// HashNames replaces each name by its hash, unless that has been done.
func HashNames(f *profile.Feedback) {
	if f.HashedNames {
		return
	}
	hashes := map[string]string{}
	eachName(f, func(name *string) {
		hash, known := hashes[*name]
		if !known {
			hash = HashName(*name)
			hashes[*name] = hash
			f.UniqueNames = f.UniqueNames || symname.IsUnique(*name)
		}
		*name = hash
	})
	f.HashedNames = true
	Normalize(f)
}

// Names returns the distinct names of functions, callers and call targets, sorted.
func Names(f *profile.Feedback) []string {
	names := map[string]struct{}{}
	eachName(f, func(name *string) { names[*name] = struct{}{} })
	return slices.Sorted(maps.Keys(names))
}

func eachName(f *profile.Feedback, visit func(*string)) {
	WalkAll(f, func(function *profile.Function) {
		visit(&function.Name)
		for i := range function.Callers {
			visit(&function.Callers[i].Name)
		}
		for _, line := range function.Body {
			for i := range line.Targets {
				visit(&line.Targets[i].Name)
			}
		}
	})
}
