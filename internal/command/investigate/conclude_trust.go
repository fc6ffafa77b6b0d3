package investigate

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/perf/stackends"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

func (r *Result) crosscheckWith(verdict crosscheck.Verdict) *Crosscheck {
	if i := slices.IndexFunc(r.Crosschecks, func(c Crosscheck) bool { return c.Verdict == verdict }); i >= 0 {
		return &r.Crosschecks[i]
	}
	return nil
}

func (r *Result) symbolsFinding() string {
	if c := r.crosscheckWith(crosscheck.Disagree); c != nil {
		f := c.Findings[0]
		trust := "this report does not share that fault"
		if f.AgainstUs || f.Cause == "unexplained" {
			trust = "doubt this report's names too"
		}
		return fmt.Sprintf("The tools disagree on the symbols of %s: %s says %s where proflens finds %s, for %s (cause: %s); %s.",
			the(c.Build), f.Tool, f.Claimed, f.Actual, words.Count(f.Samples, "sample"), f.Cause, trust)
	}
	if c := r.crosscheckWith(crosscheck.Unverifiable); c != nil {
		return fmt.Sprintf("The symbols of %s could not be verified. %s", the(c.Build), c.Summary)
	}
	if len(r.Crosschecks) == 0 {
		return fmt.Sprintf("The symbols were not checked%s.", r.why(CrosscheckStep, ""))
	}
	if why := r.why(CrosscheckStep, ""); why != "" {
		return fmt.Sprintf("Perf agrees with our symbols in %s; the others were not checked%s.",
			words.Count(len(r.Crosschecks), "recording"), why)
	}
	return "The symbols can be trusted: perf and proflens agree on them."
}

var fitPhrases = map[compare.Fit]string{
	compare.FitRepresentative: "stands for the field",
	compare.FitDrifted:        "has drifted from the field, and runs its code in other proportions",
	compare.FitOverfit:        "is overfit, and does not stand for the field",
	compare.FitInconclusive:   "cannot be judged against the field",
}

// fitOf returns the verdict on a workload: from the recordings, unless only
// the compiler profiles settle it.
func (r *Result) fitOf(workload string) (fit *compare.BenchmarkFit, from *compare.OverfitResult) {
	for _, result := range []*compare.OverfitResult{r.Overfit, r.ProfileOverfit} {
		if result == nil || fit != nil && fit.Verdict != compare.FitInconclusive {
			continue
		}
		if i := slices.IndexFunc(result.Ranking, func(f compare.BenchmarkFit) bool { return f.Benchmark.Name == workload }); i >= 0 {
			fit, from = &result.Ranking[i], result
		}
	}
	return fit, from
}

func (r *Result) overfitFinding() string {
	var list, judged []string
	for _, result := range []*compare.OverfitResult{r.Overfit, r.ProfileOverfit} {
		if result == nil {
			continue
		}
		for _, fit := range result.Ranking {
			name, verdict := fit.Benchmark.Name, fitPhrases[fit.Verdict]
			sentence := fmt.Sprintf(either(result == r.Overfit, "The %s workload %s", "The compiler profile of %s %s"), name, verdict)
			switch {
			case slices.Contains(judged, name+verdict):
				// Their coverage differs a little, and would read as a second value of one quantity.
				sentence = "The compiler profiles agree" + either(len(result.Ranking) > 1, " on "+name, "")
			case fit.Verdict != compare.FitInconclusive:
				sentence += fmt.Sprintf(": its hot code holds %s of the field's weight", words.Percent(*fit.FieldCoverage))
			}
			list, judged = append(list, sentence+"."), append(judged, name+verdict)
		}
	}
	if len(list) == 0 {
		return fmt.Sprintf("Whether a benchmark stands for the field was not judged%s.", r.why(OverfitStep, ""))
	}
	return sentences(list...)
}

func (r *Result) worstStacks() (worst compare.Stacks) {
	var sides []compare.SideSummary
	for _, d := range r.Diffs {
		sides = append(sides, d.ByFunction.Base, d.ByFunction.Test)
	}
	if r.Overfit != nil {
		sides = append(sides, r.Overfit.Field, r.Overfit.Benchmark)
	}
	for _, s := range sides {
		if s.Stacks != nil && s.CompleteStacks != nil && (worst.CompleteStacks == nil || *s.CompleteStacks < *worst.CompleteStacks) {
			worst = *s.Stacks
		}
	}
	return worst
}

func (r *Result) stacksFinding() string {
	if r.CompleteStacks == nil {
		return ""
	}
	return either(len(r.BrokenStacks) > 0, "On the worst side, ", "") + stackends.Sentence(*r.CompleteStacks, r.BrokenStacks) + "."
}
