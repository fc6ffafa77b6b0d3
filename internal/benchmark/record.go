package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/compare/stats"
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
	slowdown := func(base, test []float64) (string, float64) {
		logs := make([]float64, rounds)
		for i := range logs {
			logs[i] = math.Log(test[i] / base[i])
		}
		summary := stats.Summarize(logs)
		interval, _ := summary.Interval(0.95)
		return fmt.Sprintf("%.3f× (95%%: %.3f to %.3f)", math.Exp(summary.Mean), math.Exp(interval[0]), math.Exp(interval[1])), math.Exp(interval[0])
	}
	text, _ := slowdown(times[0], times[1])
	note("program's time at 4 kHz, ours over unrecorded", text)
	text, _ = slowdown(times[0], times[2])
	note("program's time at 4 kHz, perf's over unrecorded", text)
	text, low := slowdown(times[2], times[1])
	figure("program's time at 4 kHz, ours over perf's", text, "interval reaches 1×", low <= 1)

	costs := s.costs(7, command{args: append(ours.args, "true")}, command{args: append(perf.args, "true")})
	note("recording an empty command, against perf", fmt.Sprintf("%.3f s against %.3f s", costs[0].seconds, costs[1].seconds))
}
