package scores

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/warn"
)

type hyperfineFile struct {
	Results []struct {
		Command string
		Times   []float64
		// ExitCodes has null for a run that a signal ended.
		ExitCodes []*int `json:"exit_codes"`
	}
}

// addHyperfine makes each command a side.
func (s *source) addHyperfine(file hyperfineFile) error {
	seen := namesakes{}
	for _, result := range file.Results {
		key := hyperfineKey(seen, result.Command)
		if len(result.Times) == 0 {
			return fmt.Errorf("the result of %q has no \"times\"", result.Command)
		}
		for i, seconds := range result.Times {
			if i < len(result.ExitCodes) && (result.ExitCodes[i] == nil || *result.ExitCodes[i] != 0) {
				s.at(key).Failed++
			} else if err := s.add(key, "s", seconds); err != nil {
				return err
			}
		}
	}
	s.warnOfDrift(len(file.Results))
	return nil
}

func hyperfineKey(seen namesakes, command string) seriesKey {
	return seriesKey{"command", "wall", seen.distinct(command)}
}

func (s *source) warnOfDrift(commands int) {
	if commands > 1 {
		s.warn(warn.NotInterleaved.New())
	}
}

var (
	hyperfineCSV      = columns{"command", "mean", "stddev", "median", "user", "system"}
	hyperfineMarkdown = columns{"Command", "Mean", "Min", "Max"}
)

func isHyperfineTable(lines []string) bool {
	return hyperfineCSV.in(lines) || slices.ContainsFunc(lines, func(line string) bool {
		return strings.Contains(line, "Mean [") && hyperfineMarkdown.header(line) != 0
	})
}

func (s *source) readHyperfineTable(lines []string) error {
	names, seen := hyperfineMarkdown, namesakes{}
	if hyperfineCSV.in(lines) {
		names = hyperfineCSV
	}
	return s.readRecords(lines, names, func(r *record) error {
		if r.first {
			seen = namesakes{}
		}
		mean, unit := r.quantity(names[1])
		return s.addMean(hyperfineKey(seen, r.text(names[0])), cmp.Or(unit, "s"), mean)
	})
}

var (
	hyperfineCommand = pattern.Lazy(`^\s*Benchmark #?(\d+): (.*)`)
	hyperfineTime    = pattern.Lazy(`^\s*Time \((?:mean|abs) [^)]*\):\s+([\d.]+) (\S+)(?: \S+\s+([\d.]+) (\S+))?\s+\[User`)
	hyperfineRuns    = pattern.Lazy(`^\s*Range \(min .* (\d+) runs`)
)

func (s *source) readHyperfineText(lines []string) error {
	type result struct {
		key        seriesKey
		time, runs []string
		failed     bool
	}
	results, seen := []result{{key: hyperfineKey(namesakes{}, "")}}, namesakes{}
	for _, line := range lines {
		last := &results[len(results)-1]
		command, time, runs := hyperfineCommand().FindStringSubmatch(line),
			hyperfineTime().FindStringSubmatch(line), hyperfineRuns().FindStringSubmatch(line)
		switch {
		case command != nil && command[1] == "1":
			seen = namesakes{}
			fallthrough
		case command != nil:
			results = append(results, result{key: hyperfineKey(seen, strings.TrimSpace(command[2]))})
		case time != nil && last.time != nil:
			results = append(results, result{key: last.key, time: time})
		case time != nil:
			last.time = time
		case runs != nil:
			last.runs = runs
		case strings.Contains(line, "non-zero exit code"): // it does not say of which runs
			last.failed = true
		}
	}
	s.warnOfDrift(len(seen))
	for _, r := range results {
		if r.failed {
			s.at(r.key).Failed++
		} else if err := s.addHyperfineTime(r.key, r.time, r.runs); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) addHyperfineTime(key seriesKey, time, runs []string) error {
	if time == nil {
		return nil
	}
	mean, err := quantityIn("s", time[1], time[2])
	switch {
	case time[3] == "": // one run
		return cmp.Or(err, s.add(key, "s", mean))
	case runs == nil:
		return cmp.Or(err, s.addMean(key, "s", mean))
	}
	sd, sdErr := quantityIn("s", time[3], time[4])
	n, countErr := quantityIn("", runs[1], "")
	return cmp.Or(err, sdErr, countErr, s.addSummary(key, "s", n, mean, sd))
}
