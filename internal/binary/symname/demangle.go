// Package symname understands the names of functions: how they are mangled,
// and which parts of them differ from build to build.
package symname

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// maxLengthLog2 cuts off a name whose back-references expand exponentially.
const maxLengthLog2 = 16

// Demangle returns a C++ or Rust name as in the source, followed by its
// suffixes and version as they were. Any other name is returned unchanged.
func Demangle(name string) string {
	if strings.Contains(name, contextSeparator) {
		return eachInContext(name, Demangle)
	}
	if !isMangled(withoutLinkerPrefix(name)) {
		return name
	}
	rest, version := cutVersion(withoutLinkerPrefix(name))
	base, suffixes := cutSuffixes(rest)
	if strings.HasPrefix(base, "_ZN") && !hasRustHash(base) && strings.Contains(base, "$") && hasRustEscape(base) {
		// Identity took the hash away, and the demangler knows Rust by it.
		base = strings.TrimSuffix(base, "E") + "17h0123456789abcdefE"
	}
	if base[1] == 'R' {
		base = withoutCrateHashes(base)
	}
	plain, err := demangle.ToString(base, demangle.MaxLength(maxLengthLog2))
	if err != nil {
		return name
	}
	if base[1] == 'R' {
		// The demangler leaves a separator before a constructor's empty name.
		plain = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSuffix(plain, "::"), "::>", ">"), "::,", ",")
	}
	return plain + suffixes + version
}

// contextSeparator joins the calls by which LLVM's context-sensitive profiles
// name a function: "main:3 @ f:2.1 @ g".
const contextSeparator = " @ "

func eachInContext(context string, change func(string) string) string {
	calls := strings.Split(context, contextSeparator)
	for i, call := range calls {
		end := strings.LastIndexByte(call, ':')
		if end < 0 || i == len(calls)-1 {
			end = len(call)
		}
		calls[i] = change(call[:end]) + call[end:]
	}
	return strings.Join(calls, contextSeparator)
}

func isMangled(name string) bool {
	return len(name) > 2 && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' && 'A' <= name[2] && name[2] <= 'Z')
}

// withoutLinkerPrefix removes what Android puts before the names in its dynamic
// linker. A C name keeps it, because there it may be the programmer's.
func withoutLinkerPrefix(name string) string {
	if rest, found := strings.CutPrefix(name, "__dl_"); found && isMangled(rest) {
		return rest
	}
	return name
}

// cutVersion splits off "@GLIBC_2.2.5", "@@V1" or "@plt".
func cutVersion(name string) (rest, version string) {
	at := strings.IndexByte(name, '@')
	if at <= 0 || strings.ContainsAny(name[at:], " /:()[]<>") {
		return name, ""
	}
	return name[:at], name[at:]
}

// cutSuffixes splits a name at the dot that ends its mangled or source part.
func cutSuffixes(name string) (base, suffixes string) {
	from := 0
	switch {
	case strings.HasPrefix(name, "_ZN"):
		// Rust's legacy names hold dots, so step over the counted parts.
		from = 3
		for from < len(name) && isDigit(name[from]) {
			length := 0
			for ; from < len(name) && isDigit(name[from]) && length < len(name); from++ {
				length = 10*length + int(name[from]-'0')
			}
			from = min(from+length, len(name))
		}
	case !isMangled(name) && isDemangled(name):
		from = strings.LastIndexAny(name, ":)>]} ") + 1
	}
	dot := strings.IndexByte(name[from:], '.')
	if dot < 0 || from+dot == 0 {
		return name, ""
	}
	return name[:from+dot], name[from+dot:]
}

// isDemangled reports whether a name reads as C++ or Rust. In Go's names a dot
// comes before any such punctuation.
func isDemangled(name string) bool {
	first := strings.IndexAny(name, ".:(<[ ")
	return first >= 0 && name[first] != '.' && !strings.HasPrefix(name, "type:") && !strings.HasPrefix(name, "go:")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789") == "" }

func isHex(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789abcdef") == "" }
