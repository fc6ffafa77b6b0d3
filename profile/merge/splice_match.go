package merge

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/stream/pattern"
)

// Match returns the records that the patterns name. A pattern that is a
// function's linkage name stands for that one alone. Any other is a glob, whose
// * also matches a slash, for the linkage name or the demangled one, with or
// without parameters. A pattern that matches nothing is an error.
func (s *Splicer) Match(patterns []string) ([]Record, error) {
	if len(patterns) == 0 {
		return nil, errors.New("a splice needs a function to take")
	}
	index := make(map[string]int, len(s.Records))
	for i, record := range s.Records {
		index[record.Name] = i
	}
	var matched []int
	for _, pattern := range patterns {
		found, err := s.match(pattern, index)
		if err != nil {
			return nil, fmt.Errorf("--take %s: %w", pattern, err)
		}
		matched = append(matched, found...)
	}
	slices.Sort(matched)
	var records []Record
	for _, i := range slices.Compact(matched) {
		records = append(records, s.Records[i])
	}
	return records, nil
}

func (s *Splicer) match(pattern string, index map[string]int) (found []int, err error) {
	for _, name := range []string{pattern, feedback.HashName(pattern)} {
		if i, ok := index[name]; ok {
			return []int{i}, nil
		}
	}
	glob, err := compileGlob(pattern)
	if err != nil {
		return nil, err
	}
	for i, record := range s.Records {
		names := spellings(record.Name)
		for _, other := range s.otherNames[record.Name] {
			names = append(names, spellings(other)...)
		}
		if slices.Contains(names, pattern) || instrumented.IsLabelOf(record.Name, pattern) || slices.ContainsFunc(names, glob.MatchString) {
			found = append(found, i)
		}
	}
	if len(found) == 0 && s.unnamed {
		return nil, errors.New("no function is known by such a name, and a .gcda file holds no names; " +
			"give the instrumented program with --binary, or a label that proflens top lists")
	}
	if len(found) == 0 {
		return nil, errors.New("neither profile has such a function; proflens top lists their names")
	}
	return found, nil
}

// IsOf reports whether this is the record of the function with a linkage name.
func (r Record) IsOf(name string) bool {
	return r.Name == name || strings.HasPrefix(r.Name, name+"/") && boltLocal().FindString(r.Name) == r.Name[len(name):] ||
		r.Name[0] <= '9' && r.Name == feedback.HashName(name) ||
		strings.HasSuffix(r.Name, ";"+name) || instrumented.IsLabelOf(r.Name, name)
}

var (
	// boltLocal is the end of BOLT's name for a static function: "step/vm.c/1".
	boltLocal = pattern.Lazy(`(/[^/]+)?/\d+$`)
	globToken = pattern.Lazy(`(?s)\\.|\[[!^]?[^\]]+\]|.`)
)

// spellings lists what people may call the function that a record is named for.
func spellings(name string) []string {
	plain := symname.InLLVMProfile(boltLocal().ReplaceAllString(name, ""))
	plain, _, _ = strings.Cut(plain, ".__uniq.")
	return []string{name, plain, symname.Demangle(plain), symname.Bare(plain)}
}

func compileGlob(pattern string) (*regexp.Regexp, error) {
	expression := globToken().ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "*":
			return ".*"
		case token == "?":
			return "."
		case len(token) > 1 && token[0] == '\\':
			return regexp.QuoteMeta(token[1:])
		case len(token) > 1 && token[0] == '[':
			// A generic's "[...]" and an array's "[4]" are more often meant as they stand.
			return "(?:" + strings.Replace(token, "[!", "[^", 1) + "|" + regexp.QuoteMeta(token) + ")"
		}
		return regexp.QuoteMeta(token)
	})
	glob, err := regexp.Compile("(?s)^" + expression + "$")
	if err != nil {
		return nil, errors.New(`it is no valid glob; write \[ for a bracket`)
	}
	return glob, nil
}
