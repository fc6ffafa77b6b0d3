package scores

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// The roles of columns.
const (
	roleBenchmark = "benchmark"
	roleLabel     = "label"
	roleMetric    = "metric"
	roleUnit      = "unit"
	roleValue     = "value"
	rolePair      = "pair"
	roleStatus    = "status"
	roleIgnore    = "ignore"
	roleSD        = "sd"
	roleCount     = "n"
)

func roleByName(header string) string {
	name, _ := splitUnit(header)
	switch strings.ToLower(strings.NewReplacer(" ", "", "_", "", "-", "", ".", "").Replace(name)) {
	case "benchmark", "benchmarkname", "bench", "test", "testname", "testcase", "workload", "case", "suite", "pagename":
		return roleBenchmark
	case "label", "side", "build", "variant", "config", "configuration", "version", "compiler", "toolchain", "group", "command", "branch",
		"image":
		return roleLabel
	case "metric", "measure", "counter", "event":
		return roleMetric
	case "unit", "units":
		return roleUnit
	case "value", "values", "result", "measurement", "mean", "amean", "average", "avg":
		return roleValue
	case "pair", "block":
		return rolePair
	case "status", "pass", "passed", "retval", "exitcode", "outcome":
		return roleStatus
	case "sd", "stddev", "stdev", "std":
		return roleSD
	case "n", "runs", "samples", "iterations":
		return roleCount
	case "#", "no", "nr", "id", "index", "i", "row", "run", "runid", "iteration", "iter", "trial", "rep", "repeat", "repetition", "round",
		"sample", "seed",
		"date", "timestamp", "note", "notes", "comment", "comments", "counterset", "better", "unnamed:0":
		return roleIgnore
	}
	return ""
}

// A layout is the meaning of a table's columns.
type layout struct {
	names, roles []string
	// meaning is what tells the value columns apart. It is empty if they are repeats.
	meaning Columns
}

func (l *layout) with(role string) []int {
	var columns []int
	for i, r := range l.roles {
		if r == role {
			columns = append(columns, i)
		}
	}
	return columns
}

func (l *layout) has(role string) bool { return slices.Contains(l.roles, role) }

// A census counts what a column holds.
type census struct{ numbers, texts, distinct int }

func takeCensus(rows []row, column int) census {
	var c census
	seen := map[string]bool{}
	for _, r := range rows {
		switch cell := r.Cell(column); {
		case isAbsent(cell), isFailure(cell), r.Count(isFilled) == 1 && !isNumber(cell):
		case isNumber(cell):
			c.numbers, seen[cell] = c.numbers+1, true
		default:
			c.texts, seen[cell] = c.texts+1, true
		}
	}
	c.distinct = len(seen)
	return c
}

func (c census) numeric() bool { return c.numbers >= c.texts }

// layOut gives each column a role: the one asked for, the one its name implies,
// or the one that is left for what it holds.
func (s *source) layOut(names []string, rows []row) (*layout, error) {
	l := &layout{names: names, roles: make([]string, len(names))}
	counts := make([]census, len(names))
	long := false
	for i, name := range names {
		counts[i] = takeCensus(rows, i)
		long = long || roleByName(name) == roleValue && counts[i].numeric()
	}
	for i, name := range names {
		l.roles[i] = likelyRole(name, counts[i], long)
	}
	// bench writes its parameters between the label and these, and they are in the benchmark's name too.
	end := max(slices.Index(names, "counter_set"), slices.Index(names, "failed"))
	if end >= 2 && names[0] == "benchmark" && names[1] == "label" {
		for i := 2; i <= end; i++ {
			l.roles[i] = roleIgnore
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Roles)) {
		at := slices.Index(names, name)
		if at < 0 || !isOneOf(s.Roles[name], roleBenchmark, roleLabel, roleMetric, roleUnit, roleValue, rolePair, roleStatus, roleIgnore) {
			return nil, fmt.Errorf("--column %s=%s: the columns are %s, and the roles are benchmark, label, metric, unit, value, "+
				"pair, status and ignore",
				name, s.Roles[name], words.List(names, 12))
		}
		if s.Roles[name] == roleLabel { // it replaces any guess
			for _, guess := range l.with(roleLabel) {
				l.roles[guess] = ""
			}
		}
		l.roles[at] = strings.ToLower(s.Roles[name])
	}
	s.guessRoles(l, counts)
	if !l.has(roleValue) {
		return nil, unknownFormat("none of its columns, %.200s, holds values", words.List(names, 6))
	}
	s.chooseMeaning(l)
	return l, nil
}

