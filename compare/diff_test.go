package compare

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/proflens/proflens/profile"
)

func verdicts(t *testing.T, trials, runs int, base, test []float64, samples float64) map[Verdict]int {
	random := rand.New(rand.NewPCG(3, 4))
	counts := map[Verdict]int{}
	for range trials {
		result := mustDiff(t, simulateSide(random, runs, base, samples), simulateSide(random, runs, test, samples), Options{Limit: 1})
		counts[result.Verdict]++
		if (result.Verdict == Inconclusive) != (result.RecordMore != nil) || result.NoiseIsLowerBound != (runs == 1) {
			t.Fatalf("%+v", result.Gap)
		}
	}
	return counts
}

func TestVerdictsOnSimulatedRuns(t *testing.T) {
	times := zipf(200)
	shifted := slices.Clone(times)
	shifted[5] += 0.25
	if got := verdicts(t, 40, 1, times, times, 12000); got[Same] < 32 || got[Different] > 0 {
		t.Errorf("one program, 12,000 samples: %v", got)
	}
	if got := verdicts(t, 40, 1, times, times, 700); got[Same] > 0 || got[Different] > 1 {
		t.Errorf("one program, 700 samples: %v", got)
	}
	if got := verdicts(t, 20, 2, times, times, 700); got[Different] > 1 {
		t.Errorf("one program, two short runs: %v", got)
	}
	if got := verdicts(t, 20, 1, times, shifted, 12000); got[Different] < 20 {
		t.Errorf("a real distance of 0.19: %v", got)
	}
}

// The hardest difference to see is the one that is spread over all rows as the noise is.
func TestADistanceAtTheThresholdIsRarelySame(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	for _, rows := range []int{4, 100, 400} {
		recorded := func(sign int) Side {
			var pairs []any
			for i := range rows {
				expected := 12000 / float64(rows) * (1 + float64(sign*(1-i%2*2))*DefaultThreshold)
				pairs = append(pairs, fmt.Sprint("f", i), int(distuv.Poisson{Lambda: expected, Src: random}.Rand()))
			}
			return side(build(pairs...))
		}
		same := 0
		for range 40 {
			if mustDiff(t, recorded(1), recorded(-1), Options{Limit: 1}).Verdict == Same {
				same++
			}
		}
		if same > 2 {
			t.Errorf("%d rows: same in %d pairs of 40", rows, same)
		}
	}
}

func TestNoiseFloorHoldsNineteenTimesInTwenty(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var above int
	var ratios []float64
	for range 60 {
		result := mustDiff(t, simulateSide(random, 5, zipf(50), 4000), simulateSide(random, 5, zipf(50), 4000), Options{Limit: 1})
		ratios = append(ratios, *result.Distance / *result.NoiseFloor)
		if *result.Distance > *result.NoiseFloor {
			above++
		}
	}
	if above > 7 || mean(ratios) < 0.6 {
		t.Errorf("%d of 60 distances are above their floor; they average %.2f of it", above, mean(ratios))
	}
}

func TestPlantedGainIsFlaggedAlone(t *testing.T) {
	const trials = 20
	random := rand.New(rand.NewPCG(7, 8))
	times := zipf(100)
	planted := slices.Clone(times)
	planted[3] += 0.033 // three points of the new total
	var found, covered, falseAlarms int
	for range trials {
		result := mustDiff(t, simulateSide(random, 5, times, 12000), simulateSide(random, 5, planted, 12000), Options{})
		for _, row := range result.Rows {
			switch {
			case row.Name == "f3" && *row.Significant:
				found++
				// The base side's speed is part of the unit.
				if want := 0.033 * result.Base.Total; row.ValueDeltaCI[0] < want && want < row.ValueDeltaCI[1] {
					covered++
				}
			case *row.Significant:
				falseAlarms++
			}
		}
	}
	if found < trials-1 || covered < trials-4 || falseAlarms > 3 {
		t.Errorf("in %d trials: found %d, within the interval %d, false alarms %d", trials, found, covered, falseAlarms)
	}
}

func TestOneFasterFunctionDoesNotFlagTheOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	times := zipf(10)
	faster := slices.Clone(times)
	faster[0] /= 10
	result := mustDiff(t, simulateSide(random, 5, times, 12000), simulateSide(random, 5, faster, 12000), Options{})
	for _, row := range result.Rows {
		if *row.Significant != (row.Name == "f0") || (*row.Delta > 0) == (row.Name == "f0") {
			t.Errorf("%s: delta %g, significant %v", row.Name, *row.Delta, *row.Significant)
		}
	}
}

func listing(omitted, ceiling int64, pairs ...any) *profile.Profile {
	p := build(pairs...)
	p.Events[0].Omitted = &profile.Omitted{Value: omitted * period, Ceiling: ceiling * period}
	return p
}

func TestTruncatedListingGivesARange(t *testing.T) {
	result := mustDiff(t, side(listing(300, 100, "a", 600, "b", 100)), side(listing(200, 200, "a", 200, "c", 600)), Options{})
	// At best c has 10% in base, b has 10% in test, and the 10% that test has left matches too.
	near(t, "the least distance", result.Range[0], 0.5, 1e-12)
	near(t, "the greatest distance", result.Range[1], 0.8, 1e-12)
	if c := result.Rows[0]; result.Distance != nil || c.Name != "c" || c.BaseShare != nil ||
		*c.BaseBelow != 0.1 || c.Delta != nil || result.Verdict != Different {
		t.Errorf("%+v\n%+v", result.Gap, c)
	}
}

