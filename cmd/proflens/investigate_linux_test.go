package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

type investigationJSON struct {
	Conclusion, Gap, Verdict string
	Builds                   []struct{ Binary string }
	Crosschecks              []crosscheckJSON
	Diffs                    []struct {
		ByFunction struct {
			Verdict string
			Base    struct{ Runs int }
		} `json:"by_function"`
	}
	Overfit        *struct{ Verdict string }
	ProfileOverfit *struct{ Verdict string }       `json:"profile_overfit"`
	NotRun         []struct{ Step, Reason string } `json:"not_run"`
}

type crosscheckJSON struct {
	Verdict  string
	Findings []struct{ Cause string }
}

// bearsUsOut allows for a known fault of perf's in the dynamic loader's lines, where a sample may fall.
func (c crosscheckJSON) bearsUsOut() bool {
	return c.Verdict == "agree" || len(c.Findings) > 0 &&
		!slices.ContainsFunc(c.Findings, func(f struct{ Cause string }) bool { return f.Cause != "line attributed to the unit's own file" })
}

// twoLoops notes each of its runs in a file, and spins in one of two functions.
const twoLoops = `#include <stdio.h>
#define SPIN(name) __attribute__((noinline)) void name(void) { for (volatile int i = 0; i < WORK; i++) {} }
SPIN(parse)
SPIN(add)
int main(int argc, char **argv) {
	fputc('x', fopen(argv[2], "a"));
	if (argv[1][0] == 'f') parse(); else add();
	return argv[1][0] == 'x';
}`

func buildTwoLoops(t *testing.T, dir, name, work string) string {
	testenv.WriteFile(t, dir, "loops.c", twoLoops)
	testenv.Run(t, dir, "gcc", "-g", "-O1", "-DWORK="+work, "loops.c", "-o", name)
	return name + "=" + filepath.Join(dir, name)
}

func TestInvestigationResumesAndRebuilds(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	testenv.Tool(t, "perf")
	// Within the script, the growing log is not taken for an input that changed.
	log := filepath.Join(dir, "runs")
	script := func(which string) string { return which + `=sh -c 'exec "$0" ` + which + " " + log + `' {}` }
	report := filepath.Join(dir, "report")
	args := []string{
		"investigate", "-o", report, "--max-time", "2m", "--workload", script("field"), "--workload", script("benchmark"),
		"--build", buildTwoLoops(t, dir, "quick", "10000000"), "--build", buildTwoLoops(t, dir, "slow", "40000000"),
	}
	first := invokeJSON[investigationJSON](t, 0, args...)
	if first.Gap != "real" || first.Verdict != "regression" ||
		first.Overfit.Verdict != "overfit" ||
		len(first.NotRun) > 0 || len(first.Crosschecks) != 4 ||
		!first.Crosschecks[0].bearsUsOut() || first.Diffs[0].ByFunction.Base.Runs < 5 {
		t.Fatalf("%+v", first)
	}

	ran, _ := os.ReadFile(log)
	if again := invokeJSON[investigationJSON](t, 0, args...); again.Conclusion != first.Conclusion {
		t.Errorf("resumed: %s\nfirst: %s", again.Conclusion, first.Conclusion)
	}
	moved := filepath.Join(dir, "moved")
	testenv.Run(t, dir, "sh", "-c", "mv report moved && rm quick slow moved/report.*")
	rebuilt := invokeJSON[investigationJSON](t, 0, "investigate", "-o", moved)
	if rebuilt.Conclusion != first.Conclusion || len(rebuilt.NotRun) > 0 {
		t.Errorf("rebuilt: %+v\nfirst: %s", rebuilt, first.Conclusion)
	}
	if since, _ := os.ReadFile(log); len(since) != len(ran) {
		t.Errorf("the workloads ran %d more times", len(since)-len(ran))
	}
	for _, name := range []string{"report.md", "report.json"} {
		if content, _ := os.ReadFile(filepath.Join(moved, name)); !strings.Contains(string(content), "This is a regression.") {
			t.Errorf("%s lacks the conclusion", name)
		}
	}
}

