package cause

import (
	"fmt"
	"strings"
)

// A Kind is what the test's compiler did, that the base's did not.
type Kind string

// The kinds of decision.
const (
	NotInlined    Kind = "no-longer-inlined"
	Inlined       Kind = "newly-inlined"
	NotPromoted   Kind = "no-longer-promoted"
	Promoted      Kind = "newly-promoted"
	NotVectorized Kind = "no-longer-vectorized"
	Vectorized    Kind = "newly-vectorized"
	NotUnrolled   Kind = "no-longer-unrolled"
	Unrolled      Kind = "newly-unrolled"
	MovedToCold   Kind = "moved-to-cold"
	MovedFromCold Kind = "moved-from-cold"
	Split         Kind = "newly-split"
	NotSplit      Kind = "no-longer-split"
	BranchFlipped Kind = "branch-flipped"
)

var phrases = map[Kind]string{
	NotInlined:    "{callee} is no longer inlined{into}",
	Inlined:       "{callee} is now inlined{into}",
	NotPromoted:   "the indirect call of {callee}{in} is no longer promoted",
	Promoted:      "the indirect call of {callee}{in} is now promoted",
	NotVectorized: "the loop{at}{in} is no longer vectorized",
	Vectorized:    "the loop{at}{in} is now vectorized",
	NotUnrolled:   "the loop{at}{in} is no longer unrolled",
	Unrolled:      "the loop{at}{in} is now unrolled",
	MovedToCold:   "the code{in} is now in a cold section",
	MovedFromCold: "the code{in} is no longer in a cold section",
	Split:         "hot code{in} is now split off as cold",
	NotSplit:      "hot code{in} is no longer split off as cold",
	BranchFlipped: "the branch{at}{in} is laid out the other way",
}

// A Decision is one difference between the two binaries, in code that was sampled.
type Decision struct {
	Kind Kind `json:"kind"`
	// Callee is empty unless the decision is about a call.
	Callee string `json:"callee"`
	// Function is the source function that holds the call, loop or branch, unless that is the row's own.
	Function string `json:"function,omitempty"`
	// Line is FILE:LINE, where it is known.
	Line string `json:"line,omitempty"`
}

// IsAboutCall reports whether the decision is one of inlining or of promotion.
func (d Decision) IsAboutCall() bool { return d.Callee != "" }

// Phrase completes "where …", as in "g is no longer inlined".
func (d Decision) Phrase() string { return d.fill(phrases[d.Kind]) }

// States say what holds in the base and in the test, as in "g was inlined" and "g was not inlined".
func (d Decision) States() (base, test string) {
	state := func(noLonger, now string) string {
		return d.fill(strings.NewReplacer("is no longer", noLonger, "is now", now, "is laid", "was laid").Replace(phrases[d.Kind]))
	}
	return state("was", "was not"), state("was not", "was")
}

func (d Decision) fill(phrase string) string {
	optional := func(format, value string) string {
		if value == "" {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	return strings.NewReplacer("{callee}", d.Callee, "{into}", optional(" into %s", d.Function), "{in}", optional(" in %s", d.Function),
		"{at}", optional(" at %s", d.Line)).Replace(phrase)
}
