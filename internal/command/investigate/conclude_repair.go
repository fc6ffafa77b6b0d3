package investigate

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/stream/words"
)

var bisectEndings = map[bisect.Status]string{
	bisect.NoGap:      "Bisection found no gap above the threshold when it timed the builds again.",
	bisect.GapUnclear: "Bisection could not confirm the gap when it timed the builds again.",
	bisect.Spread:     "What bisection left of the gap is spread over many functions.",
	bisect.Unclear:    "Too many trials of the bisection failed or stayed unclear.",
	bisect.Elsewhere:  "What bisection left of the gap is in no function's record.",
}

func (r *Result) repairFinding() string {
	b := r.Bisect
	if b == nil {
		why := r.why(BisectStep, "")
		return either(why == "", "", fmt.Sprintf("The profiles were not bisected%s.", why))
	}
	var names []string
	for _, culprit := range b.Culprits {
		for _, function := range culprit.Functions {
			names = append(names, symname.Demangle(function))
		}
	}
	proof := ""
	if b.ExplainedShare != nil && b.Gap != nil && len(names) > 0 {
		proof = fmt.Sprintf("Bisection proves that %s of what %s loses on the %s workload is in its profile's %s of %s.",
			either(*b.ExplainedShare >= 0.995, "all", fmt.Sprintf("%.0f%%", 100**b.ExplainedShare)), the(b.BadBuild), b.Gap.Workload,
			either(len(names) > 1, "records", "record"), words.List(names, 4))
	}
	return sentences(proof, bisectEndings[b.Status], repairSentence(b))
}

func repairSentence(b *Bisection) string {
	repair := b.Repaired
	if repair == nil || len(repair.Checks) == 0 {
		return ""
	}
	within := func(ratio float64, interval stats.Interval) string {
		return fmt.Sprintf("%s (%s to %s)", change(ratio), change(interval[0]), change(interval[1]))
	}
	first := repair.Checks[0]
	effects := []string{fmt.Sprintf("%s on %s against %s", within(first.Ratio, first.RatioCI), first.Workload, the(b.GoodBuild))}
	for _, guard := range repair.Checks[1:] {
		effects = append(effects, fmt.Sprintf("%s on %s against %s", within(guard.ToBad, guard.ToBadCI), guard.Workload, the(b.BadBuild)))
	}
	claim := repair.Path + " closes the gap"
	switch {
	case !repair.Serves:
		claim = "No repair serves every workload. The best trade-off is " + repair.Path
	case !repair.Proven:
		claim = repair.Path + " seems to close the gap, though the intervals are too wide to prove it"
	}
	return fmt.Sprintf("%s: in fresh runs it takes %s.", claim, words.List(effects, len(effects)))
}

// repairAdvice is empty unless there is a repair to use, or a bisection to finish.
func (v *investigation) repairAdvice() (string, string) {
	b := v.result.Bisect
	switch {
	case b == nil:
		return "", ""
	case slices.Contains([]bisect.Status{bisect.OutOfTime, bisect.Interrupted}, b.Status):
		return "Next, let the bisection finish: the same command goes on from here.", words.Shell(v.again(v.plan.MaxTime)...)
	case b.Repaired != nil && b.Repaired.Serves:
		return "Next, build with the repaired profile. This command makes it again from later profiles.", b.Repaired.Command
	}
	return "", ""
}
