package textin

import (
	"strings"
	"unicode"
)

// IsProse reports whether a line reads like part of a sentence: many words, and nearly all of them plain.
func IsProse(line string) bool {
	var all, plain int
	for word := range strings.FieldsSeq(line) {
		all++
		word = strings.Trim(word, `.,;:!?()"'`+"`")
		if word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '\'' }) {
			plain++
		}
	}
	return plain >= 8 && 5*plain >= 4*all
}

// IsDocument reports whether so much of a text is prose that any figures in it
// are mere examples. A tool's own advice is short, or it repeats itself.
func IsDocument(lines []string) bool {
	prose, filled := map[string]bool{}, 0
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			filled++
		}
		if !strings.HasPrefix(line, "#") && IsProse(line) {
			prose[line] = true
		}
	}
	return len(prose) >= 16 && 20*len(prose) >= filled
}
