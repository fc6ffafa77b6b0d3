package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
)

func init() {
	suites["stacks"] = stacksAgainstPerf
	suites["stacks-top"] = cumulativeAgainstPerf
	suites["stacks-record"] = unwindingRecorderAgainstPerf
}

func shortPython(seconds string) []string {
	return []string{debugPython, "-Wignore", "-c", strings.Replace(pythonWorkload, "25.5", seconds, 1)}
}

// stackSubjects returns programs that keep no frame pointers, but for Go. Each runs for about a second.
func (s *session) stackSubjects() map[string][]string {
	built := func(name string, compile ...string) string {
		source := filepath.Join(fixture.Root(), "testdata", "stacks", name)
		return must(fixture.Cached("subject", string(must(os.ReadFile(source))), func(path string) error {
			s.output(tool("env", slices.Concat([]string{"HOME=" + os.Getenv("HOME")}, compile, []string{"-o", path, source})...))
			return nil
		}))
	}
	sysroot := s.output(tool("env", "HOME="+os.Getenv("HOME"), "rustc", "--print", "sysroot")) // past rustup, which needs its home
	return map[string][]string{
		"python3.11d": shortPython("1"),
		"C++ threads": {built("threads.cc", "g++", "-O2", "-pthread")},
		"Go":          {built("goroutines.go", "go", "build")},
		"rustc": {strings.TrimSpace(sysroot) + "/bin/rustc", "-O", "--emit=asm", "-o", "work.s",
			filepath.Join(fixture.Root(), "internal", "record", "soft", "testdata", "work.rs")},
		"clang": tool("clang", "-x", "c++", "-O2", "-c", "-o", os.DevNull,
			filepath.Join(fixture.Root(), "testdata", "stacks", "threads.cc")).args,
	}
}

// stacksAgainstPerf unwinds perf's recordings as perf does, and then records the same programs.
func stacksAgainstPerf(s *session) {
	subjects := s.stackSubjects()
	for _, name := range slices.Sorted(maps.Keys(subjects)) {
		theirs, flags := s.path("perf.data"), []string{"record", "-q", "-e", "cpu-clock:u", "-F", "1000", "-o"}
		s.output(tool("perf", slices.Concat(flags, []string{theirs, "--no-bpf-event", "-m", "4096", "--call-graph", "dwarf,65528", "--"},
			subjects[name])...))
		s.compareStacks(name, theirs)
		complete(name+", perf's recording", resultOf[compare.TopResult](s, "top", theirs).Stacks)
		s.output(s.ours(slices.Concat(flags, []string{"ours.data", "-g", "--"}, subjects[name])...))
		complete(name+", record -g", resultOf[compare.TopResult](s, "top", "ours.data").Stacks)
		s.output(s.recordBranches(subjects[name], "-g", "--overhead", "50"))
		complete(name+", the software sampler", resultOf[compare.TopResult](s, "top", "branches.data").Stacks)
	}
}

func complete(name string, stacks compare.Stacks) {
	figure(name+": complete", words.Percent(*stacks.CompleteStacks), "≥ 99%", *stacks.CompleteStacks >= 0.99)
	for _, b := range stacks.BrokenStacks {
		note("  "+words.Percent(b.Share), b.Reason)
	}
}

var perfFrame = regexp.MustCompile(`(?m)^\s*([0-9a-f]+) \((.*)\)$`)

// compareStacks matches the two sets of stacks by each frame's file and offset.
func (s *session) compareStacks(name, recording string) {
	p, ours := must(new(proflens.Reader).Read(recording)), map[string]int64{}
	for _, sample := range p.Samples {
		var frames strings.Builder
		for _, i := range sample.Stack {
			frames.WriteString(perfSpelling(&p.Locations[i]))
		}
		ours[frames.String()] += sample.Count
	}
	var all float64
	var unmatched []string
	script := s.output(tool("perf", "script", "-i", recording, "--no-inline", "--max-stack", "4000", "-F", "ip,dso"))
	for sample := range strings.SplitSeq(strings.Trim(script, "\n"), "\n\n") {
		var frames string
		for _, frame := range perfFrame.FindAllStringSubmatch(sample, -1) {
			if frame[2] != "[unknown]" {
				frames += filepath.Base(frame[2]) + "+" + frame[1] + " "
			}
		}
		if all++; ours[frames] > 0 {
			ours[frames]--
		} else {
			unmatched = append(unmatched, frames)
		}
	}
	same := 1 - float64(len(unmatched))/all
	figure(name+": perf's very frames", fmt.Sprintf("%s of %.0f samples", words.Percent(same), all), "≥ 99%", same >= 0.99)
	explainStacks(unmatched, ours, all)
}

