package convert_test

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/gcc"
)

func TestGCCAnnotatesBlocksWithOurCounts(t *testing.T) {
	b := newBench(t)
	b.run("gcc", "-O2", "-g", "program.c", "-o", "program")
	result := b.convert(convert.GCC, "program", b.recordBranches("program"))
	feedback, _, err := gcc.ReadFeedback(bytes.NewReader(result.Profile))
	b.check(err)
	b.run("gcc", "-O2", "-g", "-fauto-profile=gcc", "-fdump-ipa-afdo-blocks-details", "-c", "program.c")
	dumps, _ := filepath.Glob(b.path("*.afdo"))
	dump := b.read(dumps[0])

	function := func(name string) *profile.Function {
		return feedback.Functions[slices.IndexFunc(feedback.Functions, func(f *profile.Function) bool { return f.Name == name })]
	}
	count := func(name, text string) (most uint64) {
		for _, line := range function(name).Body {
			if int(line.Offset) == b.lineOf(text)-b.lineOf(" "+name+"(") {
				most = max(most, line.Count)
			}
		}
		return most
	}
	loop, usual, rare := count("total", "sum += cells"), count("turn", "    right();"), count("turn", "    left();")
	if loop < 20*function("total").Head || usual < 4*rare || rare == 0 || function("main").Head == 0 {
		t.Errorf("the loop ran %d times in %d calls; the branch went %d to %d", loop, function("total").Head, usual, rare)
	}
	b.contains(dump, "Indirect call -> direct call")
	// GCC makes the counts add up, which those of samples do only nearly.
	blocks := regexp.MustCompile(`count (\d+) `).FindAllStringSubmatch(dump, -1)
	isUsual := func(block []string) bool {
		count, _ := strconv.ParseFloat(block[1], 64)
		return math.Abs(count/float64(usual)-1) < 0.04
	}
	if !slices.ContainsFunc(blocks, isUsual) {
		t.Errorf("no block has a count near %d: %v", usual, blocks)
	}
	for _, line := range function("turn").Body {
		if slices.ContainsFunc(line.Targets, func(c profile.CallTarget) bool { return c.Name != "twice" && c.Name != "thrice" }) {
			t.Errorf("a direct call is given as a target: %+v", line)
		}
	}
}

func TestBOLTEdgesAreThoseOfPerf2bolt(t *testing.T) {
	b := newBench(t)
	testenv.Tool(t, "perf")
	b.clang("program", "-Wl,--emit-relocs")
	recording := b.recordBranches("program")
	result := b.convert(convert.BOLT, "program", recording)
	b.runBoth("perf2bolt", "-p", recording, "-o", "theirs", "program")
	hot := func(text string) []string {
		return slices.Sorted(slices.Values(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
			return !strings.Contains(line, " turn ") && !strings.Contains(line, " total ")
		})))
	}
	if diff := cmp.Diff(hot(b.read(b.path("theirs"))), hot(string(result.Profile))); diff != "" || len(hot(string(result.Profile))) < 10 {
		t.Errorf("-perf2bolt +ours:\n%s", diff)
	}
	report := b.runBoth("llvm-bolt", "program", "-data=bolt",
		"-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-o", "bolted")
	if strings.Contains(report, "stale") || b.run(b.path("bolted")) != b.run(b.path("program")) {
		t.Errorf("the bolted program differs, or BOLT doubts the profile:\n%s", report)
	}
}

func TestGoInlinesTheHotCalls(t *testing.T) {
	b := newBench(t)
	testenv.WriteFile(t, b.dir, "main.go", b.read("testdata/calls/main.go"))
	// Only this package gets the profile, so that the standard library is not rebuilt.
	build := func(name, flags string) string {
		return b.run("sh", "-c", `go build -o "$1" -gcflags="-m $2" main.go 2>&1`, "sh", name, flags)
	}
	const inlined, devirtualized = "inlining call to scramble", "PGO devirtualizing interface call s.step to (*divider).step"
	if plain := build("plain", ""); strings.Contains(plain, inlined) {
		t.Fatal("scramble is inlined without a profile")
	}
	b.convert(convert.Go, "plain", b.recordBranches("plain"))
	b.contains(build("guided", "-pgoprofile="+b.path("go")), inlined, devirtualized)

	chains := record.Options{CallChains: true, Frequency: 5000}
	for i, c := range []struct{ binary, recording string }{
		{"guided", b.recordBranches("guided")},
		{"plain", b.record(chains, "plain", "with", "chains")},
		{"guided", b.record(chains, "guided", "with", "chains")},
		{"plain", b.record(record.Options{CallGraph: record.FramePointers, Frequency: 5000}, "plain", "frame", "pointers")},
	} {
		// The build cache knows the profile by its name alone.
		path := testenv.WriteFile(t, b.dir, fmt.Sprint("profile", i), string(b.convert(convert.Go, c.binary, c.recording).Profile))
		b.contains(build("again", "-pgoprofile="+path), inlined, devirtualized)
	}
	b.refuses(convert.Go, "plain", b.record(record.Options{}, "plain", "no", "chains"), "neither branch stacks nor call chains", "-g")
}

func TestViewersGetEverySampleWithInlineFrames(t *testing.T) {
	b := newBench(t)
	b.clang("program", "-fno-omit-frame-pointer")
	recording := b.record(record.Options{CallChains: true, Frequency: 5000}, "program")
	result := b.convert(convert.Pprof, "program", recording, recording)
	top := b.run("go", "tool", "pprof", "-top", "-nodefraction=0", "-sample_index=samples", "pprof")
	b.contains(top, fmt.Sprintf("of %d total", result.Samples.Total), "mix (inline)")

	var sum int64
	folded := string(b.convert(convert.Folded, "program", recording, recording).Profile)
	for line := range strings.Lines(folded) {
		var count int64
		_, _ = fmt.Sscan(line[strings.LastIndexByte(line, ' '):], &count)
		sum += count
	}
	b.contains(folded, "main;turn;mix ")
	if sum != result.Samples.Total {
		t.Errorf("the stacks hold %d samples of %d", sum, result.Samples.Total)
	}
}
