package size

import (
	"github.com/proflens/proflens/diagnostic"
)

// A Result compares the files that could be measured on both sides. Relative
// changes are fractions of the base, and nil where that is 0.
type Result struct {
	Metric    Metric   `json:"metric"`
	BaseTotal float64  `json:"base_total"`
	TestTotal float64  `json:"test_total"`
	Delta     float64  `json:"delta"`
	Relative  *float64 `json:"relative"`
	// RelativeSum adds up the relative changes of the functions that both sides
	// have, so that small functions weigh as much as large ones.
	RelativeSum float64 `json:"relative_sum"`
	Verdict     Verdict `json:"verdict"`

	// MissingBase and MissingTest count the files that were left out, of FilesTotal.
	MissingBase int       `json:"missing_base"`
	MissingTest int       `json:"missing_test"`
	FilesTotal  int       `json:"files_total"`
	Missing     []Missing `json:"missing"`

	// Common, Removed and Added split the functions by the sides that have them.
	// They add up to the totals.
	Common  Part `json:"common"`
	Removed Part `json:"removed"`
	Added   Part `json:"added"`

	FileSummary     Summary `json:"file_summary"`
	FunctionSummary Summary `json:"function_summary"`
	// Files and Rows, the functions, put the largest changes first. With a
	// profile, Rows puts the hottest first.
	Files []*Row `json:"files"`
	Rows  []*Row `json:"rows"`
	// Sections is in bytes, whatever the metric.
	Sections []*Row `json:"sections"`
	// Hot is nil without a profile.
	Hot *Hot `json:"hot"`

	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// A Verdict says which way the total moved.
type Verdict string

// The verdicts.
const (
	Same        Verdict = "same"
	Regression  Verdict = "regression"
	Improvement Verdict = "improvement"
)

// Missing names a file that was left out, and the side that is the cause.
type Missing struct {
	Name   string `json:"name"`
	Side   string `json:"side"`
	Reason string `json:"reason"`
}

// A Part sums some of the functions.
type Part struct {
	Functions int     `json:"functions"`
	Base      float64 `json:"base"`
	Test      float64 `json:"test"`
}

// A Summary counts files or functions by the way that they moved.
type Summary struct {
	Improved  int `json:"improved"`
	Regressed int `json:"regressed"`
	Unchanged int `json:"unchanged"`
	// The rows that moved most, by amount and in proportion.
	Regressions, Improvements                 []*Row `json:"-"`
	RelativeRegressions, RelativeImprovements []*Row `json:"-"`
}

// A Row is a function, a file or a kind of section.
type Row struct {
	Name string `json:"name"`
	// File holds the function. Source is set where another function has its name.
	File    string   `json:"file,omitempty"`
	Source  string   `json:"source,omitempty"`
	Aliases []string `json:"aliases,omitempty"`

	Base     float64  `json:"base"`
	Test     float64  `json:"test"`
	Delta    float64  `json:"delta"`
	Relative *float64 `json:"relative"`
	// Only is "base" or "test" for a function that the other side lacks.
	Only string `json:"only,omitempty"`

	// Share is the function's part of the samples, if there is a profile.
	Share *float64 `json:"share,omitempty"`
	// Inlining lists the callees of which the sides inlined a different number
	// of copies. It needs DWARF on both sides.
	Inlining []Inlining `json:"inlining,omitempty"`

	pair *pair
	// bodies holds each side's functions that the row stands for.
	bodies [2][]*function
}

// An Inlining is a callee's presence within a function. Its bytes include those
// of what was inlined into it.
type Inlining struct {
	Name string `json:"name"`
	// Within is another listed callee that holds every copy, if there is one.
	Within     string `json:"within,omitempty"`
	BaseCopies int    `json:"base_copies"`
	TestCopies int    `json:"test_copies"`
	BaseBytes  int64  `json:"base_bytes"`
	TestBytes  int64  `json:"test_bytes"`
}

// Hot is the room that the hottest functions take on each side.
type Hot struct {
	Base Footprint `json:"base"`
	Test Footprint `json:"test"`
}

// A Footprint is the hottest functions that hold 99% of the samples in the
// compared files, or as much of that as the side has.
type Footprint struct {
	// Recorded is set if the profile is of this very build. Otherwise the
	// functions were matched by name, and those that were inlined differently are missed.
	Recorded  bool    `json:"recorded"`
	Share     float64 `json:"share"`
	Functions int     `json:"functions"`
	Bytes     int64   `json:"bytes"`
	// CacheLines have 64 bytes, and Pages 4 KiB. They are nil for code that is not yet linked.
	CacheLines *int64 `json:"cache_lines"`
	Pages      *int64 `json:"pages"`
}

// GrewBeyond reports whether the total grew by more than a fraction of the base.
func (r *Result) GrewBeyond(fraction float64) bool {
	return r.Delta > 0 && (r.Relative == nil || *r.Relative > fraction)
}
