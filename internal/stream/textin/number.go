package textin

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ParseNumber reads a finite number with the given decimal mark. The other
// mark, a space or an apostrophe may separate its thousands.
func ParseNumber(text string, decimal rune) (float64, bool) {
	text = strings.TrimSuffix(strings.TrimPrefix(text, "\xa0"), "\xa0") // Latin-1's no-break space
	text = strings.Replace(text, "−", "-", 1)
	digits := strings.TrimLeft(text, "+-")
	sign, end := text[:len(text)-len(digits)], len(digits)
	if cut := strings.IndexAny(digits, string(decimal)+"eE"); cut >= 0 {
		end = cut
	}
	whole, ok := ungroup(digits[:end])
	rest := strings.TrimPrefix(digits[end:], string(decimal))
	if !ok || strings.Trim(rest, "0123456789eE+-") != "" || strings.ContainsAny(rest, ".,_") {
		return 0, false
	}
	value, err := strconv.ParseFloat(sign+whole+"."+rest, 64)
	return value, err == nil && !math.IsInf(value, 0)
}

// IsNumber reports whether text is a number with either decimal mark.
func IsNumber(text string) bool {
	_, ok := ParseNumber(text, '.')
	if !ok {
		_, ok = ParseNumber(text, ',')
	}
	return ok
}

// The last two are the no-break space and the apostrophe of Windows-1252.
var groupSeparators = []string{".", ",", "'", "’", "_", " ", "\u202f", "\u2009", "\xa0", "\x92"}

// ungroup removes the separators from digits in groups of three, or in India's twos.
func ungroup(text string) (string, bool) {
	cut := strings.IndexFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	if cut < 0 {
		return text, true
	}
	_, size := utf8.DecodeRuneInString(text[cut:])
	separator := text[cut : cut+size]
	groups := strings.Split(text, separator)
	if !slices.Contains(groupSeparators, separator) || cut == 0 || cut > 3 || text[0] == '0' {
		return "", false
	}
	for i, group := range groups[1:] {
		if strings.Trim(group, "0123456789") != "" || len(group) != 3 && (len(group) != 2 || i == len(groups)-2) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}
