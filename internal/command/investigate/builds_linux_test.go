package investigate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// surveyed plans and surveys two builds, and measures nothing.
func surveyed(t *testing.T, dir, base, build, command string) *investigation {
	t.Helper()
	v := newInvestigation(Options{
		Dir: filepath.Join(dir, "report"), Workloads: []Named{{"w", command}},
		Builds: []Named{{"old", filepath.Join(dir, base)}, {"new", filepath.Join(dir, build)}},
	})
	t.Cleanup(func() { _ = v.symbolizer.Close() })
	if err := v.prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	v.watchChanges(t.Context(), v.plan.Builds[1], v.plan.Workloads[0])
	return v
}

// tree makes a build that is a directory: a wrapper, a program, its library and a file that it reads.
func tree(t *testing.T, dir, name, library, settings string) {
	t.Helper()
	dir = filepath.Join(dir, name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, dir, "lib.c", library)
	testenv.WriteFile(t, dir, "app.c", "int used(void); int main(void) { return used() == 99; }")
	testenv.WriteFile(t, dir, "settings", settings)
	testenv.WriteFile(t, dir, "run", "#!/bin/sh\nread line <"+dir+"/settings\nexec "+dir+"/app\n")
	testenv.Run(t, dir, "sh", "-c",
		`gcc -O1 -shared -fPIC lib.c -o libx.so && gcc app.c -L. -lx -Wl,-rpath,'$ORIGIN' -o app && chmod +x run`)
}

func TestABuildIsAllThatItLoads(t *testing.T) {
	const library = "int used(void) { return 1; }\nint unused(void) { return 2; }\n"
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	tree(t, dir, "old", library, "a\n")
	var names []string
	for _, c := range []struct {
		name, library, settings string
		want                    func(judge.Code) bool
	}{
		{"a copy", library, "a\n", judge.Code.Identical},
		{"dead code", strings.Replace(library, "2", "3", 1), "a\n", func(c judge.Code) bool {
			return slices.Equal(c.Binaries, []string{"libx.so"}) && c.Changed == 1 && c.Watched && len(c.Ran) == 0
		}},
		{"code that runs", strings.Replace(library, "1", "3", 1), "a\n",
			func(c judge.Code) bool { return slices.Equal(c.Ran, []string{"used"}) }},
		{"a setting", library, "b\n",
			func(c judge.Code) bool { return len(c.Binaries) == 0 && slices.Equal(c.Inputs, []string{"settings"}) }},
	} {
		tree(t, dir, "new", c.library, c.settings)
		if got := surveyed(t, dir, "old", "new", "{}/run").codeEvidence("new", "w"); !c.want(got) {
			t.Errorf("%s, as directories: %+v", c.name, got)
		}
		v := surveyed(t, dir, "old/run", "new/run", "{}")
		if got := v.codeEvidence("new", "w"); !c.want(got) {
			t.Errorf("%s, as wrappers: %+v", c.name, got)
		}
		if slices.Contains(names, v.plan.Scores[0].Path) {
			t.Errorf("%s: the timings of another build would be reused", c.name)
		}
		names = append(names, v.plan.Scores[0].Path)
		if again := surveyed(t, dir, "old/run", "new/run", "{}"); again.advanced || again.plan.Scores[0].Path != v.plan.Scores[0].Path {
			t.Errorf("%s: nothing changed, and yet it was surveyed again", c.name)
		}
	}
}

func TestEachShortRunGetsFurther(t *testing.T) {
	options := Options{
		Dir: t.TempDir(), MaxTime: time.Minute,
		Builds: []Named{{"a", "sleep"}, {"b", "sleep"}}, Workloads: []Named{{"w", "{} 0.2"}},
	}
	if v := newInvestigation(options); v.prepare(t.Context()) != nil || v.symbolizer.Close() != nil {
		t.Fatal("the survey failed")
	}
	options.MaxTime = 50 * time.Millisecond
	for blocks := 1; blocks <= 2; blocks++ {
		if got := run(t, options).Bench; got == nil || got.Comparisons[0].Base.N != blocks {
			t.Fatalf("run %d: %+v", blocks, got)
		}
	}
	options.Dir, options.Workloads[0].Value = t.TempDir(), "{} 600"
	if got := run(t, options); !strings.Contains(got.Conclusion, "raise it") || strings.Contains(got.Conclusion, "again") {
		t.Errorf("a run that cannot fit: %s", got.Conclusion)
	}
}
