package investigate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/stream/words"
)

const (
	// twinLevel is the significance that it takes to tell apart two copies of one
	// program. They differ only if something outside them does, which is rare.
	twinLevel = 0.001
	// mostGapSentences keeps the conclusion short for a suite of many benchmarks.
	mostGapSentences = 4
)

// Headline returns the comparisons that decide whether there is a gap: a
// benchmark's own score where it has one, and else its main metrics.
func (r *Result) Headline() []scores.Comparison {
	if r.Bench == nil {
		return nil
	}
	scored := map[string]bool{}
	for _, c := range r.Bench.Comparisons {
		scored[c.Benchmark] = scored[c.Benchmark] || c.Metric == "score"
	}
	return slices.DeleteFunc(slices.Clone(r.Bench.Comparisons), func(c scores.Comparison) bool {
		return c.Secondary || scored[c.Benchmark] && c.Metric != "score"
	})
}

func (r *Result) twins(a, b string) bool {
	p := plan{Builds: r.Builds}
	first, second := p.build(a), p.build(b)
	return first != nil && second != nil && first.Image != "" && first.Image == second.Image
}

func (r *Result) allTwins() bool {
	return len(r.Builds) > 1 && !slices.ContainsFunc(r.Builds, func(b Build) bool { return !r.twins(r.Builds[0].Name, b.Name) })
}

func (r *Result) isReal(c scores.Comparison) bool {
	return c.Significant && (!r.twins(c.Base.Label, c.Test.Label) || *c.PAdjusted < twinLevel)
}

// realGaps returns the real differences, largest first.
func (r *Result) realGaps() []scores.Comparison {
	gaps := slices.DeleteFunc(r.Headline(), func(c scores.Comparison) bool { return !r.isReal(c) })
	slices.SortStableFunc(gaps, func(a, b scores.Comparison) int { return cmp.Compare(relativeSize(b), relativeSize(a)) })
	return gaps
}

func relativeSize(c scores.Comparison) float64 {
	if c.Ratio == nil {
		return 0
	}
	return math.Abs(math.Log(*c.Ratio))
}

func tested(c scores.Comparison) bool { return c.P != nil && c.Verdict != scores.TooFew }

func (r *Result) gapFinding() (Gap, string) {
	headline, gaps := r.Headline(), r.realGaps()
	gap, opening := NoGap, "No difference was found between the builds."
	switch {
	case len(gaps) > 0 && r.allTwins():
		gap, opening = RealGap, "The builds hold identical code and data, and yet they measure differently."
	case len(gaps) > 0:
		gap, opening = RealGap, "The gap is real."
	case r.allTwins():
		return NoGap, "There is no difference: the builds hold identical code and data."
	case len(headline) == 0:
		return UnknownGap, fmt.Sprintf("Whether there is a gap is unknown, because no scores were compared%s.", r.why(BenchStep))
	case !slices.ContainsFunc(headline, tested):
		gap, opening = UnknownGap, "Whether there is a gap is unknown."
	}
	sentences := []string{opening}
	ordered := append(gaps, slices.DeleteFunc(headline, r.isReal)...)
	for _, c := range ordered[:min(len(ordered), mostGapSentences)] {
		sentences = append(sentences, r.gapSentence(c))
	}
	if more := len(ordered) - mostGapSentences; more > 0 {
		sentences = append(sentences,
			fmt.Sprintf("Of the other %s, %d are real.", words.Count(more, "comparison"), max(len(gaps)-mostGapSentences, 0)))
	}
	for _, skipped := range r.NotRun {
		if skipped.Step == BenchStep && skipped.Subject != "" {
			sentences = append(sentences, fmt.Sprintf("%s was not timed.", skipped.Subject))
		}
	}
	return gap, strings.Join(sentences, " ")
}

func (r *Result) gapSentence(c scores.Comparison) string {
	on := "On " + c.Benchmark
	if c.Benchmark == "" {
		on = "In the scores"
	}
	switch {
	case !tested(c):
		return fmt.Sprintf("%s, build %s could not be tested against build %s (%s).", on, c.Test.Label, c.Base.Label, c.Verdict)
	case !r.isReal(c) && c.Detectable != nil:
		return fmt.Sprintf("%s, builds %s and %s show no clear difference; the runs could have shown %s.",
			on, c.Base.Label, c.Test.Label, words.Percent(*c.Detectable))
	case !r.isReal(c):
		return fmt.Sprintf("%s, builds %s and %s show no clear difference.", on, c.Base.Label, c.Test.Label)
	case c.Ratio == nil || c.RatioCI == nil:
		return fmt.Sprintf("%s, build %s is %s than build %s in %s.", on, c.Test.Label, c.Verdict, c.Base.Label, c.Metric)
	}
	metric := c.Metric
	if metric == "wall" {
		metric = "time"
	}
	return fmt.Sprintf("%s, build %s is %s than build %s: %+.1f%% in %s (95%% interval %+.1f%% to %+.1f%%).",
		on, c.Test.Label, c.Verdict, c.Base.Label, 100*(*c.Ratio-1), metric, 100*(c.RatioCI[0]-1), 100*(c.RatioCI[1]-1))
}

// winner returns a real gap's better build, and then its worse one.
func winner(c scores.Comparison) (better, worse string) {
	if c.Verdict == scores.Improved {
		return c.Test.Label, c.Base.Label
	}
	return c.Base.Label, c.Test.Label
}

// workloadOf undoes the naming of a suite's benchmarks as WORKLOAD/BENCHMARK.
func workloadOf(c scores.Comparison) string {
	workload, _, _ := strings.Cut(c.Benchmark, "/")
	return workload
}
