package main

import (
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func init() {
	suites["branches-truth"] = branchTruth
	suites["branches-bias"] = branchBias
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

// A text is a binary's functions and code.
type text struct {
	functions []elf.Symbol // by address
	start     uint64       // of code, which Duktape's linker maps at the same offset
	code      []byte
}

func readText(path string) text {
	file := must(elf.Open(path))
	defer file.Close()
	section := file.Section(".text")
	t := text{start: section.Addr, code: must(section.Data())}
	t.functions = slices.DeleteFunc(must(file.Symbols()),
		func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	sort.Slice(t.functions, func(i, j int) bool { return t.functions[i].Value < t.functions[j].Value })
	return t
}

// counted returns the function of a branch that BOLT counts, which returns are not.
func (t text) counted(from uint64) (function string, in x86.Inst, ok bool) {
	i := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].Value > from }) - 1
	if i < 0 || from-t.start >= uint64(len(t.code)) {
		return "", in, false
	}
	in, err := x86.Decode(t.code[from-t.start:])
	return t.functions[i].Name, in, err == nil && in.Branch != x86.NotBranch && in.Branch != x86.Return
}

// exactBranches reads BOLT's counts of edges, and leaves out those that fall through.
func (t text) exactBranches(fdata string) map[string]float64 {
	starts, counts := map[string]uint64{}, map[string]float64{}
	for _, function := range t.functions {
		starts[function.Name] = function.Value
	}
	address := func(name, offset string) uint64 {
		name, _, _ = strings.Cut(name, "/")
		return starts[name] + must(strconv.ParseUint(offset, 16, 64))
	}
	for line := range strings.Lines(fdata) {
		f := strings.Fields(line)
		from, to := address(f[1], f[2]), address(f[4], f[5])
		if function, in, ok := t.counted(from); ok && to != from+uint64(in.Len) {
			counts[function] += must(strconv.ParseFloat(f[7], 64))
		}
	}
	return counts
}

func (t text) sampledBranches(recording, binary string) map[string]float64 {
	counts := map[string]float64{}
	must(load.File(recording, profile.ReadOptions{Branches: func(stack *profile.BranchStack) {
		for _, branch := range stack.Branches {
			if m := branch.From.Mapping; m != nil && m.Path == binary {
				if function, _, ok := t.counted(branch.From.Virtual - m.Start + m.Offset); ok {
					counts[function]++
				}
			}
		}
	}}))
	return counts
}

func total(counts map[string]float64) (sum float64) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

func overlapOf(a, b map[string]float64) (overlap float64) {
	totalA, totalB := total(a), total(b)
	for name := range a {
		overlap += min(a[name]/totalA, b[name]/totalB)
	}
	return overlap
}

func branchBias(s *session) {
	duktape := must(fixture.Duktape("-Wl,--emit-relocs"))
	// Without --strict, BOLT leaves out more of the functions that have jump tables.
	s.output(tool("llvm-bolt", duktape, "--strict", "-instrument", "-instrumentation-file", s.path("exact.fdata"), "-o", "instrumented"))
	text := readText(duktape)
	for _, rounds := range []int{100, 400} {
		s.output(command{args: fieldRun(s.path("instrumented"), rounds)})
		exact := text.exactBranches(string(must(os.ReadFile(s.path("exact.fdata")))))
		var overlaps, uncounted []float64
		for range 3 {
			s.output(s.recordBranches(fieldRun(duktape, rounds)))
			sampled := text.sampledBranches(s.path("branches.data"), duktape)
			all := total(sampled)
			maps.DeleteFunc(sampled, func(function string, _ float64) bool { return exact[function] == 0 })
			overlaps, uncounted = append(overlaps, overlapOf(exact, sampled)), append(uncounted, 1-total(sampled)/all)
		}
		figure(fmt.Sprintf("overlap with exact counts, %d rounds", rounds),
			fmt.Sprintf("%.3f (of %.3f)", median(overlaps), overlaps), "≥ 0.90", median(overlaps) >= 0.9)
		note("  left out, in functions that BOLT cannot count", fmt.Sprintf("%.1f%% of the sampled branches", 100*median(uncounted)))
	}
}
