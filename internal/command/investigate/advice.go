package investigate

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// advice says what to do next, and gives the command for it where there is one.
func (v *investigation) advice() (advice, command string) {
	advice, command = v.repairAdvice()
	if advice == "" {
		next, args := v.nextStep()
		advice, command = next, words.Shell(args...)
	}
	if c := v.result.crosscheckWith(crosscheck.Disagree); c != nil && c.Findings[0].Cure != "" {
		advice += fmt.Sprintf(" Before relying on %s's names: %s", c.Findings[0].Tool, c.Findings[0].Cure)
	}
	return advice, command
}

func (v *investigation) nextStep() (advice string, command []string) {
	r := v.result
	broken, gap, unclear := r.first(judge.OtherJob), r.MainGap(), r.first(judge.Unclear)
	switch {
	case broken != nil && broken.Job.Output == judge.Differs:
		return "Next, find out which answer is right. If both are, give --ignore-output a pattern for what may vary.", nil
	case broken != nil:
		return "Next, run the failing build by hand, and mend it.", nil
	case gap != nil && (r.Verdict != judge.Inconclusive || gap.Outcome == judge.Unattributed):
		return v.gapAdvice(gap)
	case r.allIdentical():
		return "Next, if the builds were meant to differ, check that the profile reached the compiler.", nil
	case unclear != nil:
		return v.longerRun(unclear)
	case r.Verdict == judge.Inconclusive:
		return "Next, get enough scores to test: see what was not run, and raise --max-time or give --scores.", nil
	}
	return fmt.Sprintf("If a gap below %s would matter, lower --threshold.", words.Percent(v.plan.threshold())), nil
}

// again repeats the investigation, in the same folder, with more flags.
func (v *investigation) again(budget time.Duration, flags ...string) []string {
	if v.plan.Command == nil {
		return nil
	}
	return slices.Concat(v.plan.Command, flags, []string{"--max-time", fmt.Sprintf("%.0fs", budget.Seconds()), "-o", v.Dir})
}

// longerRun says what it would take to show a gap as small as the threshold.
func (v *investigation) longerRun(f *judge.Finding) (string, []string) {
	timed := slices.ContainsFunc(v.plan.Scores, func(m *measurement) bool { return m.Workload == f.Workload && m.Origin == "" })
	if f.Score.Loss == nil || !timed {
		return "Next, get more scores, to narrow the interval.", nil
	}
	goal := v.plan.threshold() / 2
	width := math.Log((1+f.Score.Loss.CI[1])/(1+f.Score.Loss.CI[0])) / 2
	factor := math.Ceil(max(width*width/(goal*goal), 2))
	if t := f.Time; t != nil && t.SuitsSlices() && factor > 4 {
		return "Next, time the builds in slices, which is several times as sharp, provided that two copies can run at once.",
			v.again(v.plan.MaxTime, "--slice")
	}
	// A few runs say little of how many are needed, so a far goal is approached in steps.
	const mostFactor = 16
	if factor > mostFactor {
		factor, goal = mostFactor, width/math.Sqrt(mostFactor)
	}
	budget := (time.Duration(factor) * v.plan.MaxTime).Round(time.Second)
	return fmt.Sprintf("Next, time for longer: about %.0f times as many runs would narrow the interval to ±%s.",
			factor, words.Percent(goal)),
		v.again(budget)
}

func (v *investigation) gapAdvice(gap *judge.Finding) (string, []string) {
	r := v.result
	switch {
	case gap.Code.Identical():
		return "Next, swap the builds' paths, and see whether the gap follows the path.", nil
	case gap.Outcome == judge.Moved, gap.Outcome == judge.Unattributed && gap.Score.Layouts == 0:
		return "Next, link each build several times in shuffled order, and compare them all with --layouts.", nil
	case gap.Outcome == judge.Unattributed:
		return "Next, compare how the builds were linked.", nil
	case len(gap.Causes) > 0 && (gap.Causes[0].Kind == judge.Waiting || gap.Causes[0].Kind == judge.Parallelism):
		return "Next, compare the builds' system calls and locks; no profile of CPU time shows this gap.", nil
	}
	weighed, blend := r.weighAgainstField(gap)
	if command := v.mergeCommand(blend); command != nil {
		return weighed + " Next, try a build from a blend of the profiles.", command
	}
	d := r.diffOf(gap.Workload, gap.Build)
	if d == nil {
		return sentences(weighed, "Next, record both builds on that workload, to see where the time went."), nil
	}
	command := []string{"proflens", "diff", v.path(v.plan.recording(d.Base, d.Workload).Path),
		v.path(v.plan.recording(d.Test, d.Workload).Path)}
	if isDir(v.path(cacheDir)) {
		command = append(command, "--buildid-dir", v.path(cacheDir))
	}
	i := slices.IndexFunc(gap.Causes, func(c judge.Cause) bool { return c.Function != nil && !c.Function.Unnamed })
	if i < 0 || gap.Causes[0].Kind == judge.Spread {
		return sentences(weighed, "Next, compare the profiles row by row."), command
	}
	name := gap.Causes[i].Function.Name
	if d.ByInline == nil {
		return sentences(weighed, fmt.Sprintf("Next, look at %s; builds with -g would show its lines.", name)), command
	}
	return sentences(weighed, fmt.Sprintf("Next, compare the lines of %s.", name)), append(command, "--by", "line")
}

