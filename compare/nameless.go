package compare

import (
	"strings"

	"github.com/proflens/proflens/profile"
)

// A function without a name is called by its address, which means nothing in
// another build. It is a row of its own only where every side has its very
// file or its very bytes. The others stay together, as their file's unknown row.

// namelessKeys returns the name by which each such function is matched, or "".
func namelessKeys(sets []*entrySet) map[*profile.NamelessFunction]string {
	sides := map[string]int{}
	for _, set := range sets {
		has := map[string]bool{}
		for _, f := range set.nameless {
			has["build "+f.Build], has["bytes "+f.Digest] = true, true
		}
		for proof := range has {
			sides[proof]++
		}
	}
	keys := map[*profile.NamelessFunction]string{}
	for _, set := range sets {
		for _, f := range set.nameless {
			switch {
			case f.Digest != "" && sides["bytes "+f.Digest] == len(sets):
				keys[f] = "bytes " + f.Digest
			case len(sets) == 1, f.Build != "" && sides["build "+f.Build] == len(sets):
				keys[f] = "build " + f.Build + f.Label[strings.LastIndexByte(f.Label, '+')+1:]
			}
		}
	}
	return keys
}
