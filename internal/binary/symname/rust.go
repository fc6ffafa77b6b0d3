package symname

import (
	"slices"
	"strings"
)

const rustHashDigits = 16

// IsRust reports whether a name is mangled by either of Rust's schemes.
func IsRust(name string) bool {
	if !isMangled(name) || name[1] == 'R' {
		return isMangled(name)
	}
	base, _ := cutSuffixes(name)
	return hasRustHash(base)
}

// hasRustHash reports whether a name ends as Rust's legacy scheme ends it.
func hasRustHash(name string) bool {
	at := len(name) - len("17hE") - rustHashDigits
	return at > 3 && name[at:at+3] == "17h" && name[len(name)-1] == 'E' && isHex(name[at+3:len(name)-1])
}

var rustEscapes = []string{"$LT$", "$RF$", "$BP$", "$LP$", "$u7b$", "$u5b$", "$u20$"}

func hasRustEscape(name string) bool {
	return slices.ContainsFunc(rustEscapes, func(escape string) bool { return strings.Contains(name, escape) })
}

func withoutRustHashes(name string) string {
	switch {
	case isMangled(name) && name[1] == 'R':
		return withoutCrateHashes(name)
	case isMangled(name):
		if hasRustHash(name) {
			return name[:len(name)-len("17hE")-rustHashDigits] + "E"
		}
		return name
	case !strings.Contains(name, "::"):
		return name
	}
	if at := len(name) - len("::h") - rustHashDigits; at > 0 && name[at:at+3] == "::h" && isHex(name[at+3:]) {
		return name[:at]
	}
	return withoutBracketedHashes(name)
}

// withoutBracketedHashes rewrites "core[8a1f3c0e52d7b946]::fmt" as "core::fmt".
func withoutBracketedHashes(name string) string {
	var plain strings.Builder
	for {
		end := strings.Index(name, "]::")
		if end < 0 {
			return plain.String() + name
		}
		if start := strings.LastIndexByte(name[:end], '['); start > 0 && end-start > 8 && isHex(name[start+1:end]) {
			plain.WriteString(name[:start])
		} else {
			plain.WriteString(name[:end+1])
		}
		name = name[end+1:]
	}
}
