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
	return cell[:end], usualSpelling(unit)
}

// cutSpread splits a cell such as "12.5 ± 0.3 ms", and gives the mean its unit.
func cutSpread(cell string) (mean, spread string) {
	for _, sign := range plusMinus {
		if before, after, found := strings.Cut(cell, sign); found && before != "" {
			mean, spread = strings.TrimSpace(strings.TrimRight(before, "( ")), strings.TrimSpace(strings.TrimRight(after, ")"))
			_, own := cutUnit(mean)
			if _, shared := cutUnit(spread); own == "" && shared != "" && shared != "%" {
				mean += " " + shared
			}
			return mean, spread
		}
	}
	return cell, ""
}

// The last is Latin-1's.
var plusMinus = []string{"±", "+/-", "+-", "\xb1"}

// quantityIn reads a number that a tool printed without grouping, and converts it from its own unit.
func quantityIn(unit, number, own string) (float64, error) {
	value, isNumber := textin.ParseNumber(strings.Replace(number, ",", ".", 1), '.')
	factor, converts := conversion(own, unit)
	if !isNumber || !converts {
		return 0, fmt.Errorf("%q is not a figure that can be read", strings.TrimSpace(number+" "+own))
	}
	return value * factor, nil
}

// isNumber reports whether a cell is a number in either style, with or without a unit and a spread.
func isNumber(cell string) bool {
	mean, spread := cutSpread(cell)
	number, _ := cutUnit(mean)
	deviation, _ := cutUnit(spread)
	return textin.IsNumber(number) && (spread == "" || textin.IsNumber(deviation))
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
	cell, _ = cutSpread(cell)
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
