package scores

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/warn"
)

const perfStatBanner = "Performance counter stats for "

func isPerfStatBanner(line string) bool { return strings.Contains(line, perfStatBanner) }

// A perfCount is one line of perf stat.
type perfCount struct {
	number, unit, name string
	// spread is the standard error of the mean, in percent, after perf stat -r.
	spread string
	scaled bool
}

// readPerfStat reads perf stat's usual text. Each command is a side.
func (s *source) readPerfStat(lines []string) error {
	banner := regexp.MustCompile(perfStatBanner + `'?(.*?)'?(?: \((\d+) runs\))?:\s*$`)
	// U+FFFD matches a separator of thousands that is not UTF-8.
	pattern := regexp.MustCompile(`^\s*(<not \w+>|\d(?:[\d.,'’]|[ \x{202f}\x{fffd}]\d{3})*)\s+(?:\+- ([\d.,]+) )?` +
		`(?:(seconds|msec|ns|Joules|MiB|Bytes) +)?(time elapsed|[^\s#]+)\s*(?:#.*?)?(?:\( *\+- *([\d.,]+)% *\))?\s*(\( *[\d.,]+%\))?\s*$`)
	numbers := notation{given: s.Decimal}
	for _, line := range lines {
		if match := pattern.FindStringSubmatch(line); match != nil && match[3] != "" {
			numbers.learn(match[1])
		}
	}
	command, runs, inside, ended := "", 1, false, false
	for i, line := range lines {
		if match := banner.FindStringSubmatch(line); match != nil {
			repeats, _ := strconv.Atoi(match[2]) // it is absent without -r
			command, runs, inside, ended = match[1], max(1, repeats), true, false
			continue
		}
		match := pattern.FindStringSubmatch(line)
		if ended && strings.TrimSpace(line) != "" && (match == nil || match[3] != "seconds") {
			inside = false
		}
		if inside && (strings.HasPrefix(line, "CPU") || strings.HasPrefix(line, "S0")) {
			return fmt.Errorf("line %d: the counts are split by CPU; run perf stat without -A or --per-*", i+1)
		}
		if !inside || match == nil {
			continue
		}
		count := perfCount{match[1], match[3], match[4], match[5], match[6] != ""}
		if count.name == "time elapsed" {
			count.name, ended = "wall", true
		}
		if err := s.addPerfCount(command, count, runs, &numbers); err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
		s.at(seriesKey{"command", count.name, command}).Secondary = count.name != "wall"
	}
	return nil
}

func (s *source) addPerfCount(command string, count perfCount, runs int, numbers *notation) error {
	key := seriesKey{"command", count.name, command}
	series := s.at(key)
	series.Better = Lower
	if reason, ok := strings.CutPrefix(count.number, "<"); ok {
		series.Unavailable = "perf says " + strings.TrimSuffix(reason, ">")
		return nil
	}
	value, err := numbers.parse(count.number)
	if err != nil {
		return err
	}
	series.Scaled = series.Scaled || count.scaled
	if count.unit == "seconds" {
		count.unit = "s"
	}
	// perf prints no spread for a count that never varies.
	percent, _ := strconv.ParseFloat(strings.Replace(count.spread, ",", ".", 1), 64)
	return s.addSummary(key, count.unit, float64(runs), value, value*percent/100*math.Sqrt(float64(runs)))
}

// perfStatRecord reads a line of perf stat -x: the count, its unit, the event,
// the spread if there was -r, the time that it ran, and that time in percent.
func perfStatRecord(line string) (count perfCount, ok bool) {
	for _, separator := range []string{";", "\t", "|", ","} {
		fields := strings.Split(line, separator)
		for i, field := range fields {
			fields[i] = strings.Trim(field, `" `)
		}
		if len(fields) < 5 || !isNumber(fields[0]) && !strings.HasPrefix(fields[0], "<not ") {
			continue
		}
		// An event such as cpu/event=1,umask=2/ has the separator in it.
		for len(fields) > 5 && strings.Count(fields[2], "/") == 1 {
			fields = slices.Replace(fields, 2, 4, fields[2]+separator+fields[3])
		}
		count = perfCount{number: fields[0], unit: fields[1], name: fields[2]}
		if strings.HasSuffix(fields[3], "%") && len(fields) > 5 {
			count.spread, fields = fields[3], fields[1:]
		}
		_, timeErr := strconv.ParseUint(fields[3], 10, 64)
		share := strings.Replace(fields[4], ",", ".", 1)
		percent, shareErr := strconv.ParseFloat(share, 64)
		count.scaled = percent < 100
		if timeErr == nil && shareErr == nil && percent <= 100 && strings.LastIndexByte(share, '.') == len(share)-3 &&
			isOneOf(count.unit, "", "msec", "ns", "Joules", "MiB", "Bytes") && count.name != "" && !isNumber(count.name) {
			return count, true
		}
	}
	return count, false
}

func isPerfStatRecord(line string) bool {
	_, ok := perfStatRecord(line)
	return ok
}

func (s *source) readPerfStatRecords(lines []string) error {
	for i, line := range lines {
		count, ok := perfStatRecord(line)
		var err error
		switch {
		case ok:
			if count.spread != "" {
				s.warn(warn.RepeatsUnknown.New())
			}
			count.number = strings.Replace(count.number, ",", ".", 1) // -x never groups thousands
			err = s.addPerfCount("", count, 1, &notation{given: '.'})
		case strings.Contains(line, ",msec,"):
			err = errors.New("its count is not one number; if a decimal comma splits it, run perf stat with -x ';' or under LC_ALL=C")
		case strings.ContainsAny(line, ",;") && !strings.ContainsAny(line[:1], "#,;"): // those continue a derived metric
			s.warn(warn.NotACount.New(i + 1))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}
