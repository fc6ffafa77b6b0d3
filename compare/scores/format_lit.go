package scores

import (
	"maps"
	"slices"
	"strings"
)

// A litFile is the LLVM test-suite's results.
type litFile struct {
	Tests []struct {
		Name, Code string
		Metrics    map[string]any
	}
}

func (s *source) addLit(file litFile) error {
	for _, test := range file.Tests {
		name := strings.TrimPrefix(test.Name, "test-suite :: ")
		if isOneOf(test.Code, "UNSUPPORTED", "SKIPPED", "EXCLUDED", "XFAIL") {
			continue
		} else if !isOneOf(test.Code, "PASS", "FLAKYPASS", "XPASS") {
			s.fail(name, "")
			continue
		}
		for _, metric := range slices.Sorted(maps.Keys(test.Metrics)) {
			value, isNumber := test.Metrics[metric].(float64)
			if !isNumber || metric == "hash" {
				continue
			}
			key := seriesKey{name, metric, ""}
			if err := s.add(key, litUnit(name, metric), value); err != nil {
				return err
			}
			s.at(key).Secondary = !isOneOf(metric, "exec_time", "compile_time", "size", "size..text", "score")
		}
	}
	return nil
}

func litUnit(test, metric string) string {
	switch {
	case metric == "exec_time" && strings.Contains(test, ".test:"): // a microbenchmark keeps its own unit, which lit drops
		return ""
	case isOneOf(metric, "exec_time", "compile_time", "link_time"):
		return "s"
	case metric == "size", strings.HasPrefix(metric, "size."):
		return "B"
	}
	return ""
}
