package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/testing/release"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// An oldUser has stored files with a release, in a folder that is also their home.
type oldUser struct {
	*testing.T
	released string
}

func TestPromiseStoredFilesOpenWhole(t *testing.T) {
	release.ForEach(t, func(t *testing.T, r release.Release) {
		released := r.Binary(t)
		for name, test := range map[string]func(oldUser){
			"recording": opensRecording, "branches": opensBranches, "bench": opensBench, "investigation": opensInvestigation,
		} {
			t.Run(name, func(t *testing.T) {
				dir := t.TempDir()
				t.Chdir(dir)
				t.Setenv("HOME", dir)
				t.Setenv("PERF_BUILDID_DIR", "")
				buildTwoLoops(t, dir, "quick", "5000000")
				buildTwoLoops(t, dir, "slow", "40000000")
				test(oldUser{t, released})
			})
		}
	})
}

func (u oldUser) run(args ...string) string {
	u.Helper()
	return testenv.Run(u.T, "", u.released, args...)
}

func (u oldUser) read(path string) []byte {
	u.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		u.Fatal(err)
	}
	return content
}

func decode[T any](u oldUser, content []byte) (result T) {
	u.Helper()
	if err := json.Unmarshal(content, &result); err != nil {
		u.Fatalf("%v in\n%s", err, content)
	}
	return result
}

// readsAlike runs a command with the release and with today's code, and compares the fields of T.
func readsAlike[T any](u oldUser, args ...string) T {
	u.Helper()
	then := decode[T](u, []byte(u.run(append(args, "--format=json")...)))
	now := invokeJSON[T](u.T, 0, args...)
	if changes := cmp.Diff(then, now); changes != "" {
		u.Errorf("proflens %s (-released +today):\n%s", strings.Join(args, " "), changes)
	}
	return now
}

// rankingJSON holds rows that the program's own symbols name.
type rankingJSON struct {
	Total int64
	Rows  []struct {
		Name  string
		Value int64
	}
}

func opensRecording(u oldUser) {
	u.run("record", "-g", "-e", "cpu-clock:u", "-o", "perf.data", "--", "./slow", "field", "runs")
	u.run("convert", "perf.data", "--to", "pprof", "-o", "cpu.pprof")
	// Only the build-ID cache has the binary now.
	testenv.Run(u.T, "", "mv", "quick", "slow")
	if got := readsAlike[struct{ Samples, Lost int64 }](u, "info", "perf.data"); got.Samples == 0 {
		u.Error("no samples")
	}
	for _, file := range []string{"perf.data", "cpu.pprof"} {
		if got := readsAlike[rankingJSON](u, "top", file, "--dsos", "slow", "-n", "1"); got.Rows[0].Name != "parse" {
			u.Errorf("%s: %+v", file, got)
		}
	}
}

func opensBranches(u oldUser) {
	u.run("record", "-b", "--branch-source", "software", "--overhead", "50", "-o", "perf.data", "--", "./slow", "field", "runs")
	info := readsAlike[struct {
		Samples       int64
		BranchEntries int64  `json:"branch_entries"`
		BranchSource  string `json:"branch_source"`
	}](u, "info", "perf.data")
	if info.BranchEntries == 0 || info.BranchSource != "software" {
		u.Errorf("%+v", info)
	}
	convert := func(to, file string) []string {
		return []string{"convert", "perf.data", "--binary", "slow", "--to", to, "-o", file}
	}
	u.run(convert("ranges", "then.ranges")...)
	invokeJSON[any](u.T, 0, convert("ranges", "now.ranges")...)
	// Today's notes follow the same listing.
	then, now := string(u.read("then.ranges")), string(u.read("now.ranges"))
	if changes := cmp.Diff(then, now[:min(len(then), len(now))]); changes != "" {
		u.Errorf("ranges (-released +today):\n%s", changes)
	}
	invokeJSON[any](u.T, 0, convert("llvm", "direct.prof")...)
	invokeJSON[any](u.T, 0, "convert", "then.ranges", "--binary", "slow", "--to", "llvm", "-o", "reduced.prof")
	if changes := cmp.Diff(string(u.read("direct.prof")), string(u.read("reduced.prof"))); changes != "" {
		u.Errorf("the profile (-from the recording +from the released ranges):\n%s", changes)
	}
	for _, format := range []string{"llvm", "llvm-binary", "gcc", "bolt"} {
		u.run(convert(format, "profile."+format)...)
		if got := readsAlike[rankingJSON](u, "top", "profile."+format, "-n", "1"); got.Rows[0].Name != "parse" {
			u.Errorf("%s: %+v", format, got)
		}
	}
}

type scoresJSON struct {
	Labels  []string
	Samples []struct {
		Benchmark, Metric, Unit, Label string
		N, Blocks, Failed              int
		Median                         float64
	}
}

func opensBench(u oldUser) {
	u.run("bench", "--warmup-time", "0", "--runs", "4", "--param", "n=1,2", "--score", `(\d+)`, "--name", "a", "--name", "b",
		"-o", "bench.json", "echo {n}", "echo 1{n}")
	stored := decode[scoresJSON](u, u.read("bench.json"))
	if got := readsAlike[scoresJSON](u, "scores", "bench.json"); len(got.Samples) != len(stored.Samples) || got.Samples[0].N != 4 {
		u.Errorf("stored %+v\nread %+v", stored, got)
	}
}

// evidenceJSON is what an investigation read from its raw files, without what it concluded.
type evidenceJSON struct {
	Bench       scoresJSON
	Crosschecks []struct{ Build, Workload string }
	Sizes       []struct{ Delta int64 }
	Diffs       []struct {
		ByFunction struct {
			Base, Test struct{ Runs, Samples int64 }
			Rows       []struct{ Name string }
		} `json:"by_function"`
	}
}

func opensInvestigation(u oldUser) {
	testenv.Tool(u.T, "perf")
	// Within the script, the growing log is not taken for an input that changed.
	args := []string{"investigate", "-o", "report", "--max-time", "5s", "--symbols", "parse",
		"--build", "quick=./quick", "--build", "slow=./slow", "--workload", `field=sh -c 'exec "$0" field runs' {}`}
	// On a busy machine the release needs several sittings, until one adds no run.
	u.run(args...)
	for before, sittings := 0, 0; before != len(u.read("runs")) && sittings < 8; sittings++ {
		before = len(u.read("runs"))
		u.run(args...)
	}
	stored, runs := decode[evidenceJSON](u, u.read("report/report.json")), len(u.read("runs"))
	if len(stored.Bench.Samples) == 0 || len(stored.Diffs) != 1 || len(stored.Crosschecks) != 2 || len(stored.Sizes) != 1 {
		u.Fatalf("the release left steps out: %s", u.read("report/report.md"))
	}
	testenv.Run(u.T, "", "sh", "-c", "cp -a report copy && rm copy/report.*")

	if changes := cmp.Diff(stored, invokeJSON[evidenceJSON](u.T, 0, args...)); changes != "" {
		u.Errorf("resumed (-released +today):\n%s", changes)
	}
	testenv.Run(u.T, "", "rm", "-rf", "quick", "slow", "report", ".debug")
	invokeJSON[any](u.T, 0, "investigate", "-o", "copy", "--symbols", "parse")
	if changes := cmp.Diff(stored, decode[evidenceJSON](u, u.read("copy/report.json"))); changes != "" {
		u.Errorf("reported again from a copy (-released +today):\n%s", changes)
	}
	if more := len(u.read("runs")) - runs; more != 0 {
		u.Errorf("the workload ran %d more times", more)
	}
}