// explainStacks sorts perf's stacks that are not ours by how they differ.
func explainStacks(unmatched []string, ours map[string]int64, all float64) {
	maps.DeleteFunc(ours, func(_ string, count int64) bool { return count == 0 })
	kinds, examples := map[string]float64{}, map[string]string{}
	for _, theirs := range unmatched {
		kind, example := "other frames", theirs
		leaf, _, _ := strings.Cut(theirs, " ")
		for stack := range ours {
			if strings.HasPrefix(stack, theirs) {
				kind, example = "perf stops early", theirs
				break
			} else if strings.HasPrefix(theirs, stack) {
				kind = "perf goes further"
			} else if strings.HasPrefix(stack, leaf+" ") {
				example = theirs + "| ours: " + stack
			}
		}
		kinds[kind], examples[kind] = kinds[kind]+1/all, example
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		note("  "+words.Percent(kinds[kind])+" "+kind, fmt.Sprintf("as in %.600s", examples[kind]))
	}
}

// perfSpelling is a frame as perf script prints it: by its offset in the file, and within the call for a return address.
func perfSpelling(l *profile.Location) string {
	if l.Mapping == nil {
		return ""
	}
	offset := l.Mapping.FileOffset(l.Address)
	if l.Return {
		offset--
	}
	return fmt.Sprintf("%s+%x ", l.Mapping.DSO(), offset)
}

func cumulativeAgainstPerf(s *session) {
	recording := must(fixture.Cached("dwarf.data", pythonWorkload+must(os.Stat(debugPython)).ModTime().String(), func(path string) error {
		s.output(tool("perf",
			append([]string{"record", "-q", "-N", "-e", "cpu-clock:u", "-F", "4000", "-m", "4096", "--call-graph", "dwarf",
				"-o", path}, shortPython("5")...)...))
		return nil
	}))
	s.race("top --cumulative on stacks, against perf report", 3, s.ours("top", "--cumulative", recording),
		perfReport(recording, "--children", "--no-inline"), target{speedup: 10, memory: 1})
}

func unwindingRecorderAgainstPerf(s *session) {
	const rounds = 16
	program := tool("python3.11d", "-c", selfTimed).args
	flags := []string{"--call-graph", "dwarf", "-e", "cpu-clock", "-F", "4000", "-o"}
	recorders := [][]string{
		s.ours(slices.Concat([]string{"record", "--format", "json", "--summary", "summary.json"},
			flags, []string{"ours.data", "--"})...).args,
		tool("perf", slices.Concat([]string{"record", "-q", "--no-bpf-event"}, flags, []string{"perf.data", "--"})...).args,
	}
	var times [2][]float64
	var lost uint64
	for round := range rounds {
		for i := range recorders {
			i = (i + round) % len(recorders)
			printed := s.output(command{args: slices.Concat(recorders[i], program)})
			times[i] = append(times[i], must(strconv.ParseFloat(strings.TrimSpace(printed), 64)))
		}
		var summary record.Result
		check(json.Unmarshal(must(os.ReadFile(s.path("summary.json"))), &summary))
		lost += summary.Lost
	}
	overPerf := pairedRatio(times[1], times[0])
	figure("program's time with stacks, ours over perf's", overPerf.String(), "interval reaches 1×", overPerf.low <= 1)
	figure("samples that we lost", fmt.Sprint(lost), "0", lost == 0)
	perSample := func(name string) float64 {
		return float64(must(os.Stat(s.path(name))).Size()) / float64(*resultOf[compare.TopResult](s, "top", name).Samples)
	}
	ours, theirs := perSample("ours.data"), perSample("perf.data")
	figure("bytes for a sample", fmt.Sprintf("1/%.0f of perf's (%.0f against %.0f)", theirs/ours, ours, theirs),
		"≤ 1/20", 20*ours <= theirs)
}
