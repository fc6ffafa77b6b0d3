package scores

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/warn"
)

// perfCommaRecord matches a line of perf stat -x , whose numbers have decimal commas too.
var perfCommaRecord = pattern.Lazy(
	`^\s*(<not \w+>|\d+(?:,\d+)?),([A-Za-z]*),([A-Za-z][^,]*|\w+/[^/]*/\w*),(?:(\d+,\d\d%),)?\d+,(\d+),\d\d(?:,|$)`)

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
			isPerfUnit(count.unit) && count.name != "" && !isNumber(count.name) {
			return count, true
		}
	}
	if match := perfCommaRecord().FindStringSubmatch(line); match != nil && isPerfUnit(match[2]) {
		return perfCount{number: match[1], unit: match[2], name: match[3], spread: match[4], scaled: match[5] != "100"}, true
	}
	return count, false
}

func isPerfUnit(text string) bool { return isOneOf(text, "", "msec", "ns", "Joules", "MiB", "Bytes") }

// perfRecordPrefix matches what -I, -A and --per-* put before a count.
var perfRecordPrefix = pattern.Lazy(`^\s*(\d+[.,]\d{9}[,;|\t])?(CPU\d+[,;|\t]|[SN]\d[\w-]*[,;|\t]\d+[,;|\t]|[^,;|\t]+-\d+[,;|\t])?`)

// refusedPerfRecord returns why a line of perf stat -x is of a kind that is not read, or nil.
func refusedPerfRecord(line string) error {
	prefix := perfRecordPrefix().FindStringSubmatch(line)
	if prefix[1]+prefix[2] == "" {
		return nil
	} else if _, ok := perfStatRecord(line[len(prefix[0]):]); !ok {
		return nil
	} else if prefix[1] != "" {
		return errPerfIntervals
	}
	return errPerfSplit
}

func isPerfStatRecord(line string) bool {
	_, ok := perfStatRecord(line)
	return ok || refusedPerfRecord(line) != nil
}

func (s *source) readPerfStatRecords(lines []string) error {
	var counts []perfCount
	for i, line := range lines {
		count, ok := perfStatRecord(line)
		err := refusedPerfRecord(line)
		switch {
		case err != nil:
		case ok:
			count.line = i + 1
			counts = append(counts, count)
		case strings.Contains(line, ",msec,"):
			err = errors.New("its count is not one number; if a decimal comma splits it, run perf stat with -x ';' or under LC_ALL=C")
		case strings.ContainsAny(line, ",;") && !strings.ContainsAny(line[:1], "#,;"): // those continue a derived metric
			s.warn(warn.NotACount.New(i + 1))
		}
		if err != nil {
			return atLine(i+1, err)
		}
	}
	return s.addPerfRecords(lines, counts)
}

// addPerfRecords goes by the comment with which perf stat -o starts each run.
func (s *source) addPerfRecords(lines []string, counts []perfCount) error {
	for len(counts) > 0 {
		end, uses := 0, map[string]int{}
		for ; end < len(counts); end++ {
			between := lines[counts[max(end-1, 0)].line-1 : counts[end].line-1]
			if slices.ContainsFunc(between, func(line string) bool { return strings.HasPrefix(line, "# started on") }) {
				break
			}
			uses[counts[end].name]++
		}
		// Where some event stands only once there is one run, and another that recurs was in several groups.
		isOneRun := strings.HasPrefix(lines[0], "# started on") && slices.Contains(slices.Collect(maps.Values(uses)), 1)
		seen := map[string]bool{}
		for _, count := range counts[:end] {
			if isOneRun && seen[count.name] {
				continue
			}
			if seen[count.name] = !strings.HasPrefix(count.number, "<"); count.spread != "" {
				s.warn(warn.RepeatsUnknown.New())
			}
			count.number = strings.Replace(count.number, ",", ".", 1) // -x and -j never group thousands
			if err := s.addPerfCount("", count, 1, &notation{given: '.'}); err != nil {
				return atLine(count.line, err)
			}
		}
		counts = counts[end:]
	}
	return nil
}

var (
	perfStatJSONMark = pattern.Lazy(`"counter-value"\s*:`)
	perfJSONPair     = pattern.Lazy(`"([\w-]+)"\s*:\s*(?:"([^"]*)"|(\d+(?:[.,]\d+)?))`)
)

// readPerfStatJSON picks out the pairs, because perf stat -j is often not valid
// JSON: it has comments, decimal commas and, in some versions, unclosed objects.
func (s *source) readPerfStatJSON(lines []string) error {
	var counts []perfCount
	number := 1
	for text := range strings.SplitSeq(strings.Join(lines, "\n"), "{") {
		pairs := map[string]string{}
		for _, match := range perfJSONPair().FindAllStringSubmatch(text, -1) {
			pairs[match[1]] = match[2] + match[3]
		}
		var err error
		switch {
		case pairs["counter-value"] == "":
		case pairs["interval"] != "":
			err = errPerfIntervals
		case pairs["cpu"]+pairs["core"]+pairs["die"]+pairs["socket"]+pairs["node"]+pairs["thread"]+pairs["cache"]+pairs["cluster"] != "":
			err = errPerfSplit
		default:
			share := pairs["pcnt-running"]
			counts = append(counts, perfCount{line: number, number: pairs["counter-value"], unit: pairs["unit"], spread: pairs["variance"],
				name: strings.TrimSpace(pairs["event"] + " " + pairs["cgroup"]), scaled: share != "" && !strings.HasPrefix(share, "100")})
		}
		if err != nil {
			return atLine(number, err)
		}
		number += strings.Count(text, "\n")
	}
	return s.addPerfRecords(lines, counts)
}
