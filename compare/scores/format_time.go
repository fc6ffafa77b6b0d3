package scores

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// clock matches 1m15.0s, 0m 1.50s, 1:02:03.5 and 75,0.
const clock = `(?:\d+[hm:] ?)*\d+(?:[.,]\d+)?s?`

// timeLines match what the shells and /usr/bin/time print. Their groups name the metrics.
var timeLines = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, pattern := range []string{
		// bash, ksh and time -p
		`real\s+(?P<wall>T)`, `user\s+(?P<user>T)`, `sys\s+(?P<sys>T)`,
		// zsh, csh and BSD
		`(?P<command>.*?)\s*(?P<user>T) user (?P<sys>T) system \d+% cpu (?P<wall>T) total(?:\s.*)?`,
		`(?P<user>T)u (?P<sys>T) (?P<wall>T) [\d.]+%.*`,
		`(?P<wall>T) real\s+(?P<user>T) user\s+(?P<sys>T) sys(?:tem)?`,
		// GNU time, and its -v
		`(?P<user>T)user (?P<sys>T)system (?P<wall>T)elapsed \S+CPU(?: .*?(?P<max_rss>\d+)maxresident.*)?`,
		`Command being timed: "(?P<command>.*)"`, `User time \(seconds\): (?P<user>T)`, `System time \(seconds\): (?P<sys>T)`,
		`Elapsed \(wall clock\) time \(.*\): (?P<wall>T)`, `Maximum resident set size \(kbytes\): (?P<max_rss>\d+)`,
		`Command (?P<failed>exited with non-zero status|terminated by signal) \d+`,
	} {
		patterns = append(patterns, regexp.MustCompile(`^\s*`+strings.ReplaceAll(pattern, ">T)", ">"+clock+")")+`\s*$`))
	}
	return patterns
})

// timeRuns returns each run's fields. A field that recurs starts the next run.
func timeRuns(lines []string) []map[string]string {
	runs := []map[string]string{{}}
	for _, line := range lines {
		at := slices.IndexFunc(timeLines(), func(p *regexp.Regexp) bool { return p.MatchString(line) })
		if at < 0 {
			continue
		}
		names, values, last := timeLines()[at].SubexpNames()[1:], timeLines()[at].FindStringSubmatch(line)[1:], runs[len(runs)-1]
		if slices.ContainsFunc(names, func(name string) bool { return last[name] != "" }) || names[0] == "failed" && len(last) > 0 {
			runs = append(runs, map[string]string{})
		}
		for i, name := range names {
			runs[len(runs)-1][name] = values[i]
		}
	}
	return runs
}

func isTime(lines []string) bool {
	mentions := func(line string) bool {
		return strings.Contains(line, "real") || strings.Contains(line, "lapsed") || strings.Contains(line, "%")
	}
	return slices.ContainsFunc(lines, mentions) && slices.ContainsFunc(timeRuns(lines), func(run map[string]string) bool {
		return run["wall"] != "" && (run["user"] != "" || strings.Contains(run["wall"], "m"))
	})
}

func (s *source) readTime(lines []string) (err error) {
	for _, run := range timeRuns(lines) {
		if run["failed"] != "" {
			s.fail("command", run["command"])
			continue
		}
		for _, metric := range []string{"wall", "user", "sys", "max_rss"} {
			if run[metric] == "" {
				continue
			}
			key, unit := seriesKey{"command", metric, run["command"]}, "s"
			if metric == "max_rss" {
				unit = "KiB"
			}
			if value := clockSeconds(run[metric]); finite(value) != nil {
				err = cmp.Or(err, s.add(key, unit, value))
			}
			s.at(key).Secondary = metric != "wall"
		}
	}
	return err
}

func clockSeconds(text string) (seconds float64) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("hms: ", r) }) {
		value, _ := strconv.ParseFloat(strings.Replace(part, ",", ".", 1), 64) // clock has matched it
		seconds = 60*seconds + value
	}
	return seconds
}
