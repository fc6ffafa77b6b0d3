package scores

import (
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

var (
	libtestLine = pattern.Lazy(`^\s*test (.+?)\s+\.\.\. (?:bench:\s+([\d,.]+) (\S+)/iter|FAILED)`)
	// libtestEvent matches a result of --format json.
	libtestEvent = pattern.Lazy(`^\{\s*"type":\s*"bench",\s*"name":\s*"(.+?)",\s*"median":\s*([\d.]+)`)
	cargoRunning = pattern.Lazy(`^\s*Running (?:unittests )?.*?([\w-]+)-[0-9a-f]{16}(?:\.exe)?\)?\s*$`)
)

func isLibtestResult(line string) bool {
	return strings.Contains(line, "bench:") && libtestLine().MatchString(line) || libtestEvent().MatchString(line)
}

// readLibtest takes each result, a median, as one value. What follows "+/-" is a range, and no SD.
func (s *source) readLibtest(lines []string) error {
	targets := cargoTargets{}
	for i, line := range lines {
		targets.see(line)
		match := libtestLine().FindStringSubmatch(line)
		if event := libtestEvent().FindStringSubmatch(line); event != nil {
			match = append(event, "ns")
		}
		switch {
		case match == nil:
		case match[2] == "":
			s.fail(targets.qualify(match[1]), "")
		default:
			value, err := (&notation{given: '.'}).parse(match[2])
			if err == nil {
				err = s.add(seriesKey{targets.qualify(match[1]), "time", ""}, match[3], value)
			}
			if err != nil {
				return atLine(i+1, err)
			}
		}
	}
	return nil
}

// cargoTargets keeps apart the benchmarks of one name in different executables.
type cargoTargets struct {
	running string
	owners  map[string]string
}

func (t *cargoTargets) see(line string) {
	if match := cargoRunning().FindStringSubmatch(line); match != nil {
		t.running = match[1]
	}
}

func (t *cargoTargets) qualify(name string) string {
	if t.owners == nil {
		t.owners = map[string]string{}
	}
	if owner, taken := t.owners[name]; taken && owner != t.running {
		return t.running + " " + name
	}
	t.owners[name] = t.running
	return name
}
