package investigate

import (
	"strings"
	"testing"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// timed compares build b with build a: the ratio of their times, within ± width.
func timed(workload string, ratio, width float64) scores.Comparison {
	c := scores.Comparison{
		Subject: scores.Subject{Benchmark: workload, Metric: "wall"}, Base: scores.Side{Label: "a"}, Test: scores.Side{Label: "b"},
		Ratio: &ratio, RatioCI: &stats.Interval{ratio - width, ratio + width}, P: new(0.5), PAdjusted: new(0.5),
		Verdict: scores.NoDifference, Detectable: new(1.5 * width),
	}
	if c.Significant = !c.RatioCI.Contains(1); c.Significant {
		c.P, c.PAdjusted, c.Verdict = new(0.01), new(0.01), scores.Worsened
		if ratio < 1 {
			c.Verdict = scores.Improved
		}
	}
	return c
}

func story(fit compare.Fit, comparisons ...scores.Comparison) *Result {
	judged := compare.BenchmarkFit{Benchmark: compare.SideSummary{Name: "suite"}, Verdict: fit, FieldCoverage: new(0.3)}
	return &Result{
		Builds: []Build{{Name: "a", Image: "1"}, {Name: "b", Image: "2"}}, Field: "field",
		Bench: &scores.Result{Comparisons: comparisons},
		Overfit: &compare.OverfitResult{
			BenchmarkFit: judged, Ranking: []compare.BenchmarkFit{judged}, Blends: []compare.Blend{{FieldWeight: 0.75, Suggested: true}},
		},
	}
}

func TestConclusionFollowsTheEvidence(t *testing.T) {
	gain := timed("suite", 0.94, 0.01)
	twins := story(compare.FitOverfit, gain)
	twins.Builds[1].Image = twins.Builds[0].Image
	lying := story(compare.FitOverfit, gain)
	lying.Crosschecks = []Crosscheck{{"a", "suite", &crosscheck.Result{Verdict: crosscheck.Disagree, Findings: []crosscheck.Finding{
		{Tool: "perf", Claimed: "vp8_decode", Actual: "interpret", Samples: 900, Cause: "a different file", Cure: "Clear the cache."},
	}}}}
	for name, c := range map[string]struct {
		result *Result
		gap    Gap
		says   []string
	}{
		"a loss in the field": {story(compare.FitOverfit, gain, timed("field", 1.1, 0.01)), RealGap,
			[]string{"-6.0% in time", "loses in the field", "Keep build a", "FIELD:75 BENCHMARK:25", "is overfit"}},
		"a gain in the field too": {story(compare.FitOverfit, gain, timed("field", 0.95, 0.01)), RealGap,
			[]string{"Build a is worse in the field too, so this is a regression"}},
		"nothing in the field": {story(compare.FitOverfit, gain, timed("field", 1, 0.01)),
			RealGap, []string{"no evidence of a regression"}},
		"a noisy field": {story(compare.FitOverfit, gain, timed("field", 1, 0.2)),
			RealGap, []string{"says little about users", "could have shown 30%"}},
		"a fair benchmark": {story(compare.FitRepresentative, gain), RealGap, []string{"take the loss of build a seriously"}},
		"no gap": {story(compare.FitOverfit, timed("suite", 1.01, 0.02)),
			NoGap, []string{"No difference was found", "could have shown 3%"}},
		"no scores": {story(compare.FitOverfit), UnknownGap,
			[]string{"Whether there is a gap is unknown", "symbols were not checked"}},
		"a chance gap of twins": {twins, NoGap, []string{"There is no difference"}},
		"a lying profiler":      {lying, RealGap, []string{"perf says vp8_decode where proflens finds interpret", "Clear the cache."}},
	} {
		c.result.conclude()
		for _, phrase := range c.says {
			if c.result.Gap != c.gap || !strings.Contains(c.result.Conclusion, phrase) {
				t.Errorf("%s: want gap %q and %q, got %q: %s", name, c.gap, phrase, c.result.Gap, c.result.Conclusion)
			}
		}
	}
}
