package scores

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

var (
	specColumns = columns{"Benchmark", "Base Run Time", "Base Status"}
	specHeader  = pattern.Lazy(`^\s*Benchmarks\s+(?:Ref\.|Copies|Threads|Thrds)\s+Run Time\s+(?:Ratio|Rate)\b`)
	specName    = pattern.Lazy(`^\s*\d{3}\.\w+`)
	// specCells matches one tuning's figures, and the status that ends them.
	specCells   = pattern.Lazy(`((?:\s+(?:\d[\d.,]*|--))*)\s*([A-Z]{1,2}|[*?])`)
	specRawLine = pattern.Lazy(`^spec\.\w+\.results\.(\d{3})_(\w+)\.(base|peak)\.(\d+)\.(reported_time|ratio|valid):\s*(\S*)`)
)

// A specRun is one iteration of a benchmark, as base or as peak.
type specRun struct{ benchmark, tuning, status, time, ratio string }

// addSPEC lets the ratio decide, because it allows for the number of copies.
// The test and train workloads have only a time.
func (s *source) addSPEC(run specRun, numbers *notation) error {
	switch {
	case isOneOf(run.status, "", "NR"): // not run
		return nil
	case !isOneOf(run.status, "S", "*"):
		s.fail(run.benchmark, "")
		return nil
	}
	time, err := numbers.parse(run.time)
	if err != nil {
		return err
	}
	key := seriesKey{run.benchmark, run.tuning + " time", ""}
	if isNumber(run.ratio) && run.ratio != "0" {
		ratio, err := numbers.parse(run.ratio)
		ratioKey := seriesKey{run.benchmark, run.tuning + " ratio", ""}
		if err := cmp.Or(err, s.add(ratioKey, "", ratio)); err != nil {
			return err
		}
		s.at(ratioKey).Better, s.at(key).Secondary = Higher, true
	}
	return s.add(key, "s", time)
}

func (s *source) readSPECCSV(lines []string) error {
	// The table of selected results repeats runs of the full one.
	lines = slices.Clone(lines)
	full, repeated := false, false
	for i, line := range lines {
		if strings.Contains(line, "Full Results Table") {
			full, repeated = true, false
		}
		if repeated = repeated || full && strings.Contains(line, "Selected Results Table"); repeated {
			lines[i] = ""
		}
	}
	return s.readRecords(lines, specColumns, func(r *record) error {
		name := r.text("Benchmark")
		if !specName().MatchString(name) {
			return nil
		}
		if size, _, _ := strings.Cut(r.text("Description"), " "); isOneOf(size, "test", "train") {
			name += " " + size
		}
		for _, tuning := range []string{"Base", "Peak"} {
			run := specRun{name, strings.ToLower(tuning), r.text(tuning + " Status"), r.text(tuning + " Run Time"),
				cmp.Or(r.text(tuning+" Ratio"), r.text(tuning+" Rate"))}
			if err := s.addSPEC(run, r.notation); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *source) readSPECText(lines []string) error {
	numbers := &notation{given: cmp.Or(s.Decimal, '.')}
	inside, peakFrom := false, 0
	for i, line := range lines {
		if specHeader().MatchString(line) {
			inside, peakFrom = true, len(line)+1<<20
			if last := strings.LastIndex(line, "Run Time"); last > strings.Index(line, "Run Time") {
				peakFrom = last
			}
		} else if strings.HasPrefix(strings.TrimSpace(line), "====") { // the selected runs follow
			inside = false
		}
		name := specName().FindString(line)
		if !inside || name == "" {
			continue
		}
		rest := line[len(name):]
		for n, at := range specCells().FindAllStringSubmatchIndex(rest, 2) {
			figures := row{Cells: strings.Fields(rest[at[2]:at[3]])}
			run := specRun{strings.TrimSpace(name), "base", rest[at[4]:at[5]], figures.Cell(1), figures.Cell(2)}
			if n > 0 || len(name)+at[4] > peakFrom {
				run.tuning = "peak"
			}
			if err := s.addSPEC(run, numbers); err != nil {
				return atLine(i+1, err)
			}
		}
	}
	return nil
}

func (s *source) readSPECRaw(lines []string) error {
	var runs ordered[[3]string, specRun]
	for _, line := range lines {
		if match := specRawLine().FindStringSubmatch(line); match != nil {
			name := match[1] + "." + match[2]
			run := runs.at([3]string{name, match[3], match[4]})
			run.benchmark, run.tuning = name, match[3]
			*map[string]*string{"reported_time": &run.time, "ratio": &run.ratio, "valid": &run.status}[match[5]] = match[6]
		}
	}
	for _, run := range runs.all {
		if err := s.addSPEC(*run, &notation{given: '.'}); err != nil {
			return err
		}
	}
	return nil
}
