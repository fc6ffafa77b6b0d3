package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func init() { suites["record"] = benchmarkRecord }

// selfTimed prints the wall time of its own work, which leaves out a recorder's start and end.
const selfTimed = `import time
start = time.perf_counter()
table = {}
for i in range(400000):
    table[i & 1023] = str(i)
print(time.perf_counter() - start)`

func benchmarkRecord(s *session) {
	const rounds = 40
	program := tool("python3.11d", "-c", selfTimed)
	flags := []string{"record", "-q", "-e", "cpu-clock", "-F", "4000", "-o"}
	ours := s.ours(slices.Concat(flags, []string{"ours.data", "--"})...)
	perf := tool("perf", slices.Concat(flags, []string{"perf.data", "--no-bpf-event", "--"})...)
	recorders := [][]string{nil, ours.args, perf.args}

	times := make([][]float64, len(recorders))
	for round := range rounds {
		for i := range recorders {
			i = (i + round) % len(recorders)
			printed := s.output(command{args: slices.Concat(recorders[i], program.args)})
			times[i] = append(times[i], must(strconv.ParseFloat(strings.TrimSpace(printed), 64)))
		}
	}
	note("program's time at 4 kHz, ours over unrecorded", pairedRatio(times[0], times[1]).String())
	note("program's time at 4 kHz, perf's over unrecorded", pairedRatio(times[0], times[2]).String())
	overPerf := pairedRatio(times[2], times[1])
	figure("program's time at 4 kHz, ours over perf's", overPerf.String(), "interval reaches 1×", overPerf.low <= 1)

	costs := s.costs(7, command{args: append(ours.args, "true")}, command{args: append(perf.args, "true")})
	note("recording an empty command, against perf", fmt.Sprintf("%.3f s against %.3f s", costs[0].seconds, costs[1].seconds))
}
