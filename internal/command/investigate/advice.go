package investigate

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// advice says what the findings amount to, and what to try next.
func (r *Result) advice() string {
	advice := r.gapAdvice()
	if c := r.crosscheckWith(crosscheck.Disagree); c != nil && c.Findings[0].Cure != "" {
		advice += fmt.Sprintf(" Before relying on %s's names: %s", c.Findings[0].Tool, c.Findings[0].Cure)
	}
	return advice
}

func (r *Result) gapAdvice() string {
	gaps := r.realGaps()
	switch {
	case r.allTwins() && len(gaps) > 0:
		return "Next, look for the cause outside the binaries: in the libraries that they load, their paths, or the machine."
	case r.allTwins():
		return "Next, if the builds were meant to differ, check that the profile reached the compiler."
	case r.Gap == UnknownGap:
		return "Next, get enough scores to test: see what was not run, and raise --max-time or give --scores."
	case r.Gap == NoGap:
		return "Next, if a smaller gap than these runs could show would matter, investigate into a new directory with a larger --max-time."
	}
	// The question is what a gap on a benchmark means, so such a gap comes first.
	i := slices.IndexFunc(gaps, func(c scores.Comparison) bool { return workloadOf(c) != r.Field })
	if i < 0 {
		better, worse := winner(gaps[0])
		return fmt.Sprintf("The gap shows on the field's own workload, where build %s is better, and no benchmark shows it. %s",
			better, r.lookAt(gaps[0], worse))
	}
	return r.benchmarkAdvice(gaps[i])
}

// benchmarkAdvice weighs a real gap on a benchmark against what the field shows.
func (r *Result) benchmarkAdvice(gap scores.Comparison) string {
	better, worse := winner(gap)
	fit, from := r.fitOf(workloadOf(gap))
	overfit := fit != nil && fit.Verdict == compare.FitOverfit
	headline := r.Headline()
	i := slices.IndexFunc(headline, func(c scores.Comparison) bool {
		return r.Field != "" && workloadOf(c) == r.Field && c.Test.Label == gap.Test.Label && tested(c)
	})
	realInField := i >= 0 && r.isReal(headline[i])
	// Finding nothing in the field counts only if a gap of this size would have shown.
	absentInField := i >= 0 && !realInField && headline[i].RatioCI != nil && gap.Ratio != nil && !headline[i].RatioCI.Contains(*gap.Ratio)
	switch {
	case realInField && headline[i].Verdict == gap.Verdict:
		return fmt.Sprintf("Build %s is worse in the field too, so this is a regression. %s", worse, r.lookAt(headline[i], worse))
	case realInField:
		return fmt.Sprintf("Build %s wins on %s but loses in the field, "+
			"so the worse score of build %s is no regression for users. Keep build %s%s.",
			better, gap.Benchmark, worse, worse, mergeAdvice(fit, from))
	case overfit && absentInField:
		return fmt.Sprintf("The gap is on an overfit benchmark and the field shows none of that size, "+
			"so it is no evidence of a regression for users. Next, judge by the field's workload%s.", mergeAdvice(fit, from))
	case overfit:
		return fmt.Sprintf("The gap is on an overfit benchmark, so it says little about users. "+
			"Next, settle it by timing both builds on the field's workload until a gap of this size would show%s.", mergeAdvice(fit, from))
	case fit != nil && fit.Verdict != compare.FitInconclusive && !absentInField:
		return fmt.Sprintf("The field runs the same code, so take the loss of build %s seriously. %s", worse, r.lookAt(gap, worse))
	case absentInField:
		return fmt.Sprintf("The field shows no gap of that size. %s", r.lookAt(gap, worse))
	}
	return fmt.Sprintf("Whether users would see it is unknown until the field's workload is timed well enough. %s", r.lookAt(gap, worse))
}

func mergeAdvice(fit *compare.BenchmarkFit, from *compare.OverfitResult) string {
	if fit == nil || fit.Benchmark.Name != from.Benchmark.Name {
		return ""
	}
	i := slices.IndexFunc(from.Blends, func(b compare.Blend) bool { return b.Suggested })
	if i < 0 || from.Blends[i].FieldWeight == 1 {
		return ""
	}
	weight := 100 * from.Blends[i].FieldWeight
	return fmt.Sprintf("; to win the score back, try a build from 'proflens merge FIELD:%.0f BENCHMARK:%.0f'", weight, 100-weight)
}

// lookAt names the source functions in which the worse build loses most time.
func (r *Result) lookAt(gap scores.Comparison, worse string) string {
	i := slices.IndexFunc(r.Diffs, func(d Diff) bool { return d.Workload == workloadOf(gap) && d.Test == gap.Test.Label })
	if i < 0 {
		return "Next, record both builds on that workload, to see where the time went."
	}
	diff := r.Diffs[i].ByInline
	if diff == nil {
		diff = r.Diffs[i].ByFunction
	}
	var names []string
	for _, row := range diff.Rows {
		if row.Significant != nil && *row.Significant && (*row.Delta > 0) == (worse == gap.Test.Label) &&
			row.Name != "[unknown]" && len(names) < 3 {
			names = append(names, row.Name)
		}
	}
	if len(names) == 0 {
		return "No single function clearly accounts for it; next, record for longer, and compare the counters and the code size."
	}
	return fmt.Sprintf("Next, look at %s, where build %s spends more of its time.", words.List(names, 3), worse)
}
