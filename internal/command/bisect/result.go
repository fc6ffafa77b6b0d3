package bisect

import (
	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/diagnostic"
)

// A Result is what a bisection proved. A ratio is of times, ÷ the good build's,
// and an interval is of 95%. What was not measured is nil.
type Result struct {
	Good   string `json:"good"`
	Bad    string `json:"bad"`
	Status Status `json:"status"`
	// Gap is the bad build on the first workload.
	Gap    *Check  `json:"gap"`
	MinGap float64 `json:"min_gap,omitempty"`
	// Culprits come in the order in which they were proved.
	Culprits []Culprit `json:"culprits"`
	// ExplainedShare is the part of the gap that taking all their records closes.
	ExplainedShare   *float64        `json:"explained_share"`
	ExplainedShareCI *stats.Interval `json:"explained_share_ci"`
	// Repaired is the best of Candidates.
	Repaired   *Repair  `json:"repaired"`
	Candidates []Repair `json:"candidates"`
	// Trials is the length of History, and Builds the number of profiles in it.
	Trials  int     `json:"trials"`
	Builds  int     `json:"builds"`
	History []Trial `json:"history"`
	// Records names those that differ between the profiles, in the order of the search.
	Records     []string        `json:"records"`
	Diagnostics diagnostic.List `json:"-"`
}

// A Status says how a bisection ended.
type Status string

// The statuses. With any but the first three, some culprits may have been found.
const (
	Found Status = "found"
	NoGap Status = "no_gap"
	// GapUnclear means that timing neither showed a gap nor ruled one out.
	GapUnclear Status = "gap_unclear"
	// Spread means that the rest of the gap is spread over many functions.
	Spread Status = "spread"
	// Unclear means that too many trials were skipped or stayed unclear.
	Unclear Status = "unclear"
	// Inconsistent means that the decider kept contradicting itself.
	Inconsistent Status = "inconsistent"
	// Elsewhere means that taking every record leaves the gap.
	Elsewhere   Status = "not_in_records"
	OutOfTime   Status = "out_of_time"
	Interrupted Status = "interrupted"
)

// A Culprit is the fewest functions whose records make a difference together.
type Culprit struct {
	// Functions are linkage names. Heats has one entry for each.
	Functions []string `json:"functions"`
	Heats     []Heat   `json:"profile_shares"`
	// Ratio is the slowdown that these records account for.
	Ratio   *float64        `json:"ratio"`
	RatioCI *stats.Interval `json:"ratio_ci"`
	// Share is the part of the gap that they close, after the culprits before them.
	Share   *float64        `json:"share"`
	ShareCI *stats.Interval `json:"share_ci"`
	// Unresolved is set if skipped trials left open which of the functions are needed.
	Unresolved bool `json:"unresolved"`
}

// A Heat is a record's part of each profile, or nil where the profile has none.
type Heat struct {
	Good *float64 `json:"good"`
	Bad  *float64 `json:"bad"`
}

// A Repair is a profile that was tried in place of the bad one.
type Repair struct {
	Path string `json:"path"`
	// Functions are those that a splice took. Blend is the good profile's share of a blend.
	Functions []string `json:"functions"`
	Blend     *float64 `json:"blend"`
	// Command makes it again, from these profiles or later ones.
	Command string  `json:"command"`
	Checks  []Check `json:"checks"`
	// Serves is set if it closes the gap and costs no guarded workload more than
	// Tolerance. Proven is set if the intervals leave little doubt of that.
	Serves bool `json:"serves"`
	Proven bool `json:"proven"`
}

// A Check is a build's time on one workload, against both ends in the same run.
type Check struct {
	Workload string         `json:"workload"`
	Ratio    float64        `json:"ratio"`
	RatioCI  stats.Interval `json:"ratio_ci"`
	// ToBad is the ratio to the bad build.
	ToBad   float64        `json:"ratio_to_bad"`
	ToBadCI stats.Interval `json:"ratio_to_bad_ci"`
	Rounds  int            `json:"rounds"`
}

// A Trial is one profile that was judged.
type Trial struct {
	Purpose Purpose `json:"purpose"`
	Profile string  `json:"profile"`
	// Taken counts the records from the good profile. Ranges lists them, each from
	// its first to its last index in Result.Records. A blend has none.
	Taken  int      `json:"taken"`
	Ranges [][2]int `json:"ranges"`
	// Label says in a few words what it is.
	Label   string  `json:"label"`
	Outcome Outcome `json:"outcome"`
	// Reason says why it was skipped.
	Reason string `json:"reason,omitempty"`
	// Ratio is on the first workload, and Share is the part of the gap that it closes.
	Ratio   *float64        `json:"ratio"`
	RatioCI *stats.Interval `json:"ratio_ci"`
	Share   *float64        `json:"share"`
	ShareCI *stats.Interval `json:"share_ci"`
}

// A Purpose says why a trial was made.
type Purpose string

// The purposes.
const (
	ForEnd    Purpose = "end"
	ForSearch Purpose = "search"
	ForRepair Purpose = "repair"
)

// An Outcome sums up a trial.
type Outcome string

// The outcomes. Partial closes some of the gap.
const (
	Good      Outcome = "good"
	Bad       Outcome = "bad"
	Partial   Outcome = "partial"
	Skipped   Outcome = "skipped"
	Undecided Outcome = "unclear"
)

func newResult(o Options) *Result {
	r := &Result{Good: o.Good, Bad: o.Bad, Culprits: []Culprit{}, Candidates: []Repair{}, History: []Trial{}, Records: []string{}}
	if o.Compile != "" {
		r.MinGap = o.MinGap
	}
	return r
}
