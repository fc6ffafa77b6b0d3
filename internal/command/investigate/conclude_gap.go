package investigate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/stream/words"
)

// mostGapSentences keeps the conclusion short for a suite of many benchmarks.
const mostGapSentences = 4

func (r *Result) allIdentical() bool {
	return len(r.Judgement) > 0 && !slices.ContainsFunc(r.Judgement, func(f judge.Finding) bool { return !f.Code.Identical() })
}

// gap sums up the scores alone, whatever lies behind them.
func (r *Result) gap() Gap {
	differs := func(f judge.Finding) bool {
		return f.IsGap() || f.Outcome == judge.OtherJob && f.Score != nil && f.Score.Significant
	}
	switch {
	case slices.ContainsFunc(r.Judgement, differs):
		return RealGap
	case r.allIdentical(), slices.ContainsFunc(r.Judgement, func(f judge.Finding) bool { return f.Score != nil }):
		return NoGap
	}
	return UnknownGap
}

func (r *Result) opening() string {
	switch {
	case r.first(judge.OtherJob) != nil:
		return "The builds do not do the same job, so their scores cannot be compared."
	case r.Gap == NoGap && r.allIdentical():
		return "There is no difference: the builds run and read identical files."
	case r.Gap == UnknownGap:
		return "Whether there is a gap is unknown."
	}
	switch r.Verdict {
	case judge.Regression:
		return "This is a regression."
	case judge.Improvement:
		return "This is an improvement."
	case judge.Tradeoff:
		return "This is a trade-off."
	case judge.Layout:
		return "The gap is real, but it is luck in the layout."
	case judge.Same:
		return "No difference was found between the builds."
	}
	if r.Gap == RealGap {
		return "There is a gap, but not enough evidence for a verdict."
	}
	return "No difference was found, but the evidence is too thin to call the builds the same."
}

func (r *Result) gapFinding() string {
	if len(r.Judgement) == 0 {
		return fmt.Sprintf("Whether there is a gap is unknown, because no scores were compared%s.", r.why(BenchStep, ""))
	}
	list := []string{r.opening()}
	for i := range r.Judgement[:min(len(r.Judgement), mostGapSentences)] {
		f, before := &r.Judgement[i], r.Judgement[max(i-1, 0)]
		list = append(list, r.gapSentence(f, i > 0 && before.Build == f.Build && before.IsGap()))
	}
	if rest := r.Judgement[len(list)-1:]; len(rest) > 0 {
		gaps := slices.DeleteFunc(slices.Clone(rest), func(f judge.Finding) bool { return !f.IsGap() })
		list = append(list, fmt.Sprintf("Of the other %s, %d show a gap.", words.Count(len(rest), "comparison"), len(gaps)))
	}
	return sentences(list...)
}

// on names a trial's workload. Builds and workloads often share their names, so each is called by its kind.
func on(f *judge.Finding) string {
	switch f.Benchmark {
	case "":
		return "in the scores"
	case f.Workload:
		return "on the " + f.Workload + " workload"
	}
	return "on " + f.Benchmark
}

func the(build string) string { return "the " + build + " build" }

func capital(text string) string { return string(text[0]-'a'+'A') + text[1:] }

// gapSentence names the builds, unless the sentence before was about the same ones.
func (r *Result) gapSentence(f *judge.Finding, again bool) string {
	s := f.Score
	switch {
	case f.Outcome == judge.OtherJob:
		return capital(on(f)) + ", " + jobClause(f) + "."
	case s == nil && slices.ContainsFunc(r.NotRun, func(n NotRun) bool { return n.Step == BenchStep }):
		return fmt.Sprintf("%s was not timed %s%s.", capital(the(f.Build)), on(f), r.why(BenchStep, f.Workload))
	case s == nil:
		return fmt.Sprintf("%s has too few scores %s for a test.", capital(the(f.Build)), on(f))
	case !f.IsGap() && s.Ratio == nil:
		return fmt.Sprintf("%s, %s shows no clear difference from %s.", capital(on(f)), the(f.Build), the(f.Base))
	case !f.IsGap():
		return fmt.Sprintf("%s, %s shows no clear difference: %s%s.",
			capital(on(f)), either(again, "it", the(f.Build)), change(s.Ratio.Value), interval(s))
	case s.Ratio == nil:
		return fmt.Sprintf("%s is %s than %s in %s %s.", capital(the(f.Build)),
			either(s.Worse, "worse", "better"), the(f.Base), s.Metric, on(f))
	}
	size, rises := words.Percent(math.Abs(s.Ratio.Value-1)), s.Ratio.Value > 1
	claim := fmt.Sprintf("is %s %s in %s", size, either(s.Worse, "worse", "better"), s.Metric)
	if unit := map[string]string{"wall": "time", "cpu": "CPU time"}[s.Metric]; unit != "" {
		claim = fmt.Sprintf("takes %s %s %s", size, either(rises, "more", "less"), unit)
	}
	if s.Metric == "wall" && rises {
		claim = fmt.Sprintf("is %s slower", size)
	}
	if again {
		return fmt.Sprintf("%s it %s%s.", capital(on(f)), claim, interval(s))
	}
	return fmt.Sprintf("%s %s than %s %s%s.", capital(the(f.Build)), claim, the(f.Base), on(f), interval(s))
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func change(ratio float64) string { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }

func interval(s *judge.Score) string {
	load := ""
	if s.Quiet != nil {
		load = fmt.Sprintf("; %s while the machine was quiet, %s while it was busy", change(*s.Quiet), change(*s.Busy))
	}
	return fmt.Sprintf(" (95%% interval %s to %s%s)", change(s.Ratio.CI[0]), change(s.Ratio.CI[1]), load)
}

// jobClause says how two builds' jobs differ.
func jobClause(f *judge.Finding) string {
	job := f.Job
	switch {
	case job.BuildFailure != "":
		return fmt.Sprintf("%s fails (%s) where %s does not", the(f.Build), job.BuildFailure, the(f.Base))
	case job.BaseFailure != "":
		return fmt.Sprintf("%s fails (%s) where %s does not", the(f.Base), job.BaseFailure, the(f.Build))
	case job.BaseLine != "" && job.BuildLine != "":
		return fmt.Sprintf("their outputs differ: %s prints %s where %s prints %s",
			the(f.Build), strconv.Quote(job.BuildLine), the(f.Base), strconv.Quote(job.BaseLine))
	case job.BaseLine != "":
		return fmt.Sprintf("their outputs differ: %s never prints %s", the(f.Build), strconv.Quote(job.BaseLine))
	case job.BuildLine != "":
		return fmt.Sprintf("their outputs differ: %s never prints %s", the(f.Base), strconv.Quote(job.BuildLine))
	}
	return fmt.Sprintf("the outputs of %s and %s differ", the(f.Build), the(f.Base))
}
