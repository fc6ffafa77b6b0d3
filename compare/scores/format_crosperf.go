package scores

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/internal/warn"
)

func isCrosperfJSON(o object) bool {
	return hasKeys("platforms", "data")(o) || hasKeys("test_name")(o) || hasKeys("description", "value")(o)
}

// crosperfJSON is any of its three forms.
type crosperfJSON struct {
	crosperfExperiment
	crosperfIteration
	crosperfMeasurement
}

func (s *source) addCrosperfJSON(c crosperfJSON) error {
	switch {
	case c.Platforms != nil:
		return s.addCrosperfExperiment(c.crosperfExperiment)
	case c.Value != nil && c.Results == nil:
		return s.addCrosperfMeasurement(c.crosperfMeasurement)
	}
	return s.addCrosperfIteration(c.crosperfIteration)
}

// A crosperfExperiment is the input of crosperf's generate_report. For each
// benchmark, it has each platform's runs.
type crosperfExperiment struct {
	Platforms []string
	Data      map[string][][]map[string]any
}

func (s *source) addCrosperfExperiment(experiment crosperfExperiment) error {
	for _, benchmark := range slices.Sorted(maps.Keys(experiment.Data)) {
		platforms := experiment.Data[benchmark]
		if len(platforms) != len(experiment.Platforms) {
			return fmt.Errorf("%s has runs for %d platforms, but %d are named", benchmark, len(platforms), len(experiment.Platforms))
		}
		for i, runs := range platforms {
			for _, run := range runs {
				passed := len(run) > 0 && (run["retval"] == nil || run["retval"] == 0.0)
				if err := s.addCrosperfIteration(crosperfIteration{benchmark, experiment.Platforms[i], &passed, run}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// A crosperfIteration is an element of crosperf's JSON report.
type crosperfIteration struct {
	Benchmark string `json:"test_name"`
	Label     string
	Pass      *bool
	Results   map[string]any `json:"detailed_results"`
}

func (s *source) addCrosperfIteration(run crosperfIteration) error {
	if run.Pass != nil && !*run.Pass {
		s.fail(run.Benchmark, run.Label)
		return nil
	}
	for _, metric := range slices.Sorted(maps.Keys(run.Results)) {
		value := run.Results[metric]
		_, unit := splitUnit(metric)
		if pair, ok := value.([]any); ok && len(pair) == 2 { // Telemetry's value and unit
			if named, ok := pair[1].(string); ok {
				value, unit = pair[0], cmp.Or(named, unit)
			}
		}
		if text, ok := value.(string); metric == "retval" || ok && !isNumber(text) {
			continue
		}
		if err := s.addJSON(seriesKey{run.Benchmark, metric, run.Label}, unit, value); err != nil {
			return err
		}
	}
	return nil
}

// A crosperfMeasurement is a line of a test's perf_measurements.
type crosperfMeasurement struct {
	Description, Graph, Units string
	Value                     any
	HigherIsBetter            *bool `json:"higher_is_better"`
}

func (s *source) addCrosperfMeasurement(m crosperfMeasurement) error {
	key := seriesKey{m.Description, cmp.Or(m.Units, roleValue), ""}
	if m.Graph != "" && m.Graph != m.Description {
		key.benchmark = m.Graph + " " + m.Description
	}
	if m.HigherIsBetter != nil {
		// The flag defaults to true, so a name such as num_failed says more.
		s.at(key).Better = Lower
		if *m.HigherIsBetter {
			s.at(key).Better = cmp.Or(nameDirection(m.Description), Higher)
		}
	}
	return s.addJSON(key, m.Units, m.Value)
}

func isCrosperfCache(lines []string) bool { return strings.HasPrefix(lines[0], "S'") }

// readCrosperfCache reads the CSV in the first string of a cached result, which is a Python pickle.
func (s *source) readCrosperfCache(lines []string) error {
	pickled := strings.TrimSuffix(strings.TrimPrefix(lines[0], "S'"), "'")
	text := strings.NewReplacer(`\r`, "", `\n`, "\n", `\t`, "\t", `\'`, "'", `\\`, `\`).Replace(pickled)
	s.Columns = Metrics
	return s.readTable(strings.Split(text, "\n"))
}

func isCrosperfHeader(line string) bool {
	return strings.Contains(line, "Amean") && strings.Contains(line, "StdDev") && !strings.ContainsAny(line, ",;")
}

type crosperfSide struct {
	label          string
	passed, failed int
}

// readCrosperfTables reads printed tables: a line that names the benchmark, one
// of labels, one of column names, and a row for each metric.
func (s *source) readCrosperfTables(lines []string) error {
	title := regexp.MustCompile(`Benchmark:\s*(.*?);\s*Iterations:\s*(\d+)`)
	benchmark, iterations, previous := defaultBenchmark, 0, ""
	var sides []crosperfSide
	var columns []string
	for i, line := range lines {
		var err error
		line = strings.TrimSpace(line)
		switch {
		case line == "":
			continue
		case title.MatchString(line):
			match := title.FindStringSubmatch(line)
			benchmark, columns = match[1], nil
			iterations, _ = strconv.Atoi(match[2]) // 0 is reported below
		case isCrosperfHeader(line):
			columns = strings.Fields(strings.TrimPrefix(line, "Keys"))
			sides, err = crosperfSides(previous, iterations, strings.Count(line, "Amean"))
			for _, side := range sides {
				s.at(seriesKey{benchmark, "", side.label}).Failed = side.failed
			}
		case strings.HasPrefix(line, "---"), strings.HasPrefix(line, "==="), strings.Contains(line, "(pass:"):
			columns = nil
		case columns != nil:
			err = s.addCrosperfRow(benchmark, sides, columns, strings.Fields(line))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
		previous = line
	}
	return nil
}

func crosperfSides(line string, iterations, want int) ([]crosperfSide, error) {
	line = strings.TrimPrefix(line, "keys")
	var sides []crosperfSide
	for _, match := range regexp.MustCompile(`\s*(.+?)\s*\(pass:\s*(\d{1,9})\s+fail:\s*(\d{1,9})\)`).FindAllStringSubmatch(line, -1) {
		passed, _ := strconv.Atoi(match[2]) // both are digits
		failed, _ := strconv.Atoi(match[3])
		sides = append(sides, crosperfSide{match[1], passed, failed})
	}
	if sides == nil && iterations > 0 {
		for _, label := range strings.Fields(line) {
			sides = append(sides, crosperfSide{label: label, passed: iterations})
		}
	}
	if len(sides) != want {
		return nil, errors.New("the line above should name each side with its count, as in \"base (pass:5 fail:0)\"")
	}
	return sides, nil
}

func (s *source) addCrosperfRow(benchmark string, sides []crosperfSide, columns, fields []string) error {
	nameLength := len(fields) - len(columns)
	isText := func(cell string) bool { return !isNumber(cell) && !isAbsent(cell) }
	if nameLength < 1 || slices.ContainsFunc(fields[nameLength:], isText) {
		if slices.ContainsFunc(fields, func(cell string) bool { return strings.HasSuffix(cell, "%") }) {
			s.warn(warn.CrosperfRowShort.New(fields[0], benchmark))
		}
		return nil
	}
	metric, cells := strings.Join(fields[:nameLength], " "), fields[nameLength:]
	_, unit := splitUnit(metric)
	side := -1
	for i, column := range columns[:len(columns)-1] {
		if column != "Amean" {
			continue
		}
		side++
		mean, hasMean := textin.ParseNumber(cells[i], '.')
		population, hasSD := textin.ParseNumber(cells[i+1], '.')
		n := float64(sides[side].passed)
		if metric == "retval" || !hasMean || n == 0 || n > 1 && (!hasSD || columns[i+1] != "StdDev") {
			continue
		}
		sd := population * math.Sqrt(n/max(1, n-1))
		if err := s.addSummary(seriesKey{benchmark, metric, sides[side].label}, unit, n, mean, sd); err != nil {
			return err
		}
	}
	return nil
}
