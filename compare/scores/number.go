package scores

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/proflens/proflens/internal/stream/textin"
)

// cutUnit splits a cell such as "12.5 ms".
func cutUnit(cell string) (number, unit string) {
	end := strings.LastIndexAny(cell, "0123456789") + 1
	unit = strings.TrimSpace(strings.TrimPrefix(cell[end:], "\xa0")) // Latin-1's no-break space
	isWord := strings.IndexFunc(unit, unicode.IsLetter) == 0 || strings.HasPrefix(unit, latin1Microseconds)
	if end == 0 || unit != "%" && !isWord || !isUnit(unit) {
		return cell, ""
	}
	return cell[:end], unit
}

// isNumber reports whether a cell is a number in either style, with or without a unit.
func isNumber(cell string) bool {
	number, _ := cutUnit(cell)
	return textin.IsNumber(number)
}

// A notation learns a file's decimal mark from the numbers that can be read only one way.
type notation struct {
	given rune
	// distrustPoint is set where 1.234 may well be a thousand and more.
	distrustPoint bool
	// point and comma are the numbers that show each mark.
	point, comma string
}

func (n *notation) learn(cell string) {
	number, _ := cutUnit(cell)
	value, withPoint := textin.ParseNumber(number, '.')
	switch _, withComma := textin.ParseNumber(number, ','); {
	case withPoint && !withComma:
		n.point = cmp.Or(n.point, cell)
	case withComma && !withPoint:
		n.comma = cmp.Or(n.comma, cell)
	case withPoint && len(number) == 3 && value >= 500: // as in 987 beside 1.012
		n.distrustPoint = true
	}
}

func (n *notation) parse(number string) (float64, error) {
	if n.given != 0 {
		if value, ok := textin.ParseNumber(number, n.given); ok {
			return value, nil
		}
		return 0, fmt.Errorf("%q is not a number with %q as its decimal mark", number, n.given)
	}
	asPoint, withPoint := textin.ParseNumber(number, '.')
	asComma, withComma := textin.ParseNumber(number, ',')
	switch {
	case !withPoint && !withComma:
		return 0, fmt.Errorf("%q is not a number", number)
	case !withComma, withPoint && asPoint == asComma:
		return asPoint, nil
	case !withPoint, n.comma != "" && n.point == "":
		return asComma, nil
	case n.comma == "" && (n.point != "" || !n.distrustPoint && !strings.Contains(number, ",")):
		return asPoint, nil
	}
	return 0, fmt.Errorf("%q is ambiguous: it is %g with a decimal point, and %g with a decimal comma; "+
		"say which with --decimal point or --decimal comma",
		number, asPoint, asComma)
}

// isAbsent reports whether a cell says that there is no value.
func isAbsent(cell string) bool {
	isDash := cell == "\x96" || cell == "\x97" // in Windows-1252
	return isDash || isOneOf(strings.TrimLeft(cell, "+-"), "", "na", "n/a", "#n/a", "nan", "inf", "infinity", "null", "none", "–", "—", "?")
}

// isFailure reports whether a cell says that its run failed.
func isFailure(cell string) bool {
	return isOneOf(cell, "fail", "failed", "failure", "error", "timeout", "timed out", "crash", "crashed", "dnf")
}

func isOneOf(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(text, word) })
}
