package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() {
	suites["branches-truth"] = branchTruth
	suites["branches-cost"] = branchCost
	suites["branches-use"] = branchUse
}

func fieldRun(duktape string, rounds int) []string {
	return []string{duktape, fixture.Workload("field.js"), strconv.Itoa(rounds)}
}

func (s *session) recordBranches(program []string, flags ...string) command {
	return s.ours(slices.Concat([]string{"record", "--branch-source", "software", "-o", "branches.data", "--summary", "summary.json"},
		flags, []string{"--"}, program)...)
}

// branchTruth runs the differential test at length.
func branchTruth(s *session) {
	test := s.path("soft.test")
	build := exec.Command("go", "test", "-C", fixture.Root(), "-c", "-o", test, "./internal/record/soft")
	check(build.Run())
	printed := s.output(tool("env", "-C", fixture.Root()+"/internal/record/soft",
		test, "-test.run", "TestTruth", "-test.v", "-bursts", "30"))
	for line := range strings.Lines(printed) {
		var name string
		var right, predicted, complete, bursts int
		_, text, _ := strings.Cut(line, ": ")
		_, err := fmt.Sscanf(text, "%s %d of %d branches are real; %d of %d", &name, &right, &predicted, &complete, &bursts)
		if err == nil {
			share := float64(right) / float64(predicted)
			figure("predicted branches that are real, "+name,
				fmt.Sprintf("%.3f%% of %d (%d/%d bursts complete)", 100*share, predicted, complete, bursts), "≥ 99.9%", share >= 0.999)
		}
	}
}
