package scores

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

// googleRuns gathers the rows of text or CSV, a list for each process.
type googleRuns [][]googleBenchmarkRow

// add starts a list where a header is followed by the first benchmark again.
// A header alone may only mean that the counters have changed.
func (g *googleRuns) add(r googleBenchmarkRow, afterHeader bool) {
	if len(*g) == 0 || afterHeader && (*g)[len(*g)-1][0].text("name") == r.text("name") {
		*g = append(*g, nil)
	}
	(*g)[len(*g)-1] = append((*g)[len(*g)-1], r)
}

func (s *source) addGoogleProcesses(runs googleRuns) error {
	for _, rows := range runs {
		// Repetitions have aggregates, or at least one count of iterations. Other rows of one name are namesakes.
		repeated, counts := map[string]bool{}, map[string]float64{}
		for _, r := range rows {
			if stem, ok := strings.CutSuffix(r.text("name"), "_mean"); ok {
				repeated[stem] = true
			}
		}
		for _, r := range rows {
			if name, count := r.text("name"), r.number("iterations"); !repeated[name] && count > 0 && count != counts[name] {
				r["repetition_index"], counts[name] = 0.0, count
			}
		}
		if err := s.addGoogleBenchmark(googleBenchmarkFile{rows}); err != nil {
			return err
		}
	}
	return nil
}

var googleColumns = columns{"name", "iterations", "real_time", "cpu_time"}

func (s *source) readGoogleCSV(lines []string) error {
	var runs googleRuns
	err := s.readRecords(lines, googleColumns, func(r *record) error {
		failed := isOneOf(r.text("error_occurred"), "true")
		isComplexity := strings.HasSuffix(r.text("name"), "_BigO") || strings.HasSuffix(r.text("name"), "_RMS")
		if !failed {
			if isComplexity || r.text("cpu_time")+r.text("time_unit") == "" { // skipped, or the next run's context
				return nil
			}
			if count := r.number("iterations"); count != math.Trunc(count) {
				return fmt.Errorf("iterations: %q is not a whole number; if points group the thousands, give --decimal comma",
					r.text("iterations"))
			}
		}
		row := googleBenchmarkRow{"name": r.text("name"), "time_unit": r.text("time_unit"), "error_occurred": failed}
		for _, name := range r.names {
			if own := strings.ToLower(strings.ReplaceAll(name, " ", "_")); isOneOf(own, "iterations", "real_time", "cpu_time",
				"bytes_per_second", "items_per_second", "error_message", "skip_message") {
				name = own
			}
			isTime := !failed && isOneOf(name, "real_time", "cpu_time")
			if isTime || isNumber(r.text(name)) && !isOneOf(name, "name", "label", "error_message", "skip_message") {
				row[name] = r.number(name)
			}
		}
		runs.add(row, r.first)
		return nil
	})
	return cmp.Or(err, s.addGoogleProcesses(runs))
}

var (
	googleHeader  = pattern.Lazy(`^\s*Benchmark\s+Time(?:\((\w+)\))?\s+CPU(?:\(\w+\))?\s+Iterations(.*)`)
	googleResult  = pattern.Lazy(`^\s*(\S.*?)\s+(\d[\d.,e+]*) ([mnu]?s)\s+(\d[\d.,e+]*) [mnu]?s\s+(\d+)(\s.*|$)`)
	googleBare    = pattern.Lazy(`^\s*(\S+)\s+(\d+)()\s+(\d+)\s+(\d+)(\s.*|$)`) // where the header has the unit
	googleError   = pattern.Lazy(`^\s*(\S.*?)\s+ERROR OCCURRED: `)
	googleCounter = pattern.Lazy(`(\S[^=]*)=(\S+)`)
	googleFigure  = pattern.Lazy(`^(-?\d[\d.]*(?:e[-+]\d+)?)(?:([kKMGTPmunpf])(i?))?(?:/s|s)?$`)
)

func (s *source) readGoogleText(lines []string) error {
	var runs googleRuns
	header, afterHeader := make([]string, 3), false
	for i, line := range lines {
		if match := googleHeader().FindStringSubmatch(line); match != nil {
			header, afterHeader = match, true
			continue
		}
		match := googleResult().FindStringSubmatch(line)
		if header[1] != "" {
			match = googleBare().FindStringSubmatch(line)
		}
		if failed := googleError().FindStringSubmatch(line); failed != nil {
			runs.add(googleBenchmarkRow{"name": failed[1], "error_occurred": true}, afterHeader)
		} else if match != nil {
			row := googleCounters(strings.Fields(header[2]), match[6])
			row["name"], row["time_unit"] = match[1], cmp.Or(match[3], header[1])
			for name, text := range map[string]string{"real_time": match[2], "cpu_time": match[4], "iterations": match[5]} {
				value, err := quantityIn("", text, "")
				if err != nil {
					return atLine(i+1, err)
				}
				row[name] = value
			}
			runs.add(row, afterHeader)
		} else {
			continue
		}
		afterHeader = false
	}
	return s.addGoogleProcesses(runs)
}

// googleCounters reads what follows the iterations: NAME=VALUE, or values under the header's names.
func googleCounters(names []string, text string) googleBenchmarkRow {
	pairs := googleCounter().FindAllStringSubmatch(text, -1)
	if !slices.Contains(names, "UserCounters...") {
		pairs = nil
		values := strings.Fields(text)
		// A name with a space in it would shift the others.
		if len(values) >= len(names) &&
			!slices.ContainsFunc(values[:len(names)], func(v string) bool { return !googleFigure().MatchString(v) }) {
			for i, name := range names {
				pairs = append(pairs, []string{"", name, values[i]})
			}
		}
	}
	row := googleBenchmarkRow{}
	for _, pair := range pairs {
		match := googleFigure().FindStringSubmatch(pair[2])
		if match == nil {
			continue
		}
		power := map[string]float64{"k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5, "m": -1, "u": -2, "n": -3, "p": -4, "f": -5}[match[2]]
		base := 1000.0
		if power > 0 && (match[3] != "" || pair[1] == "bytes_per_second") { // older versions print no "i"
			base = 1024
		}
		if value, err := strconv.ParseFloat(match[1], 64); err == nil {
			row[pair[1]] = value * math.Pow(base, power)
		}
	}
	return row
}
