package bisect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/stream/words"
)

// Conclusion words the result: the gap that was measured, and then its cause and its repair. It
// calls the builds good and bad, as in "the field build". A gap that did not show is among the findings.
// The caller may know why the culprits matter: that follows their names, and starts with its own punctuation.
func (r *Result) Conclusion(good, bad, why string) (gap string, findings []string) {
	if r.Gap != nil && r.Status != NoGap && r.Status != GapUnclear {
		gap = strings.ToUpper(bad[:1]) + r.measured(bad)[1:] + "."
	}
	findings = []string{r.noGapSentence(bad), r.culpritSentence(why), r.endingSentence(), r.repairSentence(good, bad)}
	return gap, slices.DeleteFunc(findings, func(sentence string) bool { return sentence == "" })
}

// CulpritNames are the functions that the conclusion spells out.
func (r *Result) CulpritNames() (names []string) {
	for _, c := range r.Culprits {
		names = append(names, c.names()...)
	}
	return names
}

func (c Culprit) names() (names []string) {
	for _, function := range c.Functions {
		names = append(names, symname.Demangle(function))
	}
	return names
}

// changeWithin words a ratio: "+5.2% (+4.1 to +6.3)".
func changeWithin(ratio float64, interval stats.Interval) string {
	return fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", 100*(ratio-1), 100*(interval[0]-1), 100*(interval[1]-1))
}

func (r *Result) measured(bad string) string {
	return fmt.Sprintf("%s takes %s on the %s workload", bad, changeWithin(r.Gap.Ratio, r.Gap.RatioCI), r.Gap.Workload)
}

func (r *Result) noGapSentence(bad string) string {
	switch {
	case r.Status != NoGap && (r.Status != GapUnclear || r.Gap == nil):
		return ""
	case r.Gap == nil:
		return "There is no gap to bisect: the decider calls the bad profile good."
	case r.Gap.Rounds == 0:
		return "There is no gap to bisect: both profiles give the same build, byte for byte."
	case r.Status == GapUnclear:
		return fmt.Sprintf("There is no gap to bisect so far: in the bisection's runs %s, which neither shows nor rules out a gap of %s.",
			r.measured(bad), words.Percent(r.MinGap))
	case r.Gap.RatioCI[1] < 1-r.MinGap:
		return "There is no gap to bisect: " + r.measured(bad) + ", so it is the faster one. Are the profiles swapped?"
	}
	return fmt.Sprintf("There is no gap to bisect: in the bisection's runs %s, and the least to bisect is %s.",
		r.measured(bad), words.Percent(r.MinGap))
}

func (r *Result) culpritSentence(why string) string {
	const most = 4
	var culprits []string
	for _, c := range r.Culprits {
		if c.Unresolved && len(c.Functions) > 1 {
			culprits = append(culprits, "some of "+words.List(c.names(), most))
		} else {
			culprits = append(culprits, strings.Join(c.names(), " with "))
		}
	}
	records := "record of " + words.List(culprits, most)
	if len(r.CulpritNames()) > 1 {
		records = "records of " + words.List(culprits, most)
	}
	switch {
	case len(culprits) == 0:
		return ""
	case r.ExplainedShareCI == nil || r.Gap == nil:
		return "The fault is in the " + records + why + "."
	}
	share := fmt.Sprintf("%.0f%% (%.0f to %.0f)", 100**r.ExplainedShare, 100*r.ExplainedShareCI[0], 100*r.ExplainedShareCI[1])
	if r.ExplainedShareCI[0] >= 0.995 {
		share = "all"
	}
	return fmt.Sprintf("Bisection traces %s of the gap on the %s workload to the %s%s.", share, r.Gap.Workload, records, why)
}

func (r *Result) endingSentence() string {
	rest := "The gap"
	if len(r.Culprits) > 0 {
		rest = "The rest"
	}
	return map[Status]string{
		GapUnclear:   "The same command measures on; --slice helps on a noisy machine.",
		Spread:       rest + " is spread over many functions' records, none of which makes a clear difference alone.",
		Unclear:      rest + " could not be placed, because too many trials were skipped or stayed unclear.",
		Inconsistent: "The search stopped, because the decider kept changing its answers.",
		Elsewhere: rest + " is not in any function's record: it stays when all come from the good profile. " +
			"Look at the profiles' flags, symbol lists and sizes.",
		OutOfTime:   "The time ran out; the same command goes on with the bisection.",
		Interrupted: "The bisection was interrupted; the same command goes on from here.",
	}[r.Status]
}

func (r *Result) repairSentence(good, bad string) string {
	repair := r.Repaired
	switch {
	case repair == nil && len(r.Candidates) > 0 && r.Status != OutOfTime && r.Status != Interrupted:
		return "No candidate for a repair loses less than " + bad + " does."
	case repair == nil:
		return ""
	case len(repair.Checks) == 0:
		return "The decider calls " + repair.Path + " good."
	}
	first := repair.Checks[0]
	left := fmt.Sprintf("takes %s on the %s workload against %s", changeWithin(first.Ratio, first.RatioCI), first.Workload, good)
	var costs []string
	for _, guard := range repair.Checks[1:] {
		format, change := "changes the time of the %s workload by %s", changeWithin(guard.ToBad, guard.ToBadCI)
		if guard.ToBad >= 1 {
			format, change = "costs the %s workload %s", change[1:]
		}
		costs = append(costs, fmt.Sprintf(format, guard.Workload, change))
	}
	with := func(effect string) string { return words.List(append([]string{effect}, costs...), len(costs)+1) + "." }
	switch {
	case repair.Proven:
		return repair.Path + " " + with("closes the gap")
	case repair.Serves:
		return repair.Path + " seems to close the gap, though the intervals are too wide to prove it: it " + with(left)
	}
	return "No candidate closes the gap at no cost. The best trade-off is " + repair.Path + ", which " + with(left)
}
