package symname

import "strings"

// Identity returns the name that a function has in every build: without the
// suffixes of its parts and clones, those that make a local name unique, its
// version, or Rust's hashes. A stub keeps its "@plt".
func Identity(name string) string {
	if strings.IndexByte(name, '@') >= 0 && strings.Contains(name, contextSeparator) {
		return eachInContext(name, Identity)
	}
	return withoutRustHashes(strip(withoutLinkerPrefix(name), part|unique))
}

// Parent returns the symbol that a cold part or a clone was made from. Unlike
// Identity, it keeps apart the functions of one build.
func Parent(name string) string { return strip(name, part) }

// strip removes the version and the suffixes of some kinds.
func strip(name string, unwanted suffixKind) string {
	if !strings.Contains(name, ".") && !strings.Contains(name, "@") && !strings.Contains(name, "/") && !strings.HasSuffix(name, ")") {
		return name
	}
	rest, version := cutVersion(unbracket(name))
	base, suffixes := cutSuffixes(withoutBOLTMarks(rest))
	kept, allKnown := filterSuffixes(suffixes, unwanted)
	if !allKnown && !isMangled(base) && !isDemangled(base) {
		// Go's names are full of dots, and only the ABI's mark is a suffix.
		return strings.TrimSuffix(strings.TrimSuffix(name, ".abi0"), ".abiinternal")
	}
	if strings.HasSuffix(version, "@plt") {
		kept += "@plt"
	}
	return base + kept
}

func filterSuffixes(suffixes string, unwanted suffixKind) (kept string, allKnown bool) {
	allKnown = true
	for suffixes != "" {
		word, rest := nextWord(suffixes)
		kind, numbered := classify(word)
		if isNumber(word) {
			// LLVM numbers the local functions that clash in a link-time module.
			kind = unique
		} else if number, after := nextWord(rest); isNumber(number) || numbered && isHex(strings.ToLower(number)) && len(number) >= 8 {
			rest = after
		} else if numbered {
			kind = 0
		}
		if kind&unwanted == 0 {
			kept += suffixes[:len(suffixes)-len(rest)]
		}
		allKnown, suffixes = allKnown && kind != 0, rest
	}
	return kept, allKnown
}

// nextWord splits ".a.b" into "a" and ".b".
func nextWord(suffixes string) (word, rest string) {
	word, _, _ = strings.Cut(strings.TrimPrefix(suffixes, "."), ".")
	return word, suffixes[min(len(word)+1, len(suffixes)):]
}

// unbracket rewrites a demangler's "f() [clone .cold]" or "f() (.cold)" as "f().cold".
func unbracket(name string) string {
	for _, form := range [...][2]string{{" [clone .", "]"}, {" (.", ")"}} {
		if !strings.HasSuffix(name, form[1]) {
			continue
		}
		if at := strings.LastIndex(name, form[0]); at > 0 && !strings.HasPrefix(name[at:], " (..") {
			return unbracket(name[:at]) + name[at+len(form[0])-1:len(name)-1]
		}
	}
	return name
}

// withoutBOLTMarks removes what BOLT adds to a local function's name, "/1" or
// "/file.c/1", and to one with aliases, "(*2)".
func withoutBOLTMarks(name string) string {
	if open, closed := strings.CutSuffix(name, ")"); closed {
		rest, found := strings.CutSuffix(strings.TrimRight(open, "0123456789"), "(*")
		if found && rest != "" && len(rest)+len("(*") < len(open) {
			name = rest
		}
	}
	if strings.IndexByte(name, '/') < 0 {
		return name
	}
	last := strings.LastIndexByte(name, '/')
	if last <= 0 || strings.ContainsAny(name, " :") {
		return name
	}
	number, suffixes := nextWord(name[last+1:] + ".")
	if !isNumber(number) {
		return name
	}
	suffixes = strings.Trim(suffixes, ".")
	if suffixes != "" {
		suffixes = "." + suffixes
	}
	return name[:strings.IndexByte(name, '/')] + suffixes
}
