package investigate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

const timings = "label,wall\nold,1.00\nold,1.01\nold,0.99\nold,1.02\nold,0.98\nnew,1.20\nnew,1.21\nnew,1.19\nnew,1.22\nnew,1.18\n"

// given is an investigation of files that were made elsewhere, in which parse got slower.
func given(t *testing.T) Options {
	dir := t.TempDir()
	return Options{
		Dir:    filepath.Join(dir, "report"),
		Scores: []Given{{Workload: "field", Path: testenv.WriteFile(t, dir, "times.csv", timings)}},
		Recordings: []Given{
			{"old", "field", testenv.WriteFile(t, dir, "old.folded", "main;parse 20000\nmain;eval 80000\n")},
			{"new", "field", testenv.WriteFile(t, dir, "new.folded", "main;parse 40000\nmain;eval 80000\n")},
		},
	}
}

func run(t *testing.T, options Options) *Result {
	t.Helper()
	result, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFolderOutlivesItsInputs(t *testing.T) {
	options := given(t)
	first := run(t, options)
	if first.Gap != RealGap || len(first.Diffs) != 1 || !strings.Contains(first.Findings.Next, "parse") {
		t.Fatalf("%s", first.Conclusion)
	}
	moved := filepath.Join(t.TempDir(), "moved")
	if err := os.Rename(options.Dir, moved); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(filepath.Dir(options.Dir)); err != nil {
		t.Fatal(err)
	}
	again := run(t, Options{Dir: moved})
	if again.Findings.Gap != first.Findings.Gap || again.Findings.Next != first.Findings.Next {
		t.Errorf("rebuilt: %s\nfirst: %s", again.Conclusion, first.Conclusion)
	}
}

func TestUnreadableRecordingLeavesTheOtherSteps(t *testing.T) {
	options := given(t)
	options.Recordings[1].Path = testenv.WriteFile(t, t.TempDir(), "new.data", "PERFILE2 and no more")
	result := run(t, options)
	named := slices.ContainsFunc(result.NotRun, func(n NotRun) bool { return n.Step == RecordStep && n.Subject == "new on field" })
	if result.Gap != RealGap || len(result.Diffs) != 0 || !named {
		t.Errorf("gap %s, %d diffs, not run: %v", result.Gap, len(result.Diffs), result.NotRun)
	}
}

func TestBadOptionsNameTheirFlag(t *testing.T) {
	builds := []Named{{"a", "sh"}, {"b", "sh"}}
	for want, options := range map[string]Options{
		"at least two --build":     {Builds: builds[:1], Workloads: []Named{{"w", "{}"}}},
		"a is given twice":         {Builds: []Named{builds[0], builds[0]}, Workloads: []Named{{"w", "{}"}}},
		"no good as a name":        {Builds: builds, Workloads: []Named{{"../w", "{}"}}},
		"write {} where":           {Builds: builds, Workloads: []Named{{"w", "true"}}},
		"no shell runs it":         {Builds: builds, Workloads: []Named{{"w", "{} | wc"}}},
		"--score":                  {Builds: builds, Workloads: []Named{{"w", "{}"}}, Score: "("},
		"--field other":            {Builds: builds, Workloads: []Named{{"w", "{}"}}, Field: "other"},
		"--build b":                {Builds: []Named{builds[0], {"b", "/no/such/build"}}, Workloads: []Named{{"w", "{}"}}},
		"BUILD/WORKLOAD=PATH":      {Recordings: []Given{{Build: "a", Path: "a.data"}}},
		"no earlier investigation": {},
	} {
		options.Dir = t.TempDir()
		if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPlanThatCannotBeReadIsKept(t *testing.T) {
	for want, content := range map[string]string{"is damaged": `{"version": 1, "builds": [`, "use a newer one": `{"version": 999}`} {
		dir := t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, "raw"), 0o755); err != nil {
			t.Fatal(err)
		}
		path := testenv.WriteFile(t, dir, planFile, content)
		if _, err := Run(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%s: the plan became %s", want, after)
		}
	}
}

func TestChangedInputIsMeasuredAnew(t *testing.T) {
	dir := t.TempDir()
	workload := Workload{Name: "w", Command: "{} --script=" + testenv.WriteFile(t, dir, "input.js", "one")}
	before := workloadDigest(workload)
	if again := workloadDigest(workload); again != before {
		t.Errorf("the same input has the digests %s and %s", before, again)
	}
	testenv.WriteFile(t, dir, "input.js", "two")
	if workloadDigest(workload) == before {
		t.Error("a changed input has the same digest")
	}
}
