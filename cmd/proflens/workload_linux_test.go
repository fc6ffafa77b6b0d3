package main

import (
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

type topJSON struct {
	Samples *int64
	Total   int64
	Rows    []struct {
		Name, DSO string
		Samples   *int64
		Value     int64
	}
}

type diffJSON struct {
	Distance float64
	Verdict  string
	Inlining struct {
		ByInline struct{ Distance float64 } `json:"by_inline"`
	}
	Rows []struct{ Name, Explanation string }
}

// TestTwoBuildsOfDuktape is the main job: two builds, one after the other at
// the same path, recorded and compared.
func TestTwoBuildsOfDuktape(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	program := filepath.Join(dir, "duk")
	record := func(name, binary, script string) string {
		testenv.Run(t, dir, "cp", binary, program)
		path := filepath.Join(dir, name)
		testenv.Run(t, dir, "proflens", "record", "-e", "cpu-clock:u", "-F", "10000",
			"-o", path, "--", program, fixture.Workload(script), "50")
		return path
	}
	inlined, outlined := testenv.Duktape(t), testenv.Duktape(t, "-fno-inline-functions")
	base, again := record("base.data", inlined, "field.js"), record("again.data", inlined, "field.js")
	narrow, test := record("narrow.data", inlined, "benchmark.js"), record("test.data", outlined, "field.js")

	for _, recording := range []string{base, test} {
		ours := map[string]int64{}
		for _, row := range invokeJSON[topJSON](t, 0, "top", recording, "-n", "0", "--dsos", "duk").Rows {
			ours[row.Name] += *row.Samples
		}
		perfs := perfCounts(t, recording, "duk")
		// Perf gives the PLT's stubs no name, or a wrong one. We call the first by its address.
		stub := func(name string, _ int64) bool {
			return strings.HasSuffix(name, "plt") || strings.Contains(name, "0x") || name == "_init" || name == "[unknown]"
		}
		maps.DeleteFunc(ours, stub)
		maps.DeleteFunc(perfs, stub)
		if len(ours) < 100 || !maps.Equal(ours, perfs) {
			t.Errorf("%s: our counts differ from perf's:\n%v\n%v", recording, ours, perfs)
		}
	}

	if got := invokeJSON[diffJSON](t, 0, "diff", base, again, "--fail-on", "different"); got.Distance > 0.15 {
		t.Errorf("one build twice: %+v", got)
	}
	got := invokeJSON[diffJSON](t, 1, "diff", base, test, "--fail-on", "different")
	if got.Inlining.ByInline.Distance > got.Distance/2 || !strings.Contains(got.Rows[0].Explanation, "no longer inlined") {
		t.Errorf("two builds: %+v", got)
	}
	type fit struct{ Verdict string }
	if got := invokeJSON[fit](t, 1, "overfit", "--field", base, "--benchmark", narrow, "--fail-on", "overfit"); got.Verdict != "overfit" {
		t.Errorf("field.js against benchmark.js: %+v", got)
	}
	invokeJSON[fit](t, 0, "overfit", "--field", base, "--benchmark", test, "--fail-on", "overfit")
}

func perfCounts(t *testing.T, recording, dso string) map[string]int64 {
	counts := map[string]int64{}
	report := testenv.Run(t, "", "perf", "report", "-i", recording, "--stdio", "-q", "--dsos", dso, "-F", "sample,sym")
	for line := range strings.Lines(report) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			n, err := strconv.ParseInt(fields[0], 10, 64)
			if err != nil {
				t.Fatalf("perf printed %q", line)
			}
			counts[fields[2]] += n
		}
	}
	return counts
}
