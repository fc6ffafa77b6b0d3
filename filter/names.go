package filter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/stream/pattern"
)

// A nameSet holds the names and the globs of Filter.Symbols.
type nameSet struct {
	exact map[string]bool
	globs []*regexp.Regexp
}

// tight removes the spaces that people leave out.
func tight(name string) string { return strings.ReplaceAll(name, ", ", ",") }

func newNameSet(patterns []string) nameSet {
	set := nameSet{exact: map[string]bool{}}
	for _, pattern := range patterns {
		set.exact[tight(pattern)] = true
		if !strings.ContainsAny(pattern, `*?[\`) || pattern == symname.Unknown {
			continue
		}
		// Brackets that make no class, such as [z-a], can still be part of a name.
		if glob, err := regexp.Compile("^" + globExpression(tight(pattern)) + "$"); err == nil {
			set.globs = append(set.globs, glob)
		}
	}
	return set
}

func (s nameSet) hold(name string) bool {
	identity := symname.Identity(name)
	return slices.ContainsFunc([]string{name, identity, symname.Demangle(name), symname.Demangle(identity), symname.Bare(identity)},
		func(spelling string) bool {
			spelling = tight(spelling)
			return s.exact[spelling] || slices.ContainsFunc(s.globs, func(glob *regexp.Regexp) bool { return glob.MatchString(spelling) })
		})
}

var globPart = pattern.Lazy(`(?s)\\.|\[[!^]?[\w-]+\]|.`)

func globExpression(pattern string) string {
	var expression strings.Builder
	depths := symname.Depths(pattern)
	for _, span := range globPart().FindAllStringIndex(pattern, -1) {
		part := pattern[span[0]:span[1]]
		switch {
		case part == "*" && !starOfName(pattern[:span[0]], pattern[span[1]:], depths[span[0]]):
			expression.WriteString(".*")
		case part == "?":
			expression.WriteString(".")
		case len(part) > 1 && part[0] == '[': // a class, or the type of Go's F[int]
			expression.WriteString("(?:" + strings.Replace(part, "[!", "[^", 1) + "|" + regexp.QuoteMeta(part) + ")")
		default:
			expression.WriteString(regexp.QuoteMeta(strings.TrimPrefix(part, `\`)))
		}
	}
	return expression.String()
}

// starOfName tells the star of a pointer or an operator from a glob's, so that a
// pasted f(char*) does not bring in f(char*, int). Within brackets, a glob's
// star is a whole argument, ends the pattern, or follows "::".
func starOfName(before, after string, depth int) bool {
	switch {
	case strings.HasSuffix(before, "operator"):
		return after != ""
	case depth == 0 || after == "" || strings.HasSuffix(before, "::"):
		return false
	}
	return !strings.ContainsAny(before[len(before)-1:], "(<[,") || !strings.ContainsAny(after[:1], ")>],")
}