// weighAgainstField says what a gap on a benchmark means for real use, and which fit may suggest a blend.
func (r *Result) weighAgainstField(gap *judge.Finding) (string, *compare.OverfitResult) {
	finding := func(wanted func(judge.Finding) bool) *judge.Finding {
		if i := slices.IndexFunc(r.Judgement, func(f judge.Finding) bool { return f.Build == gap.Build && wanted(f) }); i >= 0 {
			return &r.Judgement[i]
		}
		return nil
	}
	field := finding(func(f judge.Finding) bool { return f.Workload == r.Field && f.Score != nil })
	bench := finding(func(f judge.Finding) bool { return f.Workload != r.Field && f.IsGap() })
	if r.Field == "" || bench == nil {
		return "", nil
	}
	fit, from := r.fitOf(bench.Workload)
	overfit := fit != nil && fit.Verdict == compare.FitOverfit
	if fit == nil || fit.Benchmark.Name != from.Benchmark.Name {
		from = nil
	}
	// Finding nothing in the field counts only if a gap of this size would have shown.
	absent := field != nil && !field.IsGap() && field.Score.Loss != nil && bench.Score.Loss != nil &&
		(bench.Score.Loss.Value < field.Score.Loss.CI[0] || bench.Score.Loss.Value > field.Score.Loss.CI[1])
	switch {
	case field != nil && field.IsGap() && field.Outcome == bench.Outcome:
		return "", nil
	case field != nil && field.IsGap():
		return fmt.Sprintf("Users are better served by %s, which wins in the field.",
			the(either(field.Score.Worse, gap.Base, gap.Build))), from
	case absent && overfit:
		return "The gap is on an overfit benchmark and the field shows none of that size, so users would not see it.", from
	case absent:
		return "The field shows no gap of that size.", nil
	case overfit:
		return "The gap is on an overfit benchmark, so it says little about users until the field's workload is timed as sharply.", from
	case fit != nil && fit.Verdict != compare.FitInconclusive:
		return "The field runs much the same, so users will probably see it.", nil
	}
	return "Whether users would see it is unknown until the field's workload is timed well enough.", nil
}

// mergeCommand makes the blend that a fit suggests, if both profiles were given.
func (v *investigation) mergeCommand(fit *compare.OverfitResult) []string {
	if fit == nil {
		return nil
	}
	if own := v.result.ProfileOverfit; own != nil && own.Benchmark.Name == fit.Benchmark.Name {
		fit = own
	}
	i := slices.IndexFunc(fit.Blends, func(b compare.Blend) bool { return b.Suggested })
	field, benchmark := v.plan.profile(v.result.Field), v.plan.profile(fit.Benchmark.Name)
	if i < 0 || fit.Blends[i].FieldWeight == 1 || field == nil || benchmark == nil {
		return nil
	}
	weight := 100 * fit.Blends[i].FieldWeight
	return []string{
		"proflens", "merge", fmt.Sprintf("%s:%.0f", v.path(field.Path), weight), fmt.Sprintf("%s:%.0f", v.path(benchmark.Path), 100-weight),
		"-o", "blend" + filepath.Ext(field.Path),
	}
}

// suggestOneBlend keeps the suggestion of the profiles that would be merged, and none beside a repair that serves.
func (r *Result) suggestOneBlend() {
	repaired := r.Bisect != nil && r.Bisect.Repaired != nil && r.Bisect.Repaired.Serves
	outranked := r.ProfileOverfit != nil && len(r.ProfileOverfit.Blends) > 0
	for _, fit := range []*compare.OverfitResult{r.Overfit, r.ProfileOverfit} {
		if fit != nil && (repaired || outranked && fit == r.Overfit) {
			for i := range fit.Blends {
				fit.Blends[i].Suggested = false
			}
		}
	}
}
