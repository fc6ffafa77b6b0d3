package symname

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Unknown stands for code that has no name.
const Unknown = "[unknown]"

// Mangled reports whether a name is a C++ or Rust linker name.
func Mangled(name string) bool {
	return strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "_R")
}

// Bare spells a function as perf report does: demangled, without parameters.
func Bare(name string) string {
	if Mangled(name) {
		return demangle.Filter(name, demangle.NoParams)
	}
	return WithoutParameters(name)
}

// WithoutParameters cuts "(int) const" from a demangled name.
func WithoutParameters(name string) string {
	signature := strings.TrimSuffix(strings.TrimRight(name, " &"), " const")
	if !strings.HasSuffix(signature, ")") || strings.HasSuffix(signature, "operator()") {
		return name
	}
	depth := 0
	for i := len(signature) - 1; i > 0; i-- {
		switch signature[i] {
		case ')':
			depth++
		case '(':
			depth--
			if depth == 0 {
				return signature[:i]
			}
		}
	}
	return name
}
