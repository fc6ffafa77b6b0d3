package scores

import (
	"slices"
	"strings"
	"unicode"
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
	for _, brackets := range []string{"()", "[]"} {
		if open := strings.LastIndexByte(text, brackets[0]); open >= 0 && text[len(text)-1] == brackets[1] {
			unit = strings.TrimSpace(text[open+1 : len(text)-1])
			if isUnit(unit) {
				return strings.TrimSpace(text[:open]), unit
			}
		}
	}
	// A lone capital, as in "build_B", is a name. So is the divisor of "ops_per_s".
	if cut := strings.LastIndexAny(text, "_ "); cut > 0 && !strings.HasSuffix(strings.ToLower(text[:cut]), "per") {
		unit = text[cut+1:]
		if dimension := scaleOf(unit).dimension; (dimension == "s" || dimension == "B") && (len(unit) > 1 && unit != "min" || unit == "s") {
			return text[:cut], unit
		}
	}
	return text, ""
}

// unitDirection is the direction that a unit implies, or "".
func unitDirection(unit string) Direction {
	dimension := scaleOf(unit).dimension
	switch {
	case strings.HasSuffix(dimension, "/s"):
		return Higher
	case strings.HasSuffix(dimension, "/op"), dimension == "s", dimension == "B", dimension == "j", strings.HasPrefix(dimension, "s/"):
		return Lower
	}
	return nameDirection(unit)
}

// nameDirection is the direction that the words of a name imply, or "".
func nameDirection(name string) Direction {
	name = strings.ToLower(name)
	parts := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	has := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(parts, word) })
	}
	perTime := len(parts) > 1 && parts[len(parts)-2] == "per" && scaleOf(parts[len(parts)-1]).dimension == "s"
	switch {
	case has("smallerisbetter"):
		return Lower
	case perTime, strings.HasSuffix(scaleOf(name).dimension, "/s"),
		has("biggerisbetter throughput bandwidth score scores points fps qps rps tps iops flops mflops gflops mbps gbps mips ipc " +
			"speed speedup"):
		return Higher
	case has("time runtime walltime wall elapsed latency duration seconds ms ns user sys cpu clock size bytes memory rss allocs " +
		"cycles instructions branches miss misses faults switches migrations errors failed errored energy"):
		return Lower
	}
	return ""
}
