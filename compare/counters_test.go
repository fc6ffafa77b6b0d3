package compare

import (
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

// counted takes the lines of LLVM's text form as words: for each function its name, its hash, how many counters, and their counts.
func counted(t *testing.T, words string) Side {
	t.Helper()
	p, err := load.Read(strings.NewReader(strings.ReplaceAll(words, " ", "\n")), "counts", profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return side(p)
}

func TestACountIsNotTime(t *testing.T) {
	recording := side(build("f", 6000, "g", 4000))
	for words, want := range map[string]Verdict{
		":ir f 1 1 6000 g 1 1 4000": Inconclusive, // equal shares are chance
		":ir f 1 1 9000 g 1 1 1":    Inconclusive, // g may be slow
		":ir f 1 1 9000":            Inconclusive, // g may have no counters
		":ir f 1 1 9000 g 1 1 0":    Different,
	} {
		diff := mustDiff(t, recording, counted(t, words), Options{})
		if diff.Verdict != want || !warn.CountsAreNotTime.In(diff.Diagnostics) {
			t.Errorf("%s: got %s with %v, want %s", words, diff.Verdict, diff.Diagnostics, want)
		}
		fit := mustOverfit(t, recording, counted(t, words))
		if (fit.Verdict == FitOverfit) != (want == Different) || fit.Verdict == FitRepresentative ||
			len(fit.Blends)+len(fit.Overweighted) > 0 {
			t.Errorf("%s: got %+v", words, fit)
		}
	}
}

func TestCountersAgainstCounters(t *testing.T) {
	base := counted(t, ":ir f 1 2 9000 1000 g 1 1 10000")
	for words, want := range map[string]Verdict{
		":ir f 1 2 90000 10000 g 1 1 100000":      Same,
		":ir f 1 2 9000 1000 g 1 1 0":             Different,
		":fe f 1 2 9000 1000 g 1 1 0":             Inconclusive,
		":ir :entry_first f 1 2 9000 1 g 1 1 100": Inconclusive,
	} {
		if diff := mustDiff(t, base, counted(t, words), Options{}); diff.Verdict != want {
			t.Errorf("%s: got %s, want %s", words, diff.Verdict, want)
		}
	}
	if fit := mustOverfit(t, base, counted(t, ":ir f 1 2 0 10000 g 1 1 10000")); fit.Verdict == FitRepresentative {
		t.Errorf("the benchmark takes another path through f, and is %s: %s", fit.Verdict, fit.Reason)
	}
	if diff := mustDiff(t, base, counted(t, ":ir f 2 2 1000 9000 g 1 1 10000"), Options{}); !warn.ControlFlowDiffers.In(diff.Diagnostics) {
		t.Errorf("another hash draws only %v", diff.Diagnostics)
	}
}
