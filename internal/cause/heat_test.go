package cause

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func parse(t *testing.T, text string) *profile.Profile {
	t.Helper()
	p, err := load.Read(strings.NewReader(text), "profile", profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// The total is 10,052,001: a and its copy of b hold 99%, and all but e 99.9999%.
const counts = `a:10000000:1
 1: 6000000
 2: b:4000000
  1: 4000000
c:50000:1
 1: 50000
d:2000:1
 1: 2000
e:1:0
 1: 1
`

// counters are the lines of an instrumented profile: each function's name, hash, number of counters and counts.
const counters = ":ir a 1 1 9000000 b 1 2 30000 30000 c 1 2 2000 500 x.c;d 1 1 50000 e 1 2 0 0"

// stacks is a Go profile in which each caller has one callee.
func stacks(weights map[[2]string]int64) *profile.Profile {
	p := &profile.Profile{Format: "pprof", Events: []profile.Event{{Name: "samples"}}}
	for call, weight := range weights {
		n := int32(len(p.Locations))
		for _, name := range []string{call[1], call[0], "e"} {
			p.Locations = append(p.Locations, profile.Location{Frames: []profile.Frame{{Function: name}}})
		}
		p.Samples = append(p.Samples, profile.Sample{Stack: []int32{n, n + 1, n + 2}, Value: weight})
	}
	return p
}

func TestHeatFollowsEachCompilersCutoffs(t *testing.T) {
	hashed, gcc, newGCC := parse(t, counts), parse(t, counts), parse(t, strings.ReplaceAll(counts, "2000", "500"))
	feedback.HashNames(hashed.Feedback)
	gcc.Format, newGCC.Format, newGCC.Feedback.Functions[0].File = "gcc-afdo", "gcc-afdo", "a.c"
	llvm := map[string]Heat{"a": Hot, "b": Hot, "c": Warm, "d": Cold, "e": Cold, "f": Absent}
	for name, c := range map[string]struct {
		profile *profile.Profile
		want    map[string]Heat
	}{
		"LLVM":           {parse(t, counts), llvm},
		"LLVM with MD5":  {hashed, llvm},
		"GCC":            {gcc, map[string]Heat{"a": Hot, "b": Hot, "c": Hot, "d": Hot, "e": Warm, "f": Absent}},
		"GCC with files": {newGCC, map[string]Heat{"a": Hot, "b": Hot, "c": Hot, "d": Warm, "e": Warm, "f": Absent}},
		// No counter of b is hot, but two of its edges may meet in a block that is.
		"counters": {parse(t, strings.ReplaceAll(counters, " ", "\n")),
			map[string]Heat{"a": Hot, "b": "", "c": Warm, "d": Hot, "e": Cold, "f": Absent}},
		"BOLT": {parse(t, "1 a 10 1 a 20 0 900\n1 b/b.c/1 4 1 a 0 0 1\n"),
			map[string]Heat{"a": Hot, "b": Hot, "c": Absent, "d": Absent, "e": Absent, "f": Absent}},
		"Go": {stacks(map[[2]string]int64{{"a", "b"}: 995, {"c", "d"}: 5}),
			map[string]Heat{"a": Hot, "b": Hot, "c": Warm, "d": Warm, "e": Warm, "f": Absent}},
	} {
		random, ran := rand.New(rand.NewPCG(1, 1)), costs{"a": 900, "b": 900, "c": 900, "d": 900, "e": 900, "f": 900}
		base, test := record(random, ran, 1, 1), record(random, ran, 1, 2)
		test.Profile = c.profile
		got := map[string]Heat{}
		for _, row := range explain(t, base, test, Options{}).Rows {
			got[row.Name] = row.TestHeat + row.BaseHeat // the base's is unknown
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAnotherProgramsProfileIsPointedOut(t *testing.T) {
	build := record(rand.New(rand.NewPCG(1, 1)), costs{"z": 100}, 1, 1)
	build.Profile = parse(t, counts)
	if table := explain(t, build, build, Options{}); !warn.CausesProfileUnrelated.In(table.Diagnostics) {
		t.Errorf("got %v", table.Diagnostics)
	}
}

func TestCodeThatWasInlinedBeforeItWasCounted(t *testing.T) {
	scale := newCounterScale(instrumented.Unseal(parse(t, strings.ReplaceAll(counters, " ", "\n")).Counters))
	for _, c := range []struct {
		name, host string
		want       Heat
	}{{"closure", "a", ""}, {"closure", "e", Cold}, {"e", "a", ""}, {"d", "e", Hot}, {"closure", "library", Absent}} {
		f := &function{hosts: map[string]float64{c.host: 1}}
		if got := scale.heat(f, c.name); got != c.want || scale.knowsHostOf(f) == (c.host == "library") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
