package scores

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

type pytestFile struct {
	Benchmarks []struct {
		Name, FullName string
		Stats          struct {
			Data                 []float64
			Rounds, Mean, StdDev float64
		}
	}
}

func (s *source) addPytest(file pytestFile) error {
	for _, b := range file.Benchmarks {
		var err error
		key := seriesKey{cmp.Or(b.FullName, b.Name), "time", ""}
		if len(b.Stats.Data) > 0 {
			err = s.addIterations(key, "s", b.Stats.Data)
		} else { // a saved run keeps only the summary
			err = s.addEstimate(key, "s", b.Stats.Rounds, b.Stats.Mean, b.Stats.StdDev)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var pytestColumns = columns{"name", "mean", "stddev", "iqr", "rounds"}

func (s *source) readPytestCSV(lines []string) error {
	return s.readRecords(lines, pytestColumns, func(r *record) error {
		return s.addEstimate(seriesKey{r.text("name"), "time", ""}, "s", r.number("rounds"), r.number("mean"), r.number("stddev"))
	})
}

var (
	pytestHeader = pattern.Lazy(`^\s*Name \(time in (\w+)\)\s+([A-Z].*)`)
	// pytestRelative matches a figure's ratio to the best one, and the unit of OPS.
	pytestRelative = pattern.Lazy(` \((?:>?\d+\.\d+|inf|\w*ops/s)\)`)
	// pytestSaved matches the run that --benchmark-compare puts after a name. A long name has the machine first.
	pytestSaved = pattern.Lazy(`^(.*) \((?:[^()/]+/)?(NOW|\d{4}[^()]*)\)$`)
)

func (s *source) readPytestText(lines []string) error {
	var names []string
	var unit string
	seen, rules := namesakes{}, 0
	for i, line := range lines {
		line = strings.TrimSpace(pytestRelative().ReplaceAllString(line, ""))
		if match := pytestHeader().FindStringSubmatch(line); match != nil {
			unit, names, rules, seen = match[1], strings.Fields(match[2]), 0, namesakes{}
			if !slices.Contains(names, "Mean") {
				return atLine(i+1, errors.New("the table has no Mean; add it to --benchmark-columns, or use --benchmark-json"))
			}
			continue
		}
		if strings.HasPrefix(line, "---") {
			rules++
		}
		fields := strings.Fields(line)
		end := len(fields) - len(names)
		if names == nil || rules > 1 || end < 1 || !slices.ContainsFunc(fields[end:], isNumber) {
			continue
		}
		r := record{row: row{Cells: fields[end:]}, names: names, notation: &notation{given: '.'}}
		key := seriesKey{seen.distinct(strings.Join(fields[:end], " ")), "time", ""}
		if match := pytestSaved().FindStringSubmatch(key.benchmark); match != nil {
			key.benchmark, key.label = match[1], match[2]
		}
		var err error
		if r.text("Rounds") != "" && r.text("StdDev") != "" {
			err = s.addEstimate(key, unit, r.number("Rounds"), r.number("Mean"), r.number("StdDev"))
		} else {
			err = s.addMean(key, unit, r.number("Mean"))
		}
		if err := cmp.Or(r.err, err); err != nil {
			return atLine(i+1, err)
		}
	}
	// The rows are sorted by speed, but the oldest run is the base. "NOW" sorts after any number.
	slices.SortStableFunc(s.series.keys, func(a, b seriesKey) int { return strings.Compare(a.label, b.label) })
	return nil
}
