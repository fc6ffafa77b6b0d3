package crosscheck

import (
	"debug/elf"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/profile"
)

// spell reduces a name to what every tool's spelling of it has in common: it is
// demangled, and has no suffix, version, parameters or spaces.
func (q *checker) spell(name string) string {
	spelled, known := q.spellings[name]
	if !known {
		spelled = spell(name)
		q.spellings[name] = spelled
	}
	return spelled
}

func spell(name string) string {
	const maxLengthLog2 = 16
	base, stub := strings.CutSuffix(symname.Identity(name), "@plt")
	if plain, err := demangle.ToString(base, demangle.NoParams, demangle.MaxLength(maxLengthLog2)); err == nil && !symname.IsRust(name) {
		base = symname.WithoutParameters(plain) // a thunk's target keeps them
	} else {
		base = symname.Demangle(base)
		if bare := symname.WithoutParameters(base); bare != base {
			base = withoutReturnType(bare)
		}
	}
	if stub {
		base += "@plt"
	}
	return strings.ReplaceAll(base, " ", "")
}

// withoutReturnType cuts what comes before the name of a template's instance.
func withoutReturnType(name string) string {
	if !strings.HasSuffix(name, ">") || strings.Contains(name, "operator") {
		return name
	}
	for depth, i := 0, len(name)-1; i > 0; i-- {
		switch c := name[i]; {
		case c == '>' || c == ')':
			depth++
		case c == '<' || c == '(':
			depth--
		case c == ' ' && depth == 0:
			return name[i+1:]
		}
	}
	return name
}

// outline drops all that is in brackets, where demanglers differ most.
func outline(spelled string) string {
	depth := 0
	return strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("<({[", r):
			depth++
		case strings.ContainsRune(">)}]", r):
			depth--
		case depth == 0:
			return r
		}
		return -1
	}, spelled)
}

// sameName reports whether two names differ only in spelling. Mangled names
// tell overloads apart, so two of them must match more closely.
func (q *checker) sameName(a, b string) bool {
	if a == b {
		return true
	}
	if strings.HasPrefix(a, "_Z") && strings.HasPrefix(b, "_Z") {
		return symname.Demangle(symname.Identity(a)) == symname.Demangle(symname.Identity(b))
	}
	return q.spell(a) == q.spell(b)
}

// sameInSource also accepts the plain name that DWARF has besides a mangled one:
// it lacks the scopes, and spells template arguments in the compiler's own way.
func (q *checker) sameInSource(ours, theirs string) bool {
	if q.sameName(ours, theirs) {
		return true
	}
	plain := theirs[:strings.IndexAny(theirs+"<", "<#")] // Rust has "{closure#0}"
	demangled := symname.Demangle(ours)
	return demangled != ours && plain != "" && strings.Contains(demangled, plain)
}

func namesOf(symbol *profile.Symbol) []string {
	if symbol == nil {
		return nil
	}
	return append([]string{symbol.Name}, symbol.Aliases...)
}

// isCalled reports whether a name is one of a symbol's.
func (q *checker) isCalled(symbol *profile.Symbol, name string) bool {
	same := func(own string) bool { return q.sameName(own, name) }
	return symbol != nil && (same(symbol.Name) || slices.ContainsFunc(symbol.Aliases, same))
}

// accepts reports whether a name is right for a site that we have named.
func (q *checker) accepts(s *site, name string) bool {
	return q.isCalled(s.Symbol, name) || slices.ContainsFunc(q.synonyms(s), func(other string) bool { return q.sameName(other, name) })
}

// synonyms returns the symbols that are no aliases of a site's function and yet
// are right: a label at its start, and a function within which it is nested.
func (q *checker) synonyms(s *site) (names []string) {
	if s.Symbol == nil || s.binary() == nil {
		return nil
	}
	for _, raw := range q.rawTable(s.binary()).at(s.LinkAddress) {
		if raw.start == s.Symbol.Start || raw.covers(s.LinkAddress) && raw.kind == elf.STT_FUNC {
			names = append(names, raw.name)
		}
	}
	return names
}

// isPlaceholder reports whether perf's name for a stub names no function. It has
// none for a stub whose target a resolver chooses.
func isPlaceholder(name string) bool {
	return name == "@plt" || strings.HasSuffix(name, "@plt") && (strings.HasPrefix(name, "*ABS*") || strings.HasPrefix(name, "offset_0x"))
}

// position writes a source line as perf does. Tools join directories in
// different ways, so only the file's own name counts.
func position(file string, line int) string { return fmt.Sprintf("%s:%d", path.Base(file), line) }

// shown returns a name as the user wants to see it.
func (q *checker) shown(name string) string {
	if q.options.NoDemangle {
		return name
	}
	return symname.Demangle(name)
}
