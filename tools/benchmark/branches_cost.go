package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/testing/fixture"
)

// branchCost runs whole commands in time slices, so the recorder's own start and end count too.
// The slices are long, because each costs a traced program several stops.
func branchCost(s *session) {
	const runs = 20
	program := fieldRun(must(fixture.Duktape()), 120)
	var result struct {
		Runs []struct {
			Label  string
			Values struct{ CPU float64 }
		}
	}
	recorded := words.Shell(s.recordBranches(program, "-N").args...) + " && cat summary.json >> summaries.json"
	printed := s.output(s.ours("bench", "--slice=100ms", "--runs", fmt.Sprint(runs), "--warmup-time", "0s", "--format", "json",
		"--shell", "--name", "alone", "--name", "recorded", words.Shell(program...), recorded))
	check(json.Unmarshal([]byte(printed), &result))
	times := map[string][]float64{}
	for _, run := range result.Runs {
		times[run.Label] = append(times[run.Label], run.Values.CPU)
	}
	var own, rates []float64
	for summaries := json.NewDecoder(bytes.NewReader(must(os.ReadFile(s.path("summaries.json"))))); summaries.More(); {
		var run branchSummary
		check(summaries.Decode(&run))
		own = append(own, run.Software.CPUSeconds+run.Software.StoppedSeconds-run.Software.WaitingSeconds)
		rates = append(rates, run.Branches/run.Software.CPUSeconds)
	}
	slowdown := pairedRatio(times["alone"], own[len(own)-runs:]) // bench first runs each command whole
	figure("the program's time, running or stopped, over that alone", slowdown.String(), "≤ 1.03×", slowdown.mean <= 1.03)
	note("CPU time with the recorder's, over that alone", pairedRatio(times["alone"], times["recorded"]).String())
	note("branches per CPU-second", fmt.Sprintf("%.0f", median(rates)))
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
