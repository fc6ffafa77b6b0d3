package main

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proflens/proflens/internal/testing/fixture"
)

// branchCost times whole commands, so the recorder's own start and end count too.
func branchCost(s *session) {
	program := fieldRun(must(fixture.Duktape()), 60)
	var branches, cpu, stopped float64
	times := s.interleave(90, []command{{args: program}, s.recordBranches(program)}, func(i int) {
		if i == 0 {
			return
		}
		summary := s.branchSummary()
		branches, cpu, stopped = branches+summary.Branches, cpu+summary.Software.CPUSeconds, stopped+summary.Software.StoppedSeconds
	})
	slowdown := pairedRatio(times[0], times[1])
	figure("wall time, recorded over unrecorded", slowdown.String(), "≤ 1.05×", slowdown.mean <= 1.05)
	figure("branches per CPU-second", fmt.Sprintf("%.0f", branches/cpu), "≥ 30000", branches/cpu >= 30000)
	// This leaves out the colder caches, but also the noise in the machine's speed.
	note("recorded wall time, over its own CPU time", fmt.Sprintf("%.3f×", floats.Sum(times[1])/cpu))
	note("time stopped, over CPU time", fmt.Sprintf("%.2f%%", 100*stopped/cpu))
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
