package investigate

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/stream/words"
)

// repairFinding also reports whether it names the function in which most of the time was lost.
func (r *Result) repairFinding() (finding string, provesCause bool) {
	b, gap := r.Bisect, r.MainGap()
	if b == nil {
		why := r.why(BisectStep, "")
		return either(why == "", "", fmt.Sprintf("The profiles were not bisected%s.", why)), false
	}
	why := ""
	if gap != nil {
		isCulprit := func(f judge.Function) bool {
			return slices.Contains(b.CulpritNames(), symname.Demangle(f.Name))
		}
		if i := slices.IndexFunc(gap.Functions, isCulprit); i >= 0 {
			why = b.whyClause(&gap.Functions[i], b.BadBuild == gap.Base)
		}
		provesCause = len(gap.Causes) > 0 && gap.Causes[0].Kind == judge.InFunction && isCulprit(*gap.Causes[0].Function)
	}
	// The gap has been stated, from other runs.
	_, findings := b.Conclusion(the(b.GoodBuild), the(b.BadBuild), why)
	return sentences(findings...), provesCause
}

// whyClause says what the bad profile made of a culprit, and what the compiler then did.
func (b *Bisection) whyClause(f *judge.Function, badIsBase bool) string {
	heat, goodHeat := either(badIsBase, f.BaseHeat, f.BuildHeat), either(badIsBase, f.BuildHeat, f.BaseHeat)
	var states []string
	for _, d := range f.Decisions {
		states = words.AppendNew(states, either(badIsBase, d.InBase, d.InBuild))
	}
	did, alone := words.List(states[:min(len(states), 2)], 2), len(b.CulpritNames()) == 1
	if heat == goodHeat || heat == "" || goodHeat == "" {
		return either(did == "", "", fmt.Sprintf(". In %s of %s, %s", either(alone, "that function", f.Name), the(b.BadBuild), did))
	}
	clause := fmt.Sprintf("%s is %s in %s's profile", either(alone, ", which", ". "+f.Name), heat, the(b.BadBuild))
	// Only neglect explains a decision. Other differences of heat merely go with it.
	if did != "" && goodHeat == string(cause.Hot) && heat != string(cause.Warm) {
		return clause + ", so " + did
	}
	clause += fmt.Sprintf(" and %s in the other's", goodHeat)
	return clause + either(did == "", "", fmt.Sprintf("; in %s, %s", the(b.BadBuild), did))
}

// repairAdvice is empty unless there is a repair to use, or a bisection to finish.
func (v *investigation) repairAdvice() (string, string) {
	b := v.result.Bisect
	switch {
	case b == nil:
		return "", ""
	case slices.Contains([]bisect.Status{bisect.OutOfTime, bisect.Interrupted}, b.Status):
		return "Next, let the bisection finish.", words.Shell(v.again(v.plan.MaxTime)...)
	case b.Repaired != nil && b.Repaired.Serves:
		return "Next, build with the repaired profile. This command makes it again from later profiles.", b.Repaired.Command
	}
	return "", ""
}
