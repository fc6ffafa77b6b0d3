package investigate

import (
	"strings"
	"testing"
	"time"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// timed compares build b with build a: the ratio of their times, within ± width.
func timed(workload string, ratio, width float64) judge.Trial {
	around := func(x float64) *judge.Estimate {
		return &judge.Estimate{Value: x, CI: [2]float64{x - width, x + width}}
	}
	significant := ratio-width > 1 || ratio+width < 1
	return judge.Trial{
		Workload: workload, Benchmark: workload, Base: "a", Build: "b", Code: judge.Code{Binaries: []string{"app"}, Changed: 1, Hot: true},
		Score: &judge.Score{Metric: "wall", Ratio: around(ratio), Loss: around(ratio - 1),
			Significant: significant, Worse: ratio > 1, Interleaved: true},
		Functions: []judge.Function{{Name: "parse", Loss: 0.9 * (ratio - 1), Significant: significant}},
	}
}

func story(fit compare.Fit, trials ...judge.Trial) *investigation {
	judged := compare.BenchmarkFit{Benchmark: compare.SideSummary{Name: "suite"}, Verdict: fit, FieldCoverage: new(0.3)}
	result := &Result{Field: "field", Overfit: &compare.OverfitResult{
		BenchmarkFit: judged, Ranking: []compare.BenchmarkFit{judged}, Blends: []compare.Blend{{FieldWeight: 0.75, Suggested: true}},
	}}
	result.Verdict, result.Judgement = judge.Trials(trials, DefaultThreshold)
	return &investigation{Options: Options{Dir: "out"}, folder: "out", result: result, plan: &plan{
		Command: []string{"proflens", "investigate"}, MaxTime: time.Minute, Scores: []*measurement{{Given: Given{Workload: "suite"}}},
		Profiles: []Given{{Workload: "field", Path: "field.prof"}, {Workload: "suite", Path: "suite.prof"}},
	}}
}

func TestConclusionFollowsTheEvidence(t *testing.T) {
	gain := timed("suite", 0.94, 0.01)
	with := func(edit func(*judge.Trial)) *investigation {
		trial := timed("suite", 1.5, 0.01)
		edit(&trial)
		return story(compare.FitOverfit, trial)
	}
	lying := story(compare.FitOverfit, gain)
	lying.result.Crosschecks = []Crosscheck{{"a", "suite", &crosscheck.Result{Verdict: crosscheck.Disagree, Findings: []crosscheck.Finding{
		{Tool: "perf", Claimed: "vp8_decode", Actual: "interpret", Samples: 900, Cause: "a different file", Cure: "Clear the cache."},
	}}}}
	for name, c := range map[string]struct {
		story *investigation
		gap   Gap
		says  []string
	}{
		"a loss in the field": {story(compare.FitOverfit, gain, timed("field", 1.1, 0.01)), RealGap, []string{
			"trade-off", "6% less time", "90% of the loss on the field workload is in parse", "better served by the a build",
			"proflens merge out/field.prof:75 out/suite.prof:25 -o blend.prof",
		}},
		"a gain in the field too": {story(compare.FitOverfit, gain, timed("field", 0.95, 0.01)),
			RealGap, []string{"This is an improvement."}},
		"nothing in the field": {story(compare.FitOverfit, gain, timed("field", 1, 0.01)), RealGap, []string{"users would not see it"}},
		"a noisy field": {story(compare.FitOverfit, timed("suite", 1.06, 0.01), timed("field", 1, 0.2)), RealGap,
			[]string{"says little about users", "-20.0% to +20.0%"}},
		"a fair benchmark": {story(compare.FitRepresentative, gain), RealGap, []string{"users will probably see it"}},
		"no gap":           {story(compare.FitOverfit, timed("suite", 1, 0.01)), NoGap, []string{"No difference was found between"}},
		"too much noise": {story(compare.FitOverfit, timed("suite", 1, 0.029)),
			NoGap, []string{"too thin", "9 times", "--max-time 540s -o out"}},
		"no scores": {story(compare.FitOverfit), UnknownGap,
			[]string{"Whether there is a gap is unknown", "symbols were not checked"}},
		"a lying profiler": {lying, RealGap, []string{"perf says vp8_decode where proflens finds interpret", "Clear the cache."}},
		"a crash": {with(func(t *judge.Trial) { t.Score, t.Job.BuildFailure = nil, "killed by SIGSEGV" }), UnknownGap,
			[]string{"the b build fails (killed by SIGSEGV) where the a build does not"}},
		"another answer": {with(func(t *judge.Trial) { t.Job = judge.Job{Output: judge.Differs, BaseLine: "42", BuildLine: "41"} }),
			RealGap,
			[]string{`the b build prints "41" where the a build prints "42"`}},
		"a relink": {with(func(t *judge.Trial) { t.Code = judge.Code{Binaries: []string{"app"}} }),
			RealGap, []string{"luck in the layout", "--layouts"}},
		"copies": {with(func(t *judge.Trial) { t.Code = judge.Code{} }), RealGap, []string{"the cause lies outside them"}},
		"a changed caller": {with(func(t *judge.Trial) { t.Code.Hot, t.Code.Ran = false, []string{"main"} }), RealGap,
			[]string{"The change is in main"}},
		"scores from elsewhere": {with(func(t *judge.Trial) { t.Score.Interleaved = false }),
			RealGap, []string{"cannot be told from a drift"}},
		"a cold function": {with(func(t *judge.Trial) {
			t.Functions[0].BaseHeat, t.Functions[0].BuildHeat = "hot", "cold"
			t.Functions[0].Decisions = []judge.Decision{{Phrase: "lex is no longer inlined", Inlining: true}}
		}), RealGap,
			[]string{"in parse, which is cold in the profile of the b build and hot in the other's, and where lex is no longer inlined."}},
	} {
		c.story.conclude()
		got := c.story.result.Conclusion + " " + c.story.result.NextCommand
		for _, phrase := range c.says {
			if c.story.result.Gap != c.gap || !strings.Contains(got, phrase) {
				t.Errorf("%s: want gap %q and %q, got %q: %s", name, c.gap, phrase, c.story.result.Gap, got)
			}
		}
		if regression := c.story.result.Verdict == judge.Regression; regression != strings.Contains(got, "regression") {
			t.Errorf("%s: the verdict is %s: %s", name, c.story.result.Verdict, got)
		}
	}
}

func TestGates(t *testing.T) {
	unmeasured, broken := timed("suite", 1, 0), timed("suite", 0.5, 0.01)
	unmeasured.Score, broken.Job.Output = nil, judge.Differs
	for name, c := range map[string]struct {
		trials               []judge.Trial
		regression, doubtful bool
	}{
		"better":      {[]judge.Trial{timed("suite", 0.9, 0.01)}, false, false},
		"the same":    {[]judge.Trial{timed("suite", 1, 0.01)}, false, false},
		"unclear":     {[]judge.Trial{timed("suite", 1, 0.1)}, false, true},
		"a trade-off": {[]judge.Trial{timed("suite", 0.9, 0.01), timed("field", 1.1, 0.01)}, true, true},
		"not timed":   {[]judge.Trial{unmeasured}, true, true},
		"broken":      {[]judge.Trial{broken}, true, true},
		"nothing":     {nil, true, true},
	} {
		r := story(compare.FitOverfit, c.trials...).result
		if r.Fails(judge.Regression) != c.regression || r.Fails(judge.Inconclusive) != c.doubtful {
			t.Errorf("%s: the gates fail: %t and %t", name, r.Fails(judge.Regression), r.Fails(judge.Inconclusive))
		}
	}
}

func TestARepairIsToldWithItsCause(t *testing.T) {
	const want = "Bisection traces 94% (85 to 100) of the gap on the suite workload to the record of parse, " +
		"which is cold in the BAD build's profile, so lex was not inlined. " +
		"repaired.prof closes the gap and costs the field workload 0.1% (-0.4 to +0.6)."
	for bad, ratio := range map[string]float64{"b": 1.052, "a": 0.95} {
		trial, good := timed("suite", ratio, 0.01), either(bad == "a", "b", "a")
		heat := map[string]string{good: "hot", bad: "cold"}
		lost := cause.Decision{Kind: map[string]cause.Kind{"b": cause.NotInlined, "a": cause.Inlined}[bad], Callee: "lex"}
		decision := judge.Decision{Phrase: lost.Phrase(), Inlining: true}
		decision.InBase, decision.InBuild = lost.States()
		parse := &trial.Functions[0]
		parse.BaseHeat, parse.BuildHeat, parse.Decisions = heat["a"], heat["b"], []judge.Decision{decision}
		v := story(compare.FitOverfit, trial)
		v.result.Bisect = &Bisection{good, bad, &bisect.Result{
			Status: bisect.Found, Gap: &bisect.Check{Workload: "suite", Ratio: 1.06},
			Culprits:       []bisect.Culprit{{Functions: []string{"parse"}}},
			ExplainedShare: new(0.94), ExplainedShareCI: &stats.Interval{0.85, 1},
			Repaired: &bisect.Repair{Path: "repaired.prof", Serves: true, Proven: true, Checks: []bisect.Check{
				{Workload: "suite", Ratio: 1}, {Workload: "field", ToBad: 1.001, ToBadCI: stats.Interval{0.996, 1.006}},
			}},
		}}
		v.conclude()
		// Neither the recordings' share of the gap nor the bisection's measure of it stands beside the other.
		got := v.result.Conclusion
		if !strings.Contains(got, strings.Replace(want, "BAD", bad, 1)) || strings.Contains(got, "90%") || strings.Contains(got, "+6.0%") ||
			v.result.Overfit.Blends[0].Suggested {
			t.Errorf("%s is bad: %s", bad, got)
		}
	}
}

func TestALostInliningIsToldOnce(t *testing.T) {
	trial := timed("suite", 1.5, 0.01)
	trial.Functions[0].Loss, trial.Functions[0].Decisions = 0.1, []judge.Decision{{Phrase: "lex is no longer inlined", Inlining: true}}
	v := story(compare.FitOverfit, trial)
	v.conclude()
	if got := v.result.Conclusion; !strings.Contains(got, "spread") || strings.Count(got, "lex is no longer inlined") != 1 {
		t.Error(got)
	}
}
