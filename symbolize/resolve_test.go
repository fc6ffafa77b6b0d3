package symbolize_test

import (
	"debug/elf"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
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
			truth := strings.Fields(read("truth"))
			if names[0] != truth[0] || slices.ContainsFunc(truth, func(name string) bool { return !slices.Contains(names, name) }) {
				t.Fatalf("got %q (%s), want %q", names, got.Reason, truth)
			}
			if want := read("truth-line"); want != "" && filepath.Base(got.Frames[0].File)+":"+strconv.Itoa(got.Frames[0].Line) != want {
				t.Errorf("got %+v, want %s", got.Frames, want)
			}
		})
	}
}

// sampledOnce returns a profile with one sample at the start of a function of dir/prog.
func sampledOnce(t *testing.T, dir, function string) *profile.Profile {
	t.Helper()
	file, err := elf.Open(dir + "/prog")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	start := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == function })].Value
	m := &profile.Mapping{Path: dir + "/prog", Start: 0x10000, End: 0x90000}
	return &profile.Profile{
		Events: []profile.Event{{Name: "cycles"}}, Mappings: []*profile.Mapping{m},
		Locations: []profile.Location{{Mapping: m, Address: m.Start + start}},
		Samples:   []profile.Sample{{Stack: []int32{0}, Count: 1, Value: 1}},
	}
}

func TestLinesAfterFunctions(t *testing.T) {
	dir := symcase.Build(t, "build prog")
	symbolizer := symbolize.New(symbolize.Options{BuildIDDirs: []string{dir}})
	defer symbolizer.Close()
	got, want := sampledOnce(t, dir, "busy"), sampledOnce(t, dir, "busy")
	symbolizer.Resolve(want, symbolize.Lines)
	if frames := want.Locations[0].Frames; len(frames) == 0 || frames[0].Line == 0 {
		t.Fatalf("no line in %+v", want.Locations[0])
	}
	for _, detail := range []symbolize.Detail{symbolize.Functions, symbolize.Lines, symbolize.Functions, symbolize.Lines} {
		symbolizer.Resolve(got, detail)
	}
	if !reflect.DeepEqual(got.Locations, want.Locations) || !slices.Equal(got.Warnings, want.Warnings) {
		t.Errorf("got %+v and %q, want %+v and %q", got.Locations, got.Warnings, want.Locations, want.Warnings)
	}
}

// Whichever page is the first to go, and however often it is asked for, the
// answer is the right one or none.
func TestABinaryThatShrinksBetweenCalls(t *testing.T) {
	dir := symcase.Build(t, "build prog")
	whole, err := os.ReadFile(dir + "/prog")
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for size := 0; size < len(whole); size += os.Getpagesize() {
		dir := t.TempDir()
		path := testenv.WriteFile(t, dir, "prog", string(whole))
		symbolizer := symbolize.New(symbolize.Options{BuildIDDirs: []string{dir}})
		defer symbolizer.Close()
		p := sampledOnce(t, dir, "busy")
		symbolizer.Resolve(p, symbolize.Functions)
		binary, err := symbolizer.Open(path)
		if err := errors.Join(err, os.Truncate(path, int64(size))); err != nil {
			t.Fatal(err)
		}
		address := p.Locations[0].LinkAddress
		for range 3 {
			symbolizer.Prepare(p.Mappings[0])
			symbolizer.Resolve(p, symbolize.Lines)
			if l := p.Locations[0]; l.Symbol == nil && l.Reason != "" {
				refused++
			} else if nameOf(l) != "busy" || l.Frames[0].Line == 0 {
				t.Errorf("at %d bytes, Resolve gives %+v", size, l)
			}
			found, err := binary.Lookup(address)
			if !errors.Is(err, elffile.ErrChanged) && (err != nil || found[0].Frames[0].Line == 0) {
				t.Errorf("at %d bytes, Lookup gives %+v, %v", size, found, err)
			}
			binary.Diagnostics()
		}
	}
	if refused == 0 {
		t.Error("no size was refused")
	}
}