// likelyRole doubts a name where the cells do not fit it: in a wide table, a
// side may well be called "test" or "benchmark".
func likelyRole(name string, c census, long bool) string {
	role := roleByName(name)
	switch {
	case name == "" && (c.numeric() || c.distinct == 0):
		return roleIgnore
	case role == roleValue && !c.numeric():
		return roleStatus
	case (role == roleBenchmark || role == roleLabel) && c.numeric() && !long && !isOneOf(name, "label"):
		return ""
	case c.numeric() && isOneOf(name, "threads", "cores", "jobs", "procs", "ranks", "nodes"):
		return roleBenchmark
	}
	return role
}

func (s *source) guessRoles(l *layout, counts []census) {
	long := l.has(roleValue)
	var texts []int
	for i, role := range l.roles {
		switch c := counts[i]; {
		case role != "":
		case c.numeric() && !long:
			l.roles[i] = roleValue
		case c.numeric() && (l.has(roleSD) || nameDirection(l.names[i]) != "" && !isOneOf(l.names[i], "size")):
			l.roles[i] = roleIgnore
			s.warn(warn.ValueColumnUnread.New(l.names[i]))
		default:
			texts = append(texts, i)
		}
	}
	for _, i := range slices.Backward(texts) {
		c, oneMetric := counts[i], len(l.with(roleValue)) == 1 || l.areRepeats() || l.areMetrics()
		unique := c.distinct == c.numbers+c.texts
		switch {
		case !l.has(roleLabel) && oneMetric && !c.numeric() && c.distinct > 1 && (!unique || l.areRepeats() || l.has(roleSD)):
			l.roles[i] = roleLabel
		case unique && (l.has(roleBenchmark) || l.has(roleLabel)), c.distinct <= 1 && l.has(roleBenchmark):
			l.roles[i] = roleIgnore
		default:
			l.roles[i] = roleBenchmark
		}
	}
	// Of several likely labels, the one called so is the side. The rest tell benchmarks apart.
	named := slices.IndexFunc(l.names, func(name string) bool { return isOneOf(name, "label") })
	if named >= 0 && l.roles[named] == roleLabel {
		for _, i := range l.with(roleLabel) {
			if i != named {
				l.roles[i] = roleIgnore
				s.warn(warn.NameColumnUnread.New(l.names[i]))
			}
		}
	}
}

func (s *source) chooseMeaning(l *layout) {
	switch {
	case l.areRepeats() && (s.Columns == "" || l.has(roleLabel)):
	case l.has(roleLabel), len(l.with(roleValue)) == 1:
		l.meaning = Metrics
	case s.Columns != "":
		l.meaning = s.Columns
	case l.areMetrics():
		l.meaning = Metrics
		s.warn(warn.ColumnsAsMetrics.New())
	default:
		l.meaning = Sides
	}
}

// areRepeats reports whether the value columns are numbered runs, as in "run1,run2".
func (l *layout) areRepeats() bool {
	columns := l.with(roleValue)
	return len(columns) > 1 && !slices.ContainsFunc(columns, func(i int) bool {
		name, _ := splitUnit(l.names[i])
		stem := strings.TrimRight(name, "0123456789")
		return stem == name || !isOneOf(strings.TrimRight(stem, " _-#"), "", "run", "iter", "iteration", "trial", "rep", "sample", "value",
			"column")
	})
}

// areMetrics reports whether the value columns are named as "time" and "rss"
// are, and not as "old_time" and "new_time" or as builds.
func (l *layout) areMetrics() bool {
	seen := map[string]bool{}
	for _, i := range l.with(roleValue) {
		name, _ := splitUnit(l.names[i])
		if nameDirection(name) == "" {
			return false
		}
		for _, word := range strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if seen[word] && !isOneOf(word, "misses", "cache", "miss", "rate") && len(l.with(roleValue)) == 2 &&
				!isOneOf(name, "user time", "cpu time", "cpu_time") {
				return false
			}
			seen[word] = true
		}
	}
	return true
}
