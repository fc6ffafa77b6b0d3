package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"

	"github.com/proflens/proflens/internal/fixture"
	"github.com/proflens/proflens/internal/words"
)

func init() { suites["convert"] = convertSuite }

func convertSuite(s *session) {
	duktape := must(fixture.Duktape())
	recording := s.branchRecording(duktape, 1_000_000)
	ours := s.ours("convert", recording, "--binary", duktape, "--to", "llvm", "-o", "ours.prof")
	peer := tool("llvm-profgen", "--perfdata", recording, "--binary", duktape, "--format", "text", "--output", "theirs.prof")
	s.race("convert --to llvm against llvm-profgen", 5, ours, peer, target{speedup: 10, memory: 1})

	report := s.output(tool("llvm-profdata", "overlap", "--sample", "ours.prof", "theirs.prof"))
	found := regexp.MustCompile(`Whole program profile similarity: ([\d.]+)%`).FindStringSubmatch(report)
	if found == nil {
		check(fmt.Errorf("no similarity in:\n%s", report))
	}
	figure("overlap with llvm-profgen's profile", found[1]+"%", "≥ 99%", must(strconv.ParseFloat(found[1], 64)) >= 99)
}

// branchRecording records field.js for long enough to hold some number of branches.
func (s *session) branchRecording(duktape string, least int64) string {
	for rounds := int64(100); ; {
		s.output(s.ours("record", "-b", "-o", "branches.data", "--", duktape, fixture.Workload("field.js"), fmt.Sprint(rounds)))
		var info struct {
			Branches int64 `json:"branch_entries"`
		}
		check(json.Unmarshal([]byte(s.output(s.ours("info", "--format", "json", "branches.data"))), &info))
		switch {
		case info.Branches >= least:
			note("Duktape on field.js", words.Count(info.Branches, "branch"))
			return "branches.data"
		case info.Branches == 0:
			check(fmt.Errorf("%d rounds of field.js gave no branches", rounds))
		}
		rounds = rounds * least * 11 / 10 / info.Branches
	}
}
