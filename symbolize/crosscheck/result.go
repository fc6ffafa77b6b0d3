package crosscheck

import (
	"github.com/proflens/proflens/diagnostic"
)

// A Verdict sums up a [Result].
type Verdict string

// The verdicts.
const (
	// Agree: perf was heard, and no finding is a disagreement.
	Agree Verdict = "agree"
	// Disagree: some finding is a disagreement.
	Disagree Verdict = "disagree"
	// Unverifiable: perf was not heard, or most samples could not be judged.
	Unverifiable Verdict = "unverifiable"
)

// A Result is the diagnosis of one recording.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Summary gives the reason for the verdict in a sentence.
	Summary string `json:"summary"`
	Samples int64  `json:"samples"`
	// Unverified counts the samples whose name could be neither confirmed nor refuted.
	Unverified int64 `json:"unverified"`
	// Findings has the disagreements first, and each kind by its samples.
	Findings    []Finding       `json:"findings"`
	Checks      []Check         `json:"checks"`
	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// A Finding is one claim that differs from ours.
type Finding struct {
	// Tool made the claim. It is "proflens" for a check that needs no witness.
	Tool string `json:"tool"`
	Kind Kind   `json:"kind"`
	// Disagreement is set for a wrong name or line, unless it is a rare one
	// that shows no fault of a whole file. Other findings are milder.
	Disagreement bool   `json:"disagreement"`
	DSO          string `json:"dso"`
	// Claimed and Actual are "[unknown]" where there is no name.
	Claimed string `json:"claimed"`
	Actual  string `json:"actual"`
	Samples int64  `json:"samples"`
	// Cause is the fault that reproduces the claim, or "unexplained".
	Cause string `json:"cause"`
	Cure  string `json:"cure"`
	// Evidence has one statement to a line. Those that start with "$ " are
	// commands that confirm the others.
	Evidence string `json:"evidence"`
	// AgainstUs is set if most of the evidence supports Claimed and not Actual.
	// Tools that share a known fault do not count.
	AgainstUs bool `json:"against_us"`
}

// A Kind says what a finding is about.
type Kind string

// The kinds of finding.
const (
	KindFunction     Kind = "function"
	KindMissingName  Kind = "missing name"
	KindFoldedCode   Kind = "folded code"
	KindLine         Kind = "line"
	KindInlining     Kind = "inlining"
	KindDWARF        Kind = "dwarf"
	KindInstructions Kind = "instructions"
	KindBranches     Kind = "branches"
	KindChangedFile  Kind = "changed file"
)

// A Check says how far one comparison went.
type Check struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	// Compared and Differing count addresses, or the Unit. They are nil if the
	// check could not be made, and Note says why.
	Compared  *int   `json:"compared"`
	Differing *int   `json:"differing"`
	Unit      string `json:"unit"`
	Note      string `json:"note"`
}

const (
	ourName     = "proflens"
	unknownName = "[unknown]"
)

// A tally counts the comparisons of one check.
type tally struct{ compared, differing int }

func (t *tally) add(differs bool) {
	t.compared++
	if differs {
		t.differing++
	}
}

func (q *checker) checked(tool, subject, unit string, t tally, note string) {
	q.result.Checks = append(q.result.Checks, Check{tool, subject, &t.compared, &t.differing, unit, note})
}

func (q *checker) skipped(tool, subject, why string) {
	q.result.Checks = append(q.result.Checks, Check{Tool: tool, Subject: subject, Note: why})
}

// checkedIfAny reports a check, or why there was nothing to compare.
func (q *checker) checkedIfAny(tool, subject, unit string, t tally, whyNone string) {
	if t.compared == 0 {
		q.skipped(tool, subject, whyNone)
	} else {
		q.checked(tool, subject, unit, t, "")
	}
}
