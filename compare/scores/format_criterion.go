package scores

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/warn"
)

// A criterionSample has the total time of each batch of iterations.
type criterionSample struct{ Iters, Times []float64 }

// criterionKey reads the path criterion/BENCHMARK/BASELINE/FILE, since the file names neither.
func (s *source) criterionKey() seriesKey {
	parts := strings.Split(filepath.ToSlash(s.Path), "/")
	for at := len(parts) - 4; at >= 0; at-- {
		if parts[at] == "criterion" {
			return seriesKey{strings.Join(parts[at+1:len(parts)-2], "/"), "time", parts[len(parts)-2]}
		}
	}
	return seriesKey{defaultBenchmark, "time", ""}
}

func (s *source) addCriterionSample(sample criterionSample) error {
	return s.addCriterion(s.criterionKey(), "ns", sample)
}

func (s *source) addCriterion(key seriesKey, unit string, sample criterionSample) error {
	if len(sample.Iters) != len(sample.Times) {
		return fmt.Errorf("it has %d times for %d counts of iterations", len(sample.Times), len(sample.Iters))
	}
	values := slices.Clone(sample.Times)
	for i := range values {
		values[i] /= sample.Iters[i]
	}
	return s.addIterations(key, unit, values)
}

type criterionEstimate struct {
	Value    float64 `json:"point_estimate"`
	StdError float64 `json:"standard_error"`
}

type criterionEstimates struct {
	Mean criterionEstimate
	SD   criterionEstimate `json:"std_dev"`
}

// addCriterionEstimates works out the count from the SD and the standard error.
func (s *source) addCriterionEstimates(e criterionEstimates) error {
	n := 1.0
	if e.Mean.StdError > 0 {
		root := e.SD.Value / e.Mean.StdError
		n = max(2, math.Round(root*root))
		s.warn(warn.CountInferred.New("the standard error"))
	}
	return s.addEstimate(s.criterionKey(), "ns", n, e.Mean.Value, e.SD.Value)
}

func isCriterionMessage(line string) bool {
	return strings.HasPrefix(line, "{") && strings.Contains(line, `"benchmark-complete"`) && strings.Contains(line, `"measured_values"`)
}

func (s *source) readCriterionMessages(lines []string) error {
	for i, line := range lines {
		if !isCriterionMessage(line) {
			continue
		}
		var m struct {
			ID, Unit string
			Iters    []float64 `json:"iteration_count"`
			Times    []float64 `json:"measured_values"`
		}
		err := decode([]byte(line), "cargo criterion", &m)
		unit := strings.TrimSpace(m.Unit)
		if err := cmp.Or(err, s.addCriterion(seriesKey{m.ID, "time", ""}, unit, criterionSample{m.Iters, m.Times})); err != nil {
			return atLine(i+1, err)
		}
	}
	return nil
}

var criterionColumns = columns{"group", "function", "iteration_count"}

func (s *source) readCriterionCSV(lines []string) error {
	var samples ordered[[2]string, criterionSample]
	err := s.readRecords(lines, criterionColumns, func(r *record) error {
		parts := slices.DeleteFunc([]string{r.text("group"), r.text("function"), r.text("value")},
			func(part string) bool { return part == "" })
		measured := "sample_measured_value"
		if r.column(measured) < 0 { // before 0.3
			measured = "sample_time_nanos"
		}
		sample := samples.at([2]string{strings.Join(parts, "/"), cmp.Or(r.text("unit"), "ns")})
		sample.Iters, sample.Times = append(sample.Iters, r.number("iteration_count")), append(sample.Times, r.number(measured))
		return nil
	})
	for key, sample := range samples.all {
		err = cmp.Or(err, s.addCriterion(seriesKey{key[0], "time", ""}, key[1], *sample))
	}
	return err
}

var (
	criterionTime     = pattern.Lazy(`time:\s+\[([\d.]+) (\S+) ([\d.]+) (\S+) ([\d.]+) (\S+)\]\s*$`)
	criterionProgress = pattern.Lazy(`^(.+?):(?: Warming| Collecting| Analyzing|$)`)
	criterionCount    = pattern.Lazy(`Collecting (\d+) samples|outliers among (\d+) measurements`)
)

// criterionName takes off the progress, which a terminal overwrites and a copy of it keeps.
func criterionName(text string) string {
	progress, found := strings.CutPrefix(text, "Benchmarking ")
	if match := criterionProgress().FindStringSubmatch(progress); found && match != nil {
		return match[1]
	}
	return text
}

// readCriterionText reads "NAME time: [LOW ESTIMATE HIGH]", which is a 95% interval.
// The count is on stderr before it or, if there were outliers, after it.
func (s *source) readCriterionText(lines []string) error {
	type result struct {
		name  string
		match []string
		n     float64
	}
	var results []result
	var previous string
	var announced float64
	targets := cargoTargets{}
	for _, line := range lines {
		targets.see(line)
		count, at := criterionCount().FindStringSubmatch(line), criterionTime().FindStringIndex(line)
		switch {
		case at != nil:
			if count != nil && count[1] != "" {
				announced, _ = strconv.ParseFloat(count[1], 64) // it is digits
			}
			name := criterionName(cmp.Or(strings.TrimSpace(line[:at[0]]), previous)) // a long name has a line of its own
			results, announced = append(results, result{targets.qualify(name), criterionTime().FindStringSubmatch(line), announced}), 0
		case count != nil && count[1] != "":
			announced, _ = strconv.ParseFloat(count[1], 64) // it is digits
		case count != nil && len(results) > 0:
			results[len(results)-1].n, _ = strconv.ParseFloat(count[2], 64)
		}
		previous = cmp.Or(strings.TrimSpace(line), previous)
	}
	for _, r := range results {
		const defaultCount, z = 100, 1.959964
		if r.n == 0 {
			r.n = defaultCount
			s.warn(warn.CountInferred.New("Criterion's default"))
		}
		unit := r.match[4]
		low, lowErr := quantityIn(unit, r.match[1], r.match[2])
		mean, meanErr := quantityIn(unit, r.match[3], unit)
		high, highErr := quantityIn(unit, r.match[5], r.match[6])
		err := cmp.Or(lowErr, meanErr, highErr)
		if err := cmp.Or(err, s.addEstimate(seriesKey{r.name, "time", ""}, unit, r.n, mean, (high-low)/2/z*math.Sqrt(r.n))); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return s.readLibtest(lines) // one cargo bench may run both
}
