package investigate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/investigate/judge"
)

// conclude puts the judgement into words. It decides nothing.
func (v *investigation) conclude() {
	r := v.result
	for i := range r.Judgement {
		f := &r.Judgement[i]
		for j, check := range f.Checks {
			f.Checks[j].Evidence = checkSentence(f, check)
		}
	}
	r.Gap, r.Causes = r.gap(), []cause.Row{}
	if d := r.MainDiff(); d != nil && d.Causes != nil {
		r.Causes = d.Causes.Rows
	}
	r.Stacks = r.worstStacks()
	r.suggestOneBlend()
	r.Findings = Findings{Gap: r.gapFinding(), Cause: r.causeFinding(), Overfit: r.overfitFinding()}
	r.Findings.Symbols = sentences(r.symbolsFinding(), r.stacksFinding())
	r.Findings.Repair, r.Findings.causeIsProven = r.repairFinding()
	r.Findings.Inlining, r.Findings.inliningIsNews = r.inliningFinding()
	r.Findings.Next, r.NextCommand = v.advice()
	r.Conclusion = sentences(r.Findings.List()...)
}

// SaysCause reports whether the conclusion has Cause. It does not where bisection proved more.
func (f Findings) SaysCause() bool { return f.Cause != "" && !f.causeIsProven }

// SaysInlining reports whether the conclusion has Inlining.
func (f Findings) SaysInlining() bool { return f.Inlining != "" && f.inliningIsNews }

// List returns the findings that say something, in the order in which they are read.
func (f Findings) List() []string {
	cause, inlining := either(f.SaysCause(), f.Cause, ""), either(f.SaysInlining(), f.Inlining, "")
	list := []string{f.Gap, cause, inlining, f.Repair, f.Overfit, f.Symbols, f.Next}
	return slices.DeleteFunc(list, func(s string) bool { return s == "" })
}

func sentences(list ...string) string {
	return strings.Join(slices.DeleteFunc(list, func(s string) bool { return s == "" }), " ")
}

// why is the first reason that a step did not run, as the end of a sentence.
func (r *Result) why(step Step, subject string) string {
	for _, n := range r.NotRun {
		if n.Step == step && (subject == "" || n.Subject == "" || n.Subject == subject) {
			return " (" + n.gist() + ")"
		}
	}
	return ""
}

func (n NotRun) gist() string {
	reason, _, _ := strings.Cut(n.Reason, "\n")
	return strings.TrimRight(reason, ".:")
}

// Untold is NotRun in brief: the first reason for each step, unless the conclusion gives it whole.
func (r *Result) Untold() (untold []NotRun) {
	for i, first := range r.NotRun {
		ofStep := func(n NotRun) bool { return n.Step == first.Step }
		told := strings.Contains(r.Conclusion, first.gist()) && !strings.Contains(first.Reason, "\n")
		if told || slices.IndexFunc(r.NotRun, ofStep) < i {
			continue
		}
		if others := len(slices.DeleteFunc(slices.Clone(r.NotRun[i+1:]), func(n NotRun) bool { return !ofStep(n) })); others > 0 {
			first.Reason += fmt.Sprintf(" (and %d more, in the report)", others)
		}
		untold = append(untold, first)
	}
	return untold
}

// first returns the most pressing finding with one of the outcomes, or nil.
func (r *Result) first(outcomes ...judge.Outcome) *judge.Finding {
	if i := slices.IndexFunc(r.Judgement, func(f judge.Finding) bool { return slices.Contains(outcomes, f.Outcome) }); i >= 0 {
		return &r.Judgement[i]
	}
	return nil
}

// MainGap is the gap that was bisected, or else the most pressing real one, or nil.
func (r *Result) MainGap() *judge.Finding {
	if r.Bisect != nil && r.gapToRepair() != nil {
		return r.gapToRepair()
	}
	return r.first(judge.Worse, judge.Better, judge.Moved, judge.Unattributed)
}

func (r *Result) diffOf(workload, build string) *Diff {
	if i := slices.IndexFunc(r.Diffs, func(d Diff) bool { return d.Workload == workload && d.Test == build }); i >= 0 {
		return &r.Diffs[i]
	}
	return nil
}

// MainDiff is the diff that goes with the most pressing real gap, or else the widest.
func (r *Result) MainDiff() *Diff {
	if f := r.MainGap(); f != nil && r.diffOf(f.Workload, f.Build) != nil {
		return r.diffOf(f.Workload, f.Build)
	}
	for _, f := range r.Judgement {
		if d := r.diffOf(f.Workload, f.Build); f.IsGap() && d != nil {
			return d
		}
	}
	if len(r.Diffs) == 0 {
		return nil
	}
	wider := func(a, b Diff) int { return cmp.Compare(least(a.ByFunction.Spacing), least(b.ByFunction.Spacing)) }
	return new(slices.MaxFunc(r.Diffs, wider))
}

// least is the distance, or the low end of its range.
func least(s compare.DistanceEstimate) float64 {
	if s.Distance == nil {
		return s.Range[0]
	}
	return *s.Distance
}
