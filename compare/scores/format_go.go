package scores

import (
	"slices"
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
	// The results of one -count stand together, and come from one process.
	stretches, previous, previousLine := map[string]int{}, "", 0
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
			name := qualify(record.GetConfig("pkg"), record.Name.String())
			_, line := record.Pos()
			if name != previous || slices.ContainsFunc(lines[previousLine:min(line, len(lines))], separatesGoRuns) {
				stretches[name]++
			}
			previous, previousLine = name, min(line, len(lines))
			if err := s.addGoResult(name, record); err != nil {
				return err
			}
		}
	}
	if len(unread) > 0 {
		s.warn(warn.GoResultUnread.New(unread[0], len(unread)))
	}
	for key, series := range s.series.all {
		series.stated, series.oneProcess = declared[key.metric], stretches[key.benchmark] == 1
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

// separatesGoRuns tells the start or end of a process from what a benchmark logs.
func separatesGoRuns(line string) bool {
	first, _, _ := strings.Cut(strings.ReplaceAll(line, "\t", " "), " ")
	return slices.Contains([]string{"goos:", "pkg:", "PASS", "FAIL", "ok"}, first)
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

func isGoEvent(line string) bool {
	return strings.HasPrefix(line, "{") && strings.Contains(line, `"Action"`)
}

func isGoJSON(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return isGoEvent(line) && strings.Contains(line, `"Output"`) })
}

// readGoJSON puts the text together again. An event may hold part of a line, and packages may interleave.
func (s *source) readGoJSON(lines []string) error {
	var outputs ordered[string, strings.Builder]
	for i, line := range lines {
		var event struct{ Package, Output string }
		if !isGoEvent(line) {
			continue
		} else if err := decode([]byte(line), "go test -json", &event); err != nil {
			return atLine(i+1, err)
		}
		outputs.at(event.Package).WriteString(event.Output)
	}
	var text []string
	for _, output := range outputs.all {
		text = append(text, strings.Split(output.String(), "\n")...)
	}
	return s.readGo(text)
}
