package convert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func (b bench) load(name string) (*profile.Profile, *lbr.Counts) {
	b.Helper()
	var counter lbr.Counter
	p, err := load.File(b.path(name), profile.ReadOptions{Branches: counter.Add})
	b.check(err)
	counts, _ := counter.Counts(p)
	return p, counts
}

func summary(reversals []compare.Reversal) (lines []string) {
	for _, r := range reversals {
		lines = append(lines, fmt.Sprintf("%s: %s, then %s", r.Name[strings.LastIndexByte(r.Name, '/')+1:], r.Base.Outcome, r.Test.Outcome))
	}
	return lines
}

func TestDecisionsAreComparedByWhereTheyLead(t *testing.T) {
	b := newBench(t)
	b.clang("program")
	usual, other := b.recordBranches("program"), b.recordBranches("program", "other")
	// With this profile the compiler inverts the branch and promotes the call.
	b.convert(convert.LLVM, "program", other)
	b.clang("guided", "-fprofile-sample-use=llvm")
	guidedUsual, guidedOther := b.recordBranches("guided"), b.recordBranches("guided", "other")

	decisions := func(recording string) *lbr.Decisions {
		_, counts := b.load(recording)
		return counts.FindDecisions(b.symbolizer())
	}
	flip := fmt.Sprintf("program.c:%d: line %d, then line %d", b.lineOf("// biased"), b.lineOf("    right();"), b.lineOf("    left();"))
	retarget := fmt.Sprintf("program.c:%d: twice, then thrice", b.lineOf("// indirect"))
	for _, test := range []string{other, guidedOther} {
		result := compare.Branches(decisions(usual), decisions(test), compare.Options{})
		if !slices.Equal(summary(result.Flipped), []string{flip}) || !slices.Equal(summary(result.Retargeted), []string{retarget}) {
			t.Errorf("against %s: %q and %q, want %q and %q", test, summary(result.Flipped), summary(result.Retargeted), flip, retarget)
		}
	}
	for _, pair := range [][2]string{{usual, guidedUsual}, {other, guidedOther}} {
		result := compare.Branches(decisions(pair[0]), decisions(pair[1]), compare.Options{})
		if len(result.Flipped)+len(result.Retargeted) > 0 || result.Compared == result.Untold {
			t.Errorf("%s do the same work: %+v", pair, result)
		}
	}

	fromProfile := func(recording string) *lbr.Decisions {
		// Thrice the counts, since a profile's are trusted less.
		b.convert(convert.LLVM, "program", recording, recording, recording)
		p, _ := b.load("llvm")
		return lbr.FeedbackDecisions(p.Feedback)
	}
	got := summary(compare.Branches(fromProfile(usual), fromProfile(other), compare.Options{}).Retargeted)
	if !slices.Equal(got, []string{"turn+3: twice, then thrice"}) {
		t.Errorf("between compiler profiles: %q", got)
	}
}

func TestOnlyLoopsAreListedAsLoops(t *testing.T) {
	b := newBench(t)
	b.clang("program", "-fno-vectorize", "-fno-unroll-loops")
	p, counts := b.load(b.recordBranches("program"))
	edges, _, err := counts.NamedEdges(b.symbolizer(), p)
	b.check(err)
	result := compare.TopBranches(counts, edges, compare.Options{Filter: compare.Filter{DSOs: []string{"program"}}})
	var functions []string
	for _, loop := range result.Loops {
		name, _, _ := strings.Cut(loop.From.Name, "+")
		functions = append(functions, name)
	}
	if !slices.Equal(slices.Compact(functions), []string{"total", "main"}) ||
		result.Rows[0].Name != result.Loops[0].Name || result.MispredictedRate != nil {
		t.Errorf("%+v", result)
	}
}

func TestStalenessFollowsEditsAndNotOptimization(t *testing.T) {
	b := newBench(t)
	b.clang("program")
	b.convert(convert.LLVM, "program", b.recordBranches("program"))
	b.run("llvm-profdata", "merge", "--sample", "--extbinary", "--use-md5", "llvm", "-o", "hashed")
	source := b.read(b.path("program.c"))
	for _, c := range []struct{ old, edited, flag, want string }{
		{flag: "-O1"},
		{flag: "-fprofile-sample-use=llvm"},
		{"#define APART", "\n\n\n#define APART", "-O2", ""},
		{"total(", "sum_up(", "-O2", "total missing"},
		{"  int rare", "\n\n\n  int rare", "-O2", "turn moved"},
		{"  unsigned sum = 0;", "\n\n\n\n\n  unsigned sum = 0;", "-O2", "total moved"},
	} {
		testenv.WriteFile(t, b.dir, "program.c", strings.ReplaceAll(source, c.old, c.edited))
		b.clang("edited", c.flag)
		var shares []float64
		for _, name := range []string{"hashed", "llvm"} {
			p, _ := b.load(name)
			staleness, err := lbr.MeasureStaleness(b.symbolizer(), p, b.path("edited"))
			b.check(err)
			shares = append(shares, staleness.StaleShare)
			var got []string
			for _, function := range staleness.Worst {
				got = append(got, function.Name+" "+function.Cause)
			}
			if name == "llvm" && (strings.Join(got, ", ") != c.want || shares[0] != shares[1] || (shares[1] > 0) != (c.want != "")) {
				t.Errorf("%+v: got %+v, and shares of %v", c, staleness.Worst, shares)
			}
		}
	}
}
