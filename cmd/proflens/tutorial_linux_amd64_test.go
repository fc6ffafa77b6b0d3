package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// TestTutorial runs the page's sh blocks in one shell, as they are written but for the
// time, which leaves none for the bisection.
func TestTutorial(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds Duktape four times")
	}
	testenv.Tool(t, "perf")
	testenv.File(t, fixture.DuktapeSource)
	t.Setenv("PATH", filepath.Dir(testenv.Tool(t, "clang"))+":"+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	page, err := os.ReadFile(filepath.Join(fixture.Root(), "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	script := "exec 2>&1\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script += strings.Replace(string(block[1]), "--max-time 15m", "--max-time 40s", 1)
	}
	printed := testenv.Run(t, fixture.Root(), "sh", "-euc", script+"pwd")
	t.Log(printed)
	lines := strings.Split(strings.TrimSpace(printed), "\n")
	t.Chdir(lines[len(lines)-1])

	var report investigationJSON
	if content, err := os.ReadFile("report/report.json"); err != nil || json.Unmarshal(content, &report) != nil {
		t.Fatalf("no readable report: %v", err)
	}
	if report.ProfileOverfit == nil || report.ProfileOverfit.Verdict != "overfit" || !strings.Contains(report.Conclusion, "is overfit") {
		t.Errorf("the benchmark should be overfit: %+v", report)
	}
	for _, check := range report.Crosschecks {
		if !check.bearsUsOut() {
			t.Errorf("the symbols should agree: %+v", report)
		}
	}

	hottest := invokeJSON[struct{ Rows []struct{ Name string } }](t, 0, "top", "repaired.prof", "-n", "1").Rows[0].Name
	if hottest != "duk__js_execute_bytecode_inner" {
		t.Errorf("the repaired profile's hottest function is %s", hottest)
	}
	// Clang ignores a profile that does not fit, which would leave the code as it was.
	sizes := map[int64]string{}
	for _, build := range []string{report.Builds[0].Binary, report.Builds[1].Binary, "repaired"} {
		got := invokeJSON[struct{ Delta int64 }](t, 0, "size", "plain", build)
		if twin, seen := sizes[got.Delta]; seen || got.Delta == 0 {
			t.Errorf("%s differs from plain by %d bytes, as does %q", build, got.Delta, twin)
		}
		sizes[got.Delta] = build
	}
	if rows := regexp.MustCompile(`(?m)\brepaired +\d.*[-+−]\d+(\.\d+)?%`).FindAllString(printed, -1); len(rows) < 2 {
		t.Errorf("bench should compare the repaired build on both scripts: %q", rows)
	}
}
