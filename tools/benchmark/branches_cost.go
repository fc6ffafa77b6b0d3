package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/testing/fixture"
)

// branchCost runs whole commands in time slices, so the recorder's own start and end count too.
// The slices are long, because each costs a traced program several stops.
func branchCost(s *session) {
	program := fieldRun(must(fixture.Duktape()), 120)
	var result struct {
		Runs []struct {
			Label  string
			Values struct{ CPU float64 }
		}
	}
	printed := s.output(s.ours("bench", "--slice=100ms", "--runs", "20", "--warmup-time", "0s", "--format", "json", "--name", "alone",
		"--name", "recorded", strings.Join(program, " "), strings.Join(s.recordBranches(program, "-N").args, " ")))
	check(json.Unmarshal([]byte(printed), &result))
	times := map[string][]float64{}
	for _, run := range result.Runs {
		times[run.Label] = append(times[run.Label], run.Values.CPU)
	}
	slowdown, last := pairedRatio(times["alone"], times["recorded"]), s.branchSummary()
	figure("CPU time with the recorder's, over that alone", slowdown.String(), "≤ 1.03×", slowdown.mean <= 1.03)
	note("branches per CPU-second, in the last run", fmt.Sprintf("%.0f", last.Branches/last.Software.CPUSeconds))
	note("its stops, and its CPU-seconds", fmt.Sprintf("%d in %.1f", last.Software.Stops, last.Software.CPUSeconds))
}

func branchUse(s *session) {
	plain := must(fixture.Duktape())
	s.output(s.recordBranches(fieldRun(plain, 400)))
	s.output(tool("llvm-profgen", "--binary", plain, "--perfdata", "branches.data", "--output", "sampled.prof"))
	check(fixture.BuildDuktape(s.path("sampled"), "-fprofile-sample-use="+s.path("sampled.prof")))

	s.output(command{args: slices.Concat([]string{must(fixture.Tool("env")), "LLVM_PROFILE_FILE=exact.profraw"},
		fieldRun(must(fixture.Duktape("-fprofile-generate")), 40))})
	s.output(tool("llvm-profdata", "merge", "exact.profraw", "-o", "exact.profdata"))
	check(fixture.BuildDuktape(s.path("exact"), "-fprofile-use="+s.path("exact.profdata")))

	var builds []command
	for _, build := range []string{plain, s.path("sampled"), s.path("exact")} {
		builds = append(builds, command{args: fieldRun(build, 10)})
	}
	times := s.interleave(90, builds, func(int) {})
	sampled, exact := pairedRatio(times[0], times[1]), pairedRatio(times[0], times[2])
	note("time with our profile, over none", sampled.String())
	note("time with instrumented PGO, over none", exact.String())
	share := (1 - sampled.mean) / (1 - exact.mean)
	figure("share of instrumented PGO's gain", fmt.Sprintf("%.0f%%", 100*share), "≥ 85%", share >= 0.85)
}