func TestUnnamedSamplesProveNothing(t *testing.T) {
	named, unnamed := build("f", 9000, "g", 1000), build("?", 10000)
	for name, result := range map[string]*DiffResult{
		"one side":   mustDiff(t, side(named), side(unnamed), Options{}),
		"both sides": mustDiff(t, side(unnamed), side(unnamed), Options{}),
	} {
		if result.Verdict != Inconclusive || *result.Range != [2]float64{0, 1} || result.RecordMore != nil {
			t.Errorf("%s: %+v", name, result.Gap)
		}
	}
	if got := mustDiff(t, side(build("?", 9000, "?!libc.so", 1000)), side(build("?", 1000, "?!libc.so", 9000)),
		Options{}); got.Verdict != Different {
		t.Errorf("time that moved between files: %+v", got.Gap)
	}
	unnamed.Locations[0].Address = 0x1234
	if got := mustDiff(t, side(unnamed), side(unnamed), Options{}); got.Verdict != Same {
		t.Errorf("the same bytes of the same file: %+v", got.Gap)
	}
}

func TestWeightsHaveNoNoiseFloor(t *testing.T) {
	weighted := func(f, g int) Side {
		p := build("f", f, "g", g)
		p.Events[0].Weighted = true
		return side(p)
	}
	for f, want := range map[int]Verdict{52: Same, 65: Inconclusive, 90: Different} {
		got := mustDiff(t, weighted(50, 50), weighted(f, 100-f), Options{})
		if got.Verdict != want || got.NoiseFloor != nil || got.Rows[0].Significant != nil || got.Base.Samples != nil {
			t.Errorf("%d: %+v", f, got)
		}
	}
}

func TestInliningExplainsAMover(t *testing.T) {
	base, test := side(build("f", 3000, "g", 5000, "h", 2000)), side(build("f", 3000, "g<f", 5000, "h", 2000))
	explanations := func(result *DiffResult) string {
		var all []string
		for _, row := range result.Rows {
			all = append(all, row.Explanation)
		}
		return strings.Join(all, "|")
	}
	result := mustDiff(t, base, test, Options{})
	if got := explanations(result); got != "f grew because g is now inlined into it|g shrank because it is now inlined into f|" {
		t.Error(got)
	}
	near(t, "by function", *result.Inlining.ByFunction.Distance, 0.5, 1e-12)
	near(t, "by inline", *result.Inlining.ByInline.Distance, 0, 1e-12)
	if got := explanations(mustDiff(t, test, base,
		Options{})); got != "f shrank because g is no longer inlined into it|g grew because it is no longer inlined into f|" {
		t.Error(got)
	}
	base.Runs[0].Locations[0].Symbol.Size, test.Runs[0].Locations[0].Symbol.Size = 64, 64
	if got := explanations(mustDiff(t, base, test, Options{})); got != "||" {
		t.Errorf("with f's code unchanged: %s", got)
	}
}

func TestOtherMeasures(t *testing.T) {
	got := mustDiff(t, side(build("a", 50, "b", 30, "c", 20)), side(build("a", 20, "b", 30, "d", 50)), Options{}).Measures
	near(t, "Jensen-Shannon", *got.JensenShannon, 0.397908, 1e-6)
	near(t, "hot set overlap", *got.HotSetOverlap, 0.5, 0)
	near(t, "rank correlation", *got.RankCorrelation, -0.4, 1e-12)
}

func TestRefusals(t *testing.T) {
	other := build("f", 1)
	other.Events[0].Name = "cycles"
	if got := mustDiff(t, side(build("f", 1)), side(other), Options{}).Diagnostics; len(got) != 1 ||
		got[0].Code != "different-events" {
		t.Errorf("two events: %v", got)
	}
	for want, s := range map[string]Side{"no samples": side(build()), "negative": side(build("f", -1)),
		"one event": side(build("f", 1), other)} {
		if _, err := Diff(s, s, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestDistanceIsAMetric(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sides []Side
		for range 3 {
			var pairs []any
			for i, count := range rapid.SliceOfN(rapid.IntRange(1, 1000), 1, 8).Draw(t, "counts") {
				pairs = append(pairs, rapid.SampledFrom([]string{"?", "f", "g<f", fmt.Sprint("h", i)}).Draw(t, "name"), count)
			}
			sides = append(sides, side(slices.Repeat([]*profile.Profile{build(pairs...)}, rapid.IntRange(1, 3).Draw(t, "runs"))...))
		}
		matrix, err := Matrix(sides, Options{})
		if err != nil {
			t.Fatal(err)
		}
		backward, _ := Diff(sides[1], sides[0], Options{})
		fit, _ := Overfit(sides[0], sides[1:], Options{})
		if _, err := json.Marshal([]any{matrix, backward, fit}); err != nil {
			t.Fatalf("a figure is not a number: %v", err)
		}
		d := matrix.Matrix
		if diff := *d[0][1] - *backward.Distance; diff*diff > 1e-20 || *d[0][1] > 1 || *d[0][2] > *d[0][1]+*d[1][2]+1e-12 {
			t.Fatalf("distances %g, %g, %g; backward %g", *d[0][1], *d[1][2], *d[0][2], *backward.Distance)
		}
	})
}

func TestOneHeavySampleIsOneDraw(t *testing.T) {
	uneven := build("f", 10000, "g", 1)
	uneven.Samples[1].Value = uneven.Samples[0].Value
	if got := mustDiff(t, side(build("f", 10000)), side(uneven), Options{}); got.Verdict != Inconclusive || *got.Rows[0].Significant {
		t.Errorf("%+v", got.Gap)
	}
}

func TestNoInliningIsClaimedWithoutFrames(t *testing.T) {
	if got := mustDiff(t, side(build("?", 10000)), side(build("?", 10000)), Options{}); got.Inlining != nil {
		t.Errorf("%+v", got.Inlining)
	}
}
