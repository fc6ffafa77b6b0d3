package scores

import (
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/proflens/proflens/internal/warn"
)

func isGoResult(line string) bool {
	if !strings.HasPrefix(line, "Benchmark") {
		return false
	}
	fields := strings.Fields(line)
	if len(fields) < 4 || len(fields)%2 != 0 {
		return false
	}
	_, countErr := strconv.Atoi(fields[1])
	_, valueErr := strconv.ParseFloat(fields[2], 64)
	return countErr == nil && valueErr == nil && !isNumber(fields[3])
}

// readGo reads the output of "go test -bench". Each unit is a metric.
func (s *source) readGo(lines []string) error {
	s.packages = map[string]string{}
	qualify := func(pkg, name string) string {
		qualified := strings.TrimSpace(pkg + " " + name)
		s.packages[qualified] = pkg
		return qualified
	}
	declared := map[string]Direction{}
	reader := benchfmt.NewReader(strings.NewReader(strings.Join(lines, "\n")), s.Path)
	var unread []int
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			if !strings.Contains(lines[record.Line-1], "--- ") {
				unread = append(unread, record.Line)
			}
		case *benchfmt.UnitMetadata:
			if direction := Direction(record.Value); record.Key == "better" && (direction == Lower || direction == Higher) {
				declared[record.OrigUnit] = direction
			}
		case *benchfmt.Result:
			if err := s.addGoResult(qualify(record.GetConfig("pkg"), record.Name.String()), record); err != nil {
				return err
			}
		}
	}
	if len(unread) > 0 {
		s.warn(warn.GoResultUnread.New(unread[0], len(unread)))
	}
	for key, series := range s.series.all {
		series.Better = declared[key.metric]
	}
	pkg := ""
	for _, line := range lines {
		if name, ok := strings.CutPrefix(line, "pkg: "); ok {
			pkg = name
		} else if _, name, ok := strings.Cut(line, "--- FAIL: Benchmark"); ok {
			s.fail(qualify(pkg, strings.TrimSpace(name)), "")
		}
	}
	return reader.Err()
}

func (s *source) addGoResult(name string, result *benchfmt.Result) error {
	for _, measured := range result.Values {
		value, unit := measured.Value, measured.Unit
		if measured.OrigUnit != "" {
			value, unit = measured.OrigValue, measured.OrigUnit
		}
		if finite(value) == nil {
			s.warn(warn.GoValuesNotFinite.New(unit))
		} else if err := s.add(seriesKey{name, unit, ""}, unit, value); err != nil {
			return err
		}
	}
	return nil
}
