package scores

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/warn"
)

const (
	perfStatBanner = "Performance counter stats for "
	// U+FFFD matches a separator of thousands that is not UTF-8.
	perfNumber = `<not \w+>|\d(?:[\d.,'’]|[ \x{202f}\x{fffd}]\d{3})*`
	// perfTail matches a derived figure, the spread, and the share of the time that was counted.
	perfTail = `\s*(?:#.*?)?(?:\( *\+- *([\d.,]+)% *\))?\s*([(\[](?:scaled from)? *[\d.,]+%[)\]])?\s*$`
)

var (
	perfBanner    = pattern.Lazy(perfStatBanner + `'?(.*?)'?(?: \((\d+) runs\))?:\s*$`)
	perfIntervals = pattern.Lazy(`^#\s+time\s.*counts\s+(?:unit\s+)?events`)
	perfLine      = pattern.Lazy(`^\s*(` + perfNumber + `)\s+(?:\+- [\d.,]+ )?(?:(seconds|msec|ns|Joules|MiB|Bytes) +)?` +
		`(time elapsed|[^\s#]+)(?: \((msec)\))?` + perfTail)
	perfContinued = pattern.Lazy(`^` + perfTail)
	perfTableLine = pattern.Lazy(`^\s*(\d+[.,]\d+) \([-+][\d.,]+\)(?: #*)?\s*$`)
	perfSplitLine = pattern.Lazy(`^(?:CPU\d|[SN]\d)|^\s*\S.*-\d+\s+(?:` + perfNumber + `)\s`)
	perfPercent   = pattern.Lazy(`(\d+[.,]\d\d)%`)

	errPerfIntervals = errors.New("it is interval output, whose lines are slices of one run; run perf stat without -I")
	errPerfSplit     = errors.New("the counts are split by CPU or thread; run perf stat without -A or --per-*")
)

func isPerfStatHeading(line string) bool {
	return strings.Contains(line, perfStatBanner) || perfIntervals().MatchString(line)
}

// A perfCount is one line of perf stat.
type perfCount struct {
	line               int
	number, unit, name string
	// spread is the standard error of the mean, in percent, after perf stat -r.
	spread string
	scaled bool
}

// A perfReport is what follows one banner.
type perfReport struct {
	command string
	runs    int
	counts  []perfCount
	// elapsed holds the runs that --table lists.
	elapsed       []string
	ended, closed bool
}

// readPerfStat reads perf stat's usual text. Each command is a side.
func (s *source) readPerfStat(lines []string) error {
	var reports []*perfReport
	numbers := notation{given: s.Decimal}
	for i, line := range lines {
		if match := perfBanner().FindStringSubmatch(line); match != nil {
			runs, _ := strconv.Atoi(match[2]) // it is absent without -r
			reports = append(reports, &perfReport{command: match[1], runs: max(1, runs)})
		} else if len(reports) > 0 && !reports[len(reports)-1].closed && strings.TrimSpace(line) != "" {
			if err := s.readPerfLine(reports[len(reports)-1], line, i+1, &numbers); err != nil {
				return atLine(i+1, err)
			}
		}
	}
	if len(reports) == 0 && anyMatch(perfIntervals)(lines) {
		return errPerfIntervals
	}
	for _, report := range reports {
		if err := s.addPerfReport(report, &numbers); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) readPerfLine(r *perfReport, line string, number int, numbers *notation) error {
	if percent := perfPercent().FindStringSubmatch(line); percent != nil {
		numbers.learn(percent[1])
	}
	match, run, more := perfLine().FindStringSubmatch(line),
		perfTableLine().FindStringSubmatch(line), perfContinued().FindStringSubmatch(line)
	switch {
	case r.ended && (match == nil || match[2] != "seconds"):
		r.closed = true
	case run != nil:
		r.elapsed = append(r.elapsed, run[1])
	case match != nil:
		count := perfCount{number, match[1], cmp.Or(match[2], match[4]), match[3], match[5], match[6] != ""}
		if count.name == "time elapsed" {
			count.name, r.ended = "wall", true
		}
		if count.unit != "" {
			numbers.learn(count.number)
		}
		r.counts = append(r.counts, count)
	case more != nil && len(r.counts) > 0: // the spread follows the last of a count's derived figures
		last := &r.counts[len(r.counts)-1]
		last.spread, last.scaled = cmp.Or(last.spread, more[1]), last.scaled || more[2] != ""
	case perfSplitLine().MatchString(line):
		return errPerfSplit
	case strings.HasPrefix(line, " ") && isNumber(strings.Fields(line)[0]):
		s.warn(warn.NotACount.New(number))
	}
	return nil
}

func (s *source) addPerfReport(r *perfReport, numbers *notation) error {
	seen := map[string]bool{}
	for _, count := range r.counts {
		if seen[count.name] { // an event in two groups is still one run
			continue
		}
		seen[count.name] = !strings.HasPrefix(count.number, "<")
		each, runs := []string{count.number}, r.runs
		if count.name == "wall" && len(r.elapsed) == r.runs {
			each, runs = r.elapsed, 1
		}
		for _, count.number = range each {
			if err := s.addPerfCount(r.command, count, runs, numbers); err != nil {
				return atLine(count.line, err)
			}
		}
		s.at(seriesKey{"command", count.name, r.command}).Secondary = count.name != "wall"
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
	// One mark before three digits is open to doubt, but perf never groups seconds, and counts are whole.
	if mark := strings.IndexAny(count.number, ".,"); numbers.given == 0 &&
		mark > 0 && len(count.number)-mark == 4 && count.number[0] != '0' {
		switch count.unit {
		case "seconds":
			numbers = &notation{given: rune(count.number[mark])}
		case "", "ns":
			count.number = count.number[:mark] + count.number[mark+1:]
		}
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
