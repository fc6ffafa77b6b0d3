package compare

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func mustOverfit(t *testing.T, field Side, benchmarks ...Side) *OverfitResult {
	t.Helper()
	result, err := Overfit(field, benchmarks, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFitVerdicts(t *testing.T) {
	field := side(build("parse", 5000, "sort", 3000, "add", 2000))
	for name, c := range map[string]struct {
		benchmark Side
		want      Fit
	}{
		"inlined otherwise": {side(build("parse", 5100, "sort<parse", 2900, "add<sort<parse", 2000)), FitRepresentative},
		"other proportions": {side(build("parse", 500, "sort", 500, "add", 9000)), FitDrifted},
		"narrow":            {side(build("parse", 5, "add", 5000, "fib", 5000)), FitOverfit},
		"five samples":      {side(build("parse", 3, "sort", 2)), FitInconclusive},
		"no names":          {side(build("?", 10000)), FitInconclusive},
		"ten lines":         {side(listing(7000, 3000, "add", 3000)), FitInconclusive},
	} {
		if got := mustOverfit(t, field, c.benchmark); got.Verdict != c.want || len(got.Meaning) == 0 {
			t.Errorf("%s: %s: %s", name, got.Verdict, got.Reason)
		}
	}
}

func TestShortRecordingsOfOneWorkloadAreNeverOverfit(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for _, samples := range []float64{30, 100, 300, 1000} {
		for range 10 {
			got := mustOverfit(t, simulateSide(random, 1, zipf(400), 12000), simulateSide(random, 1, zipf(400), samples))
			if got.Verdict == FitOverfit || got.Verdict == FitDrifted {
				t.Errorf("%g samples: %s: %s", samples, got.Verdict, got.Reason)
			}
		}
	}
}

func TestOverfitNamesTheRowsAndABlend(t *testing.T) {
	got := mustOverfit(t, side(build("parse", 5000, "sort", 3000, "add", 2000)),
		side(build("parse", 5, "add", 3000, "fib", 6395, "call", 600)))
	names := func(rows []FitRow) (names []string) {
		for _, row := range rows {
			names = append(names, row.Name)
		}
		return names
	}
	near(t, "coverage", *got.FieldCoverage, 0.2, 1e-12)
	if !slices.Equal(names(got.Missed), []string{"parse", "sort"}) || !slices.Equal(names(got.Overweighted), []string{"fib", "call"}) {
		t.Errorf("missed %q, overweighted %q", names(got.Missed), names(got.Overweighted))
	}
	// At 90% field, call falls below the cut-off.
	if blend := got.Blends[slices.IndexFunc(got.Blends, func(b Blend) bool { return b.Suggested })]; blend != (Blend{0.75, 1, 1, true}) {
		t.Errorf("suggested %+v", blend)
	}
}

func TestBenchmarksAreRankedAndMixed(t *testing.T) {
	got := mustOverfit(t, side(build("a", 3500, "b", 3500, "c", 3000)),
		Side{Name: "stray", Runs: side(build("z", 9000, "a", 1000)).Runs},
		Side{Name: "ab", Runs: side(build("a", 5000, "b", 5000)).Runs}, Side{Name: "c", Runs: side(build("c", 10000)).Runs})
	order := []string{got.Ranking[0].Benchmark.Name, got.Ranking[1].Benchmark.Name, got.Benchmark.Name}
	if !slices.Equal(order, []string{"ab", "c", "ab"}) {
		t.Errorf("ranked %q", order)
	}
	near(t, "the mixture's distance", got.Mixture.Distance, 0, 0.002)
	for i, want := range []float64{0, 0.7, 0.3} {
		near(t, got.Mixture.Weights[i].Name, got.Mixture.Weights[i].Weight, want, 0.002)
	}
}