func TestIdenticalBuildsAndAFailingWorkload(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	got := invokeJSON[investigationJSON](t, 0, "investigate", "-o", filepath.Join(dir, "report"), "--max-time", "6s",
		"--build", buildTwoLoops(t, dir, "a", "5000000"), "--build", buildTwoLoops(t, dir, "b", "5000000"),
		"--workload", "benchmark={} b /dev/null", "--workload", "field={} x /dev/null")
	if got.Gap != "none" || !strings.HasPrefix(got.Conclusion, "There is no difference") || got.Overfit != nil ||
		got.NotRun[0].Step != "bench" || !strings.Contains(got.NotRun[0].Reason, "exit status 1") ||
		strings.Contains(got.NotRun[0].Reason, "--ignore-failure") {
		t.Errorf("%+v", got)
	}
}

// The compile command stands in for a compiler: parse is slow unless the profile has it hot.
func TestOneCommandEndsWithAProvenRepair(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Chdir(dir)
	testenv.WriteFile(t, dir, "loops.c", twoLoops)
	testenv.WriteFile(t, dir, "cc.sh", `work=$(awk -F: '$1 == "parse" { print ($2 > 500 ? 3000000 : 9000000) }' "$1")
gcc -g -O1 -DWORK=$work loops.c -o "$2"`)
	testenv.WriteFile(t, dir, "good.prof", "parse:9000:1\n 1: 9000\nadd:1000:1\n 1: 1000\nmain:10:1\n 1: 10\n")
	testenv.WriteFile(t, dir, "bad.prof", "parse:10:1\n 1: 10\nadd:9000:1\n 1: 9000\nmain:1000:1\n 1: 1000\n")
	type result struct {
		Verdict, Conclusion string
		NextCommand         string `json:"next_command"`
		Causes              []struct{ Name string }
		Bisect              struct {
			Culprits []struct{ Functions []string }
			Repaired struct{ Path string }
		}
	}
	got := invokeJSON[result](t, 1, "investigate", "--profile", "good=good.prof", "--profile", "bad=bad.prof", "--slice",
		"--compile", "sh cc.sh {profile} {out}", "--workload", "field={} f /dev/null", "--threshold", "10%", "--fail-on", "regression")
	if got.Verdict != "regression" || got.Causes[0].Name != "parse" || len(got.Bisect.Culprits) != 1 ||
		!slices.Equal(got.Bisect.Culprits[0].Functions, []string{"parse"}) ||
		!strings.HasPrefix(got.NextCommand, "proflens merge bad.prof") {
		t.Fatalf("%+v", got)
	}
	if _, err := os.Stat(got.Bisect.Repaired.Path); err != nil {
		t.Error(err)
	}
	if rebuilt := invokeJSON[result](t, 0, "investigate"); rebuilt.Conclusion != got.Conclusion {
		t.Errorf("rebuilt: %s\nfirst: %s", rebuilt.Conclusion, got.Conclusion)
	}
}

// quotedLine is a hot line in a page's data: its place, its inlined function and its text.
var quotedLine = regexp.MustCompile(`"parse\.go:\d+","[^"]*","[^"]`)

func TestDemo(t *testing.T) {
	testenv.Tool(t, "perf")
	dir := filepath.Join(t.TempDir(), "demo")
	got := invokeJSON[investigationJSON](t, 0, "demo", "-o", dir, "--max-time", "15s")
	if got.Gap == "" || got.ProfileOverfit.Verdict != "overfit" || len(got.Diffs) != 2 || got.Crosschecks[0].Verdict != "agree" {
		t.Errorf("%+v", got)
	}
	if page, _ := os.ReadFile(filepath.Join(dir, "report", "report.html")); !quotedLine.Match(page) {
		t.Error("the report quotes no line of the program")
	}
	occupied := filepath.Dir(testenv.WriteFile(t, t.TempDir(), "main.go", "mine"))
	if got := invoke(t, "", "demo", "-o", occupied); got.status != 2 || !strings.Contains(got.stderr, "not empty") {
		t.Errorf("among other files: %+v", got)
	}
}
