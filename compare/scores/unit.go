package scores

import (
	"strings"
)

// A scale is a unit as a multiple of its dimension's own unit.
type scale struct {
	dimension string
	factor    float64
}

// scaleOf understands times, sizes and their quotients, such as "MB/s". Any
// other unit is a dimension of its own.
func scaleOf(unit string) scale {
	over, under, quotient := strings.Cut(unit, "/")
	s := simpleScale(over)
	if quotient {
		divisor := simpleScale(under)
		s = scale{s.dimension + "/" + divisor.dimension, s.factor / divisor.factor}
	}
	return s
}

const latin1Microseconds = "\xb5s"

func simpleScale(unit string) scale {
	unit = strings.TrimSpace(unit)
	name := strings.ToLower(unit)
	if unit == latin1Microseconds {
		name = "us"
	}
	if len(name) > 3 {
		name = strings.TrimSuffix(name, "s")
	}
	switch name {
	case "ps", "picosecond":
		return scale{"s", 1e-12}
	case "ns", "nsec", "nanosecond":
		return scale{"s", 1e-9}
	case "us", "µs", "μs", "usec", "microsecond":
		return scale{"s", 1e-6}
	case "ms", "msec", "millisecond":
		return scale{"s", 1e-3}
	case "s", "sec", "second":
		return scale{"s", 1}
	case "min", "minute":
		return scale{"s", 60}
	case "h", "hr", "hour":
		return scale{"s", 3600}
	}
	name = strings.Replace(name, "byte", "b", 1)
	for i, prefix := range []string{"", "k", "m", "g", "t"} {
		switch name {
		case prefix + "b":
			return scale{"B", [...]float64{1, 1e3, 1e6, 1e9, 1e12}[i]}
		case prefix + "ib":
			return scale{"B", float64(int64(1) << (10 * i))}
		}
	}
	return scale{name, 1}
}

// conversion is the factor that turns values in one unit into another.
func conversion(from, to string) (factor float64, ok bool) {
	a, b := scaleOf(from), scaleOf(to)
	return a.factor / b.factor, a.dimension == b.dimension
}

// isUnit reports whether text is surely a unit, and not part of a name.
func isUnit(text string) bool {
	return text == "%" || text == "count" || unitDirection(text) != ""
}

// splitUnit takes the unit off a name such as "time (ms)" or "time_ms".
func splitUnit(text string) (name, unit string) {
	text = withoutStatement(strings.ReplaceAll(strings.ReplaceAll(text, "（", "("), "）", ")"))
	for _, brackets := range []string{"()", "[]"} {
		if open := strings.LastIndexByte(text, brackets[0]); open >= 0 && text[len(text)-1] == brackets[1] {
			unit = strings.TrimSpace(text[open+1 : len(text)-1])
			if isUnit(unit) {
				return strings.TrimSpace(text[:open]), usualSpelling(unit)
			}
		}
	}
	// A lone capital, as in "build_B", is a name. So is the divisor of "ops_per_s".
	if cut := strings.LastIndexAny(text, "_ "); cut > 0 && !strings.HasSuffix(strings.ToLower(text[:cut]), "per") {
		unit = text[cut+1:]
		isPlain := len(unit) > 1 && !isOneOf(unit, "min") || unit == "s" ||
			unit == "S" && text == strings.ToUpper(text) && nameDirection(text[:cut]) != ""
		if dimension := scaleOf(unit).dimension; isPlain && (dimension == "s" || dimension == "B") {
			return text[:cut], usualSpelling(unit)
		}
	}
	return text, ""
}

// usualSpelling undoes the capitals of a time in a database's export, such as "MS".
func usualSpelling(unit string) string {
	if unit == strings.ToUpper(unit) && scaleOf(unit).dimension == "s" && unit != latin1Microseconds {
		return strings.ToLower(unit)
	}
	return unit
}
