package scores

import (
	"errors"
	"regexp"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
)

func isCrayPatBanner(line string) bool {
	return strings.HasPrefix(line, "CrayPat/X:") || strings.Contains(line, "PE=HIDE") || strings.Contains(line, "PE='HIDE'") ||
		strings.HasPrefix(strings.TrimSpace(line), "PAPI_") && strings.Contains(strings.TrimSpace(line), "   ")
}

// readCrayPat reads one run from pat_report: the whole program's block of
// counters or, from a report without one, the summary at its top.
func (s *source) readCrayPat(lines []string) error {
	sweep := &Sweep{Runs: []Run{{Benchmark: defaultBenchmark, Values: map[string]*float64{}}}}
	// A line may give a rate and then the total, so the last figure is the one to take.
	counter := regexp.MustCompile(`^\s*(\S.*?)\s{2,}(?:\S.*\s)?(\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?|--)(%?(?: ?[A-Za-z(][^\d]*)?)\s*$`)
	summary := regexp.MustCompile(`^(Avg Process Time|High Memory|Instr per Cycle|Percent cycles stalled|MFLOPS)[^:]*:\s+([\d,.]+) ?(\S*)`)
	inTotal := false
	for _, line := range lines {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "Total", trimmed == "Totals for program":
			inTotal = true
		case strings.HasPrefix(trimmed, "==="):
			inTotal = false
		case inTotal:
			sweep.addCrayPat(counter.FindStringSubmatch(line))
		default:
			sweep.addCrayPat(summary.FindStringSubmatch(trimmed))
		}
	}
	if len(sweep.Metrics) == 0 {
		return errors.New("the CrayPat report has no \"Total\" block of counters; make it with pat_report -O hwpc")
	}
	s.sweep = sweep
	return nil
}

// addCrayPat takes a match of a name, a number and a unit.
func (s *Sweep) addCrayPat(match []string) {
	if match == nil {
		return
	}
	name, unit := match[1], strings.TrimSpace(match[3])
	_, seen := s.Runs[0].Values[name]
	if seen || name == "Time%" || strings.HasPrefix(name, "Imb.") || strings.HasPrefix(name, "CrayPat Overhead") {
		return
	}
	if unit == "secs" {
		unit = "s"
	}
	metric := Metric{Name: name, Unit: unit, Better: Lower, Secondary: name != "Time" && name != "Avg Process Time"}
	if lower := strings.ToLower(name); strings.Contains(lower, "utilization") || strings.Contains(lower, "per cycle") ||
		strings.Contains(lower, "boost") || strings.HasPrefix(lower, "mflops") {
		metric.Better = Higher
	}
	s.Metrics, s.Runs[0].Values[name] = append(s.Metrics, metric), nil
	if value, ok := textin.ParseNumber(match[2], '.'); ok {
		s.Runs[0].Values[name] = &value
	}
}
