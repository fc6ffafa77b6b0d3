package compare

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

// onLines samples a function f, which starts on line start, evenly over some lines of it.
func onLines(random *rand.Rand, buildID string, start, first, lines, samples int) Side {
	b, mapping := newBuilder(), &profile.Mapping{Path: "/bin/prog", BuildID: buildID}
	for line := range lines {
		b.Locations = append(b.Locations, profile.Location{Mapping: mapping, Address: 1, Symbol: &profile.Symbol{Name: "f"},
			Frames: []profile.Frame{{Function: "f", File: "f.c", Line: start + first + line, StartLine: start}}})
	}
	for range samples {
		b.Samples = append(b.Samples, profile.Sample{Count: 1, Value: period, Stack: []int32{random.Int32N(int32(lines))}})
	}
	return side(b.Profile)
}

func TestOtherPathsThroughTheSameFunctions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		field, benchmark Side
		want             Fit
	}{
		"the same lines":          {onLines(r, "a", 10, 1, 20, 4000), onLines(r, "a", 10, 1, 20, 4000), FitRepresentative},
		"more lines than samples": {onLines(r, "a", 10, 1, 5000, 4000), onLines(r, "a", 10, 1, 5000, 1000), FitRepresentative},
		"other lines":             {onLines(r, "a", 10, 1, 20, 4000), onLines(r, "a", 10, 30, 20, 4000), FitOverfit},
		"a fifth of them":         {onLines(r, "a", 10, 1, 20, 4000), onLines(r, "a", 10, 1, 16, 4000), FitOverfit},
		"a fifth, in two builds":  {onLines(r, "a", 10, 1, 20, 4000), onLines(r, "b", 10, 1, 16, 4000), FitRepresentative},
		"all, in two builds":      {onLines(r, "a", 10, 1, 20, 4000), onLines(r, "b", 10, 30, 20, 4000), FitOverfit},
		"the function moved":      {onLines(r, "a", 10, 1, 20, 4000), onLines(r, "b", 90, 1, 20, 4000), FitRepresentative},
		"it may have moved":       {onLines(r, "a", 0, 1, 20, 4000), onLines(r, "b", 0, 90, 20, 4000), FitInconclusive},
	} {
		got := mustOverfit(t, c.field, c.benchmark)
		if got.Verdict != c.want || (len(got.MissedLines) > 0) != (c.want != FitRepresentative) {
			t.Errorf("%s: %s, missing %g: %s", name, got.Verdict, *got.MissedPaths, got.Reason)
		}
	}
}

func TestBranchesThatGoTheOtherWay(t *testing.T) {
	taking := func(taken uint64) Side {
		s := side(build("f", 9000))
		s.Decisions = &lbr.Decisions{Conditionals: []lbr.Conditional{
			{Build: "a", Taken: lbr.Way{Count: taken}, NotTaken: lbr.Way{Count: 1000 - taken}, Samples: 1000},
		}}
		return s
	}
	for taken, want := range map[uint64]Fit{900: FitRepresentative, 200: FitDrifted, 1: FitOverfit} {
		if got := mustOverfit(t, taking(950), taking(taken)); got.Verdict != want {
			t.Errorf("taken %d times in 1000: %s: %s", taken, got.Verdict, got.Reason)
		}
	}
}

func TestOnlyTheProgramsOwnCodeCounts(t *testing.T) {
	for _, c := range []struct {
		path    string
		program int
		want    Fit
	}{
		{"[kernel.kallsyms]", 5000, FitRepresentative},
		{"/usr/lib/x86_64-linux-gnu/libc.so.6", 5000, FitRepresentative},
		{"/tmp/perf-7.map", 5000, FitRepresentative},
		{"/usr/lib/libz.so.1", 5000, FitInconclusive},
		{"/usr/lib/libengine.so.1", 50, FitOverfit},
		{"/usr/lib/libprog2.so.1", 5000, FitOverfit},
		{"/opt/app/libengine.so", 5000, FitOverfit},
	} {
		run := func(function string) Side {
			p := build("main", c.program, function, 5000)
			p.Locations[1].Mapping = &profile.Mapping{Path: c.path, Kernel: c.path[0] == '['}
			return side(p)
		}
		got := mustOverfit(t, run("inflate"), run("deflate"))
		if got.Verdict != c.want || (len(got.LeftOut) == 1) != (c.want == FitRepresentative) {
			t.Errorf("%s: %s, without %+v: %s", c.path, got.Verdict, got.LeftOut, got.Reason)
		}
	}
}

func TestACompilerProfileSaysWhichLibrariesItBuilds(t *testing.T) {
	compiled := build("f", 5000)
	compiled.Feedback = &profile.Feedback{Functions: []*profile.Function{{Name: "f"}}}
	got := mustOverfit(t, side(build("f!libown.so", 5000, "g!libother.so", 5000)), side(compiled))
	if got.Verdict != FitRepresentative || !slices.ContainsFunc(got.LeftOut, func(r FitRow) bool { return r.Name == "libother.so" }) {
		t.Errorf("%s, without %+v", got.Verdict, got.LeftOut)
	}
}
