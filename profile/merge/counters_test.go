package merge_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/instrumented/profdata"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/merge"
)

// countedInput takes the lines of LLVM's text form as words: for each function its name, its hash, how many counters, and their counts.
func countedInput(weight float64, words string) merge.Input {
	return input(strings.ReplaceAll(words, " ", "\n"), weight)
}

func mergedCounts(t *testing.T, options merge.Options, inputs ...merge.Input) (*merge.Result, map[string][]uint64) {
	t.Helper()
	result, out := run(t, options, inputs...)
	p, _, err := profdata.Read(strings.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string][]uint64{}
	for _, f := range p.Functions {
		counts[f.Name] = append(counts[f.Name], f.Counts...)
	}
	return result, counts
}

func TestABlendOfCountersRoundsNone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		a, b, weight := 1+random.Uint64N(1<<random.IntN(30)), 1+random.Uint64N(1<<random.IntN(30)), float64(1+random.IntN(99))
		result, counts := mergedCounts(t, merge.Options{To: merge.Profdata},
			countedInput(weight, fmt.Sprint(":ir f 1 1 ", a)), countedInput(100-weight, fmt.Sprint(":ir g 1 1 ", b)))
		f, g := counts["f"][0], counts["g"][0]
		share := float64(f) / float64(f+g)
		if f%a != 0 || g%b != 0 || math.Abs(share-weight/100) > 0.003 || math.Abs(share-result.Inputs[0].EffectiveShare) > 1e-9 {
			t.Fatalf("%d at %g%% and %d became %d and %d: %+v", a, weight, b, f, g, result.Inputs)
		}
	}
}

func TestASpliceOfCountersKeepsTheirHeat(t *testing.T) {
	for _, c := range []struct{ kind, take, want string }{
		{":ir", "f", "map[a.c;s:[0] b.c;s:[100] f:[33 1]]"},
		{":fe", "f", "map[a.c;s:[0] b.c;s:[300] f:[100 1]]"}, // the front end cannot take rounded counts
		{":ir", "a.c;s", "map[a.c;s:[66] b.c;s:[100] f:[0 0]]"},
		{":ir", "s", "map[a.c;s:[66] f:[0 0]]"},
	} {
		options := merge.Options{From: new(countedInput(0, c.kind+" f 1 2 100 1 a.c;s 1 1 199")), Take: []string{c.take}}
		_, got := mergedCounts(t, options, countedInput(1, c.kind+" f 1 2 0 0 a.c;s 1 1 0 b.c;s 1 1 100"))
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestCountersThatDoNotGoTogether(t *testing.T) {
	first := countedInput(1, ":ir f 1 2 5 5")
	for want, other := range map[string]merge.Input{
		"front-end counters": countedInput(1, ":fe f 1 2 5 5"),
		"placed differently": countedInput(1, ":ir :entry_first f 1 2 5 5"),
		"an LLVM profile":    input("f:5:1\n 1: 5\n", 1),
	} {
		_, blending := merge.Merge([]merge.Input{first, other}, merge.Options{})
		_, splicing := merge.NewSplicer(first, other)
		for _, err := range []error{blending, splicing} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	result, counts := mergedCounts(t, merge.Options{Raw: true}, first, countedInput(1, ":ir f 2 1 7"), countedInput(1, ":ir f 1 1 9"))
	if fmt.Sprint(counts) != "map[f:[5 5 7]]" ||
		!warn.ControlFlowDiffers.In(result.Diagnostics) || !warn.CountersDoNotFit.In(result.Diagnostics) {
		t.Errorf("got %v with %v", counts, result.Diagnostics)
	}
}
