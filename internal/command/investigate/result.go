package investigate

import (
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// A Result is the conclusion of an investigation, and each step's own result.
type Result struct {
	Verdict judge.Verdict `json:"verdict"`
	// Threshold is the smallest gap that matters, as a fraction.
	Threshold float64 `json:"-"`
	// Conclusion is the Findings in a row.
	Conclusion string   `json:"conclusion"`
	Findings   Findings `json:"findings"`
	// NextCommand is the step that Findings.Next advises, or empty.
	NextCommand string `json:"next_command"`
	// Judgement has a finding for each build and workload, the most pressing first.
	Judgement []judge.Finding `json:"judgement"`
	// Causes is the table of time lost for the first of them that has one.
	Causes []cause.Row `json:"causes"`
	// Bisect is nil unless a gap was bisected.
	Bisect *Bisection `json:"bisect"`
	// Gap sums up the scores.
	Gap       Gap        `json:"gap"`
	Builds    []Build    `json:"builds"`
	Workloads []Workload `json:"workloads"`
	// Field is the workload that stands for real use, or empty if none does.
	Field string `json:"field"`
	// Stacks are those of the build and workload that has the fewest complete.
	compare.Stacks

	// Bench is nil if there are no scores.
	Bench       *scores.Result `json:"bench"`
	Crosschecks []Crosscheck   `json:"crosschecks"`
	Diffs       []Diff         `json:"diffs"`
	Sizes       []Size         `json:"sizes"`
	// Overfit is judged from the recordings, and ProfileOverfit from the
	// compiler profiles. Each is nil if it was not run.
	Overfit        *compare.OverfitResult `json:"overfit"`
	ProfileOverfit *compare.OverfitResult `json:"profile_overfit"`
	NotRun         []NotRun               `json:"not_run"`
	Diagnostics    diagnostic.List        `json:"-"`
}

// Findings are the sentences of a conclusion, by the question that they answer.
type Findings struct {
	Gap      string `json:"gap"`
	Cause    string `json:"cause"`
	Repair   string `json:"repair"`
	Symbols  string `json:"symbols"`
	Inlining string `json:"inlining"`
	Overfit  string `json:"overfit"`
	Next     string `json:"next"`

	// A finding is left out of the conclusion where another says as much.
	inliningIsNews, causeIsProven bool
}

// A Gap says whether the builds' scores differ.
type Gap string

// The gaps.
const (
	RealGap Gap = "real"
	// NoGap is for scores that were tested, with no difference found.
	NoGap      Gap = "none"
	UnknownGap Gap = "unknown"
)

// A Bisection says which records of the worse build's profile cause a gap.
type Bisection struct {
	GoodBuild string `json:"good_build"`
	BadBuild  string `json:"bad_build"`
	*bisect.Result
}

// A Crosscheck is the check of one build's recording.
type Crosscheck struct {
	Build    string `json:"build"`
	Workload string `json:"workload"`
	*crosscheck.Result
}

// A Diff compares a build with the base on one workload.
type Diff struct {
	Workload   string              `json:"workload"`
	Base       string              `json:"base"`
	Test       string              `json:"test"`
	ByFunction *compare.DiffResult `json:"by_function"`
	// ByInline is nil without inline frames.
	ByInline *compare.DiffResult `json:"by_inline"`
	// Causes is nil if the time lost could not be divided.
	Causes *cause.Table `json:"causes"`
}

// A Size compares a build's code size with the base's.
type Size struct {
	BaseBuild string `json:"base_build"`
	TestBuild string `json:"test_build"`
	// File names the program or library.
	File string `json:"file"`
	*size.Result
}

// NotRun is a step, or a part of one, that could not run.
type NotRun struct {
	Step Step `json:"step"`
	// Subject is the build or workload concerned, or empty for the whole step.
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
}

// A Step is a part of an investigation, named as its own command is.
type Step string

// The steps.
const (
	BenchStep      Step = "bench"
	RecordStep     Step = "record"
	CrosscheckStep Step = "crosscheck"
	DiffStep       Step = "diff"
	CausesStep     Step = "causes"
	BisectStep     Step = "bisect"
	SizeStep       Step = "size"
	OverfitStep    Step = "overfit"
)

func (r *Result) skip(step Step, subject, reason string) {
	r.NotRun = append(r.NotRun, NotRun{step, subject, reason})
}

// Empty reports whether nothing was measured or given that could be analysed.
func (r *Result) Empty() bool {
	return r.Bench == nil && len(r.Crosschecks)+len(r.Diffs) == 0 && r.Overfit == nil && r.ProfileOverfit == nil &&
		r.first(judge.OtherJob) == nil
}

// Fails reports whether a gate on a verdict fails. A build that failed, did another job
// or was not timed has not shown that it is no worse, so it passes no gate.
func (r *Result) Fails(gate judge.Verdict) bool {
	return r.Verdict == gate || len(r.Judgement) == 0 || r.first(judge.Worse, judge.OtherJob, judge.Unmeasured) != nil
}
