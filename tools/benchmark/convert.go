package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() {
	suites["convert"] = convertSuite
	suites["convert-bolt"] = convertForBOLT
}

func convertSuite(s *session) { s.raceProfgen(must(fixture.Duktape())) }

func (s *session) raceProfgen(duktape string) {
	recording := s.branchRecording(duktape, 1_000_000)
	ours := s.ours("convert", recording, "--binary", duktape, "--to", "llvm", "-o", "ours.prof")
	peer := tool("llvm-profgen", "--perfdata", recording, "--binary", duktape, "--format", "text", "--output", "theirs.prof")
	s.race("convert --to llvm against llvm-profgen", 5, ours, peer, target{speedup: 10, memory: 1})

	overlap := s.similarity("ours.prof", "theirs.prof")
	figure("overlap with llvm-profgen's profile", fmt.Sprintf("%.3f%%", overlap), "≥ 99%", overlap >= 99)
}

// similarity is llvm-profdata's, as a percentage.
func (s *session) similarity(ours, theirs string) float64 {
	report := s.output(tool("llvm-profdata", "overlap", "--sample", ours, theirs))
	found := regexp.MustCompile(`Whole program profile similarity: ([\d.]+)%`).FindStringSubmatch(report)
	if found == nil {
		check(fmt.Errorf("no similarity in:\n%s", report))
	}
	return must(strconv.ParseFloat(found[1], 64))
}

func convertForBOLT(s *session) {
	duktape, script := must(fixture.Duktape("-Wl,--emit-relocs")), fixture.Workload("field.js")
	recording := s.branchRecording(duktape, 100_000)
	s.output(s.ours("convert", recording, "--binary", duktape, "--to", "bolt", "-o", "ours.fdata"))
	s.output(tool("perf2bolt", "-p", recording, "-o", "theirs.fdata", duktape))
	ours, ourTotal := boltEdges(s.path("ours.fdata"))
	theirs, theirTotal := boltEdges(s.path("theirs.fdata"))
	var common float64
	for edge, count := range ours {
		common += min(count, theirs[edge])
	}
	agreement := common / max(ourTotal, theirTotal)
	figure("edge counts in common with perf2bolt's", fmt.Sprintf("%.2f%%", 100*agreement), "≥ 99%", agreement >= 0.99)

	s.output(tool("llvm-bolt", duktape, "-data", "ours.fdata", "-reorder-blocks=ext-tsp",
		"-reorder-functions=cdsort", "-split-functions", "-o", "bolted"))
	same := s.output(command{args: []string{s.path("bolted"), script}}) == s.output(command{args: []string{duktape, script}})
	figure("the bolted engine prints the same", fmt.Sprint(same), "true", same)
}

func boltEdges(path string) (counts map[string]float64, total float64) {
	counts = map[string]float64{}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		if fields := strings.Fields(line); len(fields) == 8 {
			count := must(strconv.ParseFloat(fields[7], 64))
			counts[strings.Join(fields[:6], " ")] += count
			total += count
		}
	}
	return counts, total
}

// branchRecording records field.js for long enough to hold some number of branches.
func (s *session) branchRecording(duktape string, least int64, flags ...string) string {
	recording := filepath.Base(filepath.Dir(duktape)) + ".data"
	for rounds := int64(50); ; {
		s.output(s.ours(slices.Concat([]string{"record", "-b", "--overhead", "50", "-o", recording}, flags,
			[]string{"--", duktape, fixture.Workload("field.js"), fmt.Sprint(rounds)})...))
		var info struct {
			Branches int64 `json:"branch_entries"`
		}
		check(json.Unmarshal([]byte(s.output(s.ours("info", "--format", "json", recording))), &info))
		switch {
		case info.Branches >= least:
			note("Duktape on field.js", words.Count(info.Branches, "branch"))
			return recording
		case info.Branches == 0:
			check(fmt.Errorf("%d rounds of field.js gave no branches", rounds))
		}
		rounds = rounds * least * 11 / 10 / info.Branches
	}
}
