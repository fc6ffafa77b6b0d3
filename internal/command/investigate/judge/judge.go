// Package judge turns the evidence of an investigation into findings and a
// verdict. It does no I/O and writes no sentences. Start at [Trials].
package judge

import (
	"cmp"
	"math"
	"slices"
)

// A Verdict sums up a build against the base, over all the workloads.
type Verdict string

// The verdicts.
const (
	Regression   Verdict = "regression"
	Tradeoff     Verdict = "tradeoff"
	Inconclusive Verdict = "inconclusive"
	Improvement  Verdict = "improvement"
	Layout       Verdict = "layout"
	Same         Verdict = "same"
)

// byUrgency decides among the verdicts of several builds.
var byUrgency = []Verdict{Regression, Tradeoff, Inconclusive, Improvement, Layout, Same}

// An Outcome is the answer of one trial.
type Outcome string

// The outcomes.
const (
	Worse  Outcome = "worse"
	Better Outcome = "better"
	// Moved is a real gap between builds whose code differs only in its addresses.
	Moved Outcome = "layout"
	// Equal is for no gap, where one that matters would have shown or cannot be.
	Equal Outcome = "same"
	// Unclear is for no gap, where one that matters could hide in the noise.
	Unclear Outcome = "unclear"
	// Unattributed is a real gap that may not be the build's doing.
	Unattributed Outcome = "unattributed"
	OtherJob     Outcome = "other-job"
	Unmeasured   Outcome = "unmeasured"
)

const (
	// twinLevel is the significance that it takes to tell apart two copies of one
	// program. They differ only if something outside them does, which is rare.
	twinLevel = 0.001
	// layoutReach is the gap that the placement of code commonly makes by itself.
	layoutReach = 0.10
)

// A Finding is the judgement of one trial, with its evidence.
type Finding struct {
	Outcome Outcome `json:"outcome"`
	Trial
	// Causes are the parts of a real gap, largest first.
	Causes []Cause `json:"causes"`
	// Checks are the rival explanations.
	Checks []Check `json:"checks"`
}

// IsGap reports whether the builds' scores really differ for the same job.
func (f *Finding) IsGap() bool {
	return slices.Contains([]Outcome{Worse, Better, Moved, Unattributed}, f.Outcome)
}

// size is the gap as a logarithm, or 0 if it is not known.
func (f *Finding) size() float64 {
	if f.Score == nil || f.Score.Loss == nil {
		return 0
	}
	return math.Abs(math.Log1p(f.Score.Loss.Value))
}

// Trials judges each trial, and returns the findings with the most pressing first.
// A gap smaller than threshold, a fraction, is too small to matter.
func Trials(trials []Trial, threshold float64) (Verdict, []Finding) {
	findings, byBuild := make([]Finding, len(trials)), map[string][]Finding{}
	for i, t := range trials {
		f := Finding{Outcome: t.outcome(threshold), Trial: t, Causes: []Cause{}}
		if f.IsGap() {
			f.Causes = t.causes()
		}
		f.Checks = f.checks()
		findings[i], byBuild[t.Build] = f, append(byBuild[t.Build], f)
	}
	slices.SortStableFunc(findings, morePressing)
	var verdicts []Verdict
	for _, own := range byBuild {
		verdicts = append(verdicts, Of(own))
	}
	for _, verdict := range byUrgency {
		if slices.Contains(verdicts, verdict) {
			return verdict, findings
		}
	}
	return Inconclusive, findings
}

func morePressing(a, b Finding) int {
	order := []Outcome{OtherJob, Worse, Better, Moved, Unattributed, Unmeasured, Unclear, Equal}
	if by := slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome); by != 0 || !a.IsGap() {
		return by
	}
	return cmp.Compare(b.size(), a.size())
}

func (t *Trial) outcome(threshold float64) Outcome {
	s, code := t.Score, t.Code
	switch {
	case t.Job.Output == Differs, (t.Job.BaseFailure == "") != (t.Job.BuildFailure == ""):
		return OtherJob
	case s == nil:
		return Unmeasured
	case !s.Significant, code.Identical() && s.P >= twinLevel:
		if code.onlyMoved() && !s.hides(layoutReach) || code.Identical() || !s.hides(threshold) {
			return Equal
		}
		return Unclear
	case code.Identical():
		return Unattributed
	case s.Layouts > 0 && !code.onlyMoved():
	case code.onlyMoved():
		if t.waits() || s.Layouts > 0 {
			return Unattributed
		}
		return Moved
	case t.layoutIsAsLikely():
		return Unattributed
	}
	if s.Worse {
		return Worse
	}
	return Better
}

// hides reports whether the interval leaves room for a gap of a size, either way.
func (s *Score) hides(size float64) bool {
	return s.Loss == nil || s.Loss.CI[1] > size || 1+s.Loss.CI[0] < 1/(1+size)
}

// layoutIsAsLikely is true of a small gap on the CPU, where only code that took no time has changed.
// That code may call the rest more often, or merely have moved it.
func (t *Trial) layoutIsAsLikely() bool {
	small := t.Score.Loss != nil && math.Abs(t.Score.Loss.Value) < layoutReach
	return small && t.Functions != nil && t.Code.Unknown == "" && !t.Code.Hot && len(t.Code.Inputs) == 0 && !t.waits()
}

// Of gives the verdict on the findings of one build.
func Of(findings []Finding) Verdict {
	has := func(outcomes ...Outcome) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return slices.Contains(outcomes, f.Outcome) })
	}
	switch {
	case has(OtherJob):
		return Inconclusive
	case has(Worse) && has(Better):
		return Tradeoff
	case has(Worse):
		return Regression
	case has(Unmeasured, Unattributed), has(Unclear) && !gainOutweighsDoubt(findings):
		return Inconclusive
	case has(Better):
		return Improvement
	case has(Moved):
		return Layout
	}
	return Same
}

// gainOutweighsDoubt reports whether no unclear trial could hide a loss as large as the best gain.
func gainOutweighsDoubt(findings []Finding) bool {
	gain := 0.0
	for _, f := range findings {
		if f.Outcome == Better {
			gain = max(gain, f.size())
		}
	}
	return gain > 0 && !slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Outcome == Unclear && (f.Score.Loss == nil || math.Log1p(f.Score.Loss.CI[1]) >= gain)
	})
}
