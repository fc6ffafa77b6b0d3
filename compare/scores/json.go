package scores

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/internal/stream/words"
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
func (s *source) readJSON(lines []string) error {
	text := strings.Join(lines, "\n")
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
var nonFinite = pattern.Lazy(`"(?:[^"\\]|\\.)*"|-?(?:NaN|Infinity)`)

// quoteNonFinite makes JSON of the NaN and Infinity that Python and Google Benchmark write.
func quoteNonFinite(text string) string {
	if !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity") {
		return text
	}
	return nonFinite().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return `"NaN"`
	})
}

// An object is JSON whose values have not been decoded.
type object map[string]json.RawMessage

func hasKeys(keys ...string) func(object) bool {
	return func(o object) bool { return !slices.ContainsFunc(keys, func(key string) bool { return o[key] == nil }) }
}

// listsWith is the signature of an object with a list in which an object has a key.
func listsWith(list, key string) func(object) bool {
	return func(o object) bool {
		var items []object
		return json.Unmarshal(o[list], &items) == nil && slices.ContainsFunc(items, hasKeys(key))
	}
}

func isFloat(value any) bool {
	_, ok := value.(float64)
	return ok
}

func hasWords(value any) bool {
	switch value := value.(type) {
	case string:
		return !isResult(value)
	case []any:
		return slices.ContainsFunc(value, hasWords)
	}
	return false
}

// readJSONItem tells the formats apart by their keys.
func (s *source) readJSONItem(item json.RawMessage) error {
	var o object
	if item[0] != '{' || json.Unmarshal(item, &o) != nil {
		var value any
		_ = json.Unmarshal(item, &value) // what is no number is reported below
		if s.Format == "" && hasWords(value) {
			s.format = numbersFormat // so that no other format is tried
			return unknownFormat("it is JSON with other values than numbers")
		}
		s.format = cmp.Or(s.format, numbersFormat)
		return s.addJSON(seriesKey{defaultBenchmark, roleValue, ""}, "", value)
	}
	for _, f := range formats {
		if f.inObject != nil && (s.Format == f.name || s.Format == "" && f.inObject(o)) {
			s.format = cmp.Or(s.format, f.name)
			return f.readObject(s, item)
		}
	}
	return unknownFormat("it is JSON of another kind, with the keys [%.200s]", words.List(slices.Sorted(maps.Keys(o)), 6))
}

func decode(item []byte, format string, value any) error {
	err := json.Unmarshal(item, value)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it looks like %s, but its %s is an unexpected %s", format, mismatch.Field, mismatch.Value)
	}
	return err
}

// addJSON adds a number, a number in a string, or a list of those.
func (s *source) addJSON(key seriesKey, unit string, value any) error {
	if numbers := s.numbersIn(key.metric, value); len(numbers) > 0 {
		return s.add(key, unit, numbers...)
	}
	return nil
}

func (s *source) numbersIn(metric string, value any) (numbers []float64) {
	switch value := value.(type) {
	case float64:
		return []float64{value}
	case string:
		if number, ok := textin.ParseNumber(value, '.'); ok {
			return []float64{number}
		}
	case []any:
		for _, item := range value {
			numbers = append(numbers, s.numbersIn(metric, item)...)
		}
		return numbers
	}
	s.warn(warn.JSONValuesNotFinite.New(metric))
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
