package scores

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/internal/warn"
)

func isJSON(lines []string) bool {
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line != "" {
			rest := strings.TrimSpace(line[1:])
			return line[0] == '{' || line[0] == '[' && (rest == "" || strings.ContainsRune("{]-0123456789", rune(rest[0])))
		}
	}
	return false
}

// readJSON reads a sequence of values, each an object or an array of objects or numbers.
func (s *source) readJSON(text string) error {
	decoder := json.NewDecoder(strings.NewReader(quoteNonFinite(text)))
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("line %d: bad JSON: %w", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), err)
		} else if err != nil {
			return fmt.Errorf("the JSON is cut short: %w", err)
		}
		items := []json.RawMessage{value}
		if value[0] == '[' {
			items = nil
			_ = json.Unmarshal(value, &items) // it has just been decoded
		}
		for _, item := range items {
			if err := s.readJSONItem(item); err != nil {
				return err
			}
		}
	}
}

// nonFinite matches strings too, so that what they hold is passed over.
var nonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?(?:NaN|Infinity)`)

// quoteNonFinite makes JSON of the NaN and Infinity that Python and Google Benchmark write.
func quoteNonFinite(text string) string {
	if !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity") {
		return text
	}
	return nonFinite.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return `"NaN"`
	})
}

// readJSONItem tells the formats apart by their keys.
func (s *source) readJSONItem(item json.RawMessage) error {
	var keys map[string]json.RawMessage
	if json.Unmarshal(item, &keys) != nil {
		var value any
		_ = json.Unmarshal(item, &value) // what is no number is reported below
		return s.addJSON(seriesKey{defaultBenchmark, roleValue, ""}, "", value)
	}
	switch {
	case keys["runs"] != nil && keys["metrics"] != nil:
		return decodeWith(item, "proflens bench", s.addSweep)
	case keys["results"] != nil:
		return decodeWith(item, "hyperfine", s.addHyperfine)
	case keys["benchmarks"] != nil:
		return decodeWith(item, "Google Benchmark", s.addGoogleBenchmark)
	case keys["primaryMetric"] != nil:
		return decodeWith(item, "JMH", s.addJMH)
	case keys["platforms"] != nil:
		return decodeWith(item, "crosperf", s.addCrosperfExperiment)
	case keys["test_name"] != nil:
		return decodeWith(item, "crosperf", s.addCrosperfIteration)
	case keys["description"] != nil && keys["value"] != nil:
		return decodeWith(item, "crosperf", s.addCrosperfMeasurement)
	}
	return errNoScores
}

func decodeWith[T any](item json.RawMessage, tool string, add func(T) error) error {
	var value T
	err := json.Unmarshal(item, &value)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it looks like the JSON of %s, but its %s is an unexpected %s", tool, mismatch.Field, mismatch.Value)
	} else if err != nil {
		return err
	}
	return add(value)
}

// addJSON adds a number, a number in a string, or a list of those.
func (s *source) addJSON(key seriesKey, unit string, value any) error {
	switch value := value.(type) {
	case float64:
		return s.add(key, unit, value)
	case string:
		if number, ok := textin.ParseNumber(value, '.'); ok {
			return s.add(key, unit, number)
		}
	case []any:
		for _, item := range value {
			if err := s.addJSON(key, unit, item); err != nil {
				return err
			}
		}
		return nil
	}
	s.warn(warn.JSONValuesNotFinite.New(key.metric))
	return nil
}

func (s *source) addSweep(sweep Sweep) error {
	if s.sweep != nil || len(s.series.keys) > 0 {
		return errors.New("it holds several results of proflens bench; keep each in a file of its own")
	}
	if len(sweep.Runs) == 0 {
		return errors.New("it holds no runs")
	}
	for i := range sweep.Runs {
		if sweep.Runs[i].Values == nil {
			sweep.Runs[i].Values = map[string]*float64{}
		}
	}
	s.sweep = &sweep
	return nil
}
