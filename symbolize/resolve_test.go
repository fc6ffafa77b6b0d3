package symbolize_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/symcase"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/symbolize"
)

func TestMain(m *testing.M) {
	// No test may reach a server that it did not start.
	os.Unsetenv("DEBUGINFOD_URLS")
	os.Exit(m.Run())
}

func resolve(t *testing.T, path string, options symbolize.Options) *profile.Profile {
	t.Helper()
	p, err := load.File(path, profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	symbolizer := symbolize.New(options)
	symbolizer.Resolve(p, symbolize.Lines)
	if err := symbolizer.Close(); err != nil {
		t.Fatal(err)
	}
	return p
}

func hottest(t *testing.T, p *profile.Profile) profile.Location {
	t.Helper()
	if len(p.Samples) == 0 {
		t.Fatal("no samples")
	}
	counts := make([]int64, len(p.Locations))
	for _, s := range p.Samples {
		counts[s.Stack[0]] += s.Count
	}
	return p.Locations[slices.Index(counts, slices.Max(counts))]
}

func nameOf(l profile.Location) string {
	if l.Symbol == nil {
		return ""
	}
	return l.Symbol.Name
}

func TestEachKindOfFault(t *testing.T) {
	for _, c := range symcase.All() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			recording := c.Record(t)
			p := resolve(t, recording.Data, symbolize.Options(recording.Options))
			got, want := hottest(t, p), profile.Exact
			if c.Truth == "" {
				want = profile.Unknown
			} else if c.Inferred {
				want = profile.Inferred
			}
			if nameOf(got) != c.Truth || got.Confidence != want || (got.Reason == "") != (want == profile.Exact) {
				t.Fatalf("got %q (%v: %s), want %q (%v)", nameOf(got), got.Confidence, got.Reason, c.Truth, want)
			}
			if c.Line != 0 && got.Frames[0].Line != c.Line {
				t.Errorf("got %+v, want line %d", got.Frames, c.Line)
			}
			if !strings.Contains(strings.Join(p.Warnings, "\n"), c.Warning) {
				t.Errorf("no %q in the warnings %q", c.Warning, p.Warnings)
			}
			for _, l := range p.Locations {
				if strings.HasPrefix(nameOf(l), "idle_") && nameOf(l) != "idle_before" {
					t.Errorf("%#x is blamed on %s, which never ran", l.Address, nameOf(l))
				}
			}
		})
	}
}

func TestSharedCases(t *testing.T) {
	scripts, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "symcases"), "*.sh"))
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".sh"), func(t *testing.T) {
			t.Parallel()
			dir := symcase.Build(t, "# go build\nbash '"+script+"' case") + "/case"
			read := func(name string) string {
				content, _ := os.ReadFile(filepath.Join(dir, name))
				return strings.TrimSpace(string(content))
			}
			options := symbolize.Options{BuildIDDirs: []string{dir + "/home/.debug"}}
			if read("hint") != "" {
				options.DebugDirs = []string{dir}
			}
			got := hottest(t, resolve(t, dir+"/perf.data", options))
			names := []string{"UNKNOWABLE"}
			if got.Symbol != nil {
				names = append([]string{got.Symbol.Name}, got.Symbol.Aliases...)
			}
			if truth := strings.Fields(read("truth")); names[0] != truth[0] || slices.ContainsFunc(truth, func(name string) bool { return !slices.Contains(names, name) }) {
				t.Fatalf("got %q (%s), want %q", names, got.Reason, truth)
			}
			if want := read("truth-line"); want != "" && filepath.Base(got.Frames[0].File)+":"+strconv.Itoa(got.Frames[0].Line) != want {
				t.Errorf("got %+v, want %s", got.Frames, want)
			}
		})
	}
}
