package crosscheck

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A dispute is a claim about one site that differs from our answer.
type dispute struct {
	tool            string
	kind            Kind
	site            *site
	claimed, actual string
	samples         int64
	guess           guess
	// listed is set if the claim was matched to the site by its share.
	listed bool
	// spotCheck is set for an answer about one of the few addresses that were asked.
	spotCheck bool
	// remark is a sentence of further evidence.
	remark string
}

func (d dispute) isDisagreement() bool {
	switch d.kind {
	case KindMissingName, KindFoldedCode, KindChangedFile:
		return false
	case KindInstructions:
		return d.site.Symbol != nil // otherwise we have given no name
	case KindBranches:
		return true
	}
	// Having no answer ourselves is no proof that theirs is wrong.
	return !d.guess.unproven && (d.actual != unknownName || d.guess.fault != unexplained)
}

// groupDisputes gathers those that make one finding, the one with most samples first.
func (q *checker) groupDisputes() [][]dispute {
	type key struct {
		tool, dso, claimed, actual, cause string
		kind                              Kind
	}
	slices.SortStableFunc(q.disputes, func(a, b dispute) int { return cmp.Compare(b.samples, a.samples) })
	return groupBy(q.disputes, func(d dispute) key {
		return key{d.tool, d.site.Mapping.DSO(), d.claimed, d.actual, d.guess.fault.cause, d.kind}
	})
}

// Every tool has some rare slip, which most large recordings meet. These are the
// shares that one must touch to decide the verdict.
const (
	// minSpotShare is of the samples that were spot-checked.
	minSpotShare = 0.05
	// minStubShare is of all samples, for those that perf misnames in a PLT.
	minStubShare = 0.01
	// maxStrayShare is of all samples, for all of a tool's strays together. In a
	// short recording they may number fewStrays, if that is below minStubShare.
	maxStrayShare = 0.001
	fewStrays     = 3
)

// fileFaults put every sample of a file in doubt, so one address that shows them is evidence.
var fileFaults = []fault{debugOffsets, oneDelta, oldTailOffset, differentFile, replacedCode}

// mayBeStray reports whether a dispute says nothing about other samples. Within a
// listing's smallest surplus some fault's answer fits by chance, so that is no evidence.
func (d dispute) mayBeStray() bool {
	return (d.kind == KindFunction || d.kind == KindLine || d.kind == KindDWARF) && !d.spotCheck && d.isDisagreement() &&
		(d.listed || !slices.Contains(fileFaults, d.guess.fault))
}

func (q *checker) straysAreRare(tool string) bool {
	var strays float64
	for _, d := range q.disputes {
		if d.tool == tool && d.mayBeStray() && !d.site.inPLT() {
			strays += float64(d.samples)
		}
	}
	all := float64(q.result.Samples)
	return strays <= maxStrayShare*all || strays <= fewStrays && strays < minStubShare*all
}

// isSlip reports whether a dispute is too rare to decide the verdict.
func (q *checker) isSlip(d dispute) bool {
	alike := func(test func(dispute) bool) (samples float64) {
		for _, other := range q.disputes {
			if other.tool == d.tool && other.guess.fault == d.guess.fault && test(other) {
				samples += float64(other.samples)
			}
		}
		return samples
	}
	switch {
	case d.spotCheck:
		return alike(func(d dispute) bool { return d.spotCheck }) < minSpotShare*float64(q.spotChecked)
	case d.kind == KindFunction && d.site.inPLT():
		return alike(func(dispute) bool { return true }) < minStubShare*float64(q.result.Samples)
	}
	return d.mayBeStray() && q.straysAreRare(d.tool)
}

func (q *checker) conclude() {
	r := &q.result
	r.Diagnostics = append(warn.Of(q.profile.Warnings, q.profile.Diagnostics), r.Diagnostics...)
	r.Findings, r.Warnings = []Finding{}, r.Diagnostics.Messages()
	wrong := map[*site]int64{}
	for _, group := range q.groupDisputes() {
		d := group[0]
		f := Finding{
			Tool: d.tool, Kind: d.kind, Disagreement: d.isDisagreement() && !q.isSlip(d), DSO: d.site.Mapping.DSO(),
			Claimed: q.shown(d.claimed), Actual: q.shown(d.actual), Cause: d.guess.fault.cause, Cure: d.guess.fault.cure,
		}
		for _, d := range group {
			f.Samples += d.samples
			if f.Disagreement && d.kind != KindBranches {
				wrong[d.site] = max(wrong[d.site], d.samples)
			}
		}
		f.Evidence, f.AgainstUs = q.evidence(d)
		r.Findings = append(r.Findings, f)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(firstIf(a.Disagreement, b.Disagreement), cmp.Compare(b.Samples, a.Samples),
			firstIf(a.Tool == perfName, b.Tool == perfName))
	})
	slices.SortStableFunc(r.Checks, func(a, b Check) int {
		return cmp.Or(firstIf(a.Tool == perfName, b.Tool == perfName), firstIf(b.Tool == ourName, a.Tool == ourName))
	})
	var affected int64
	for _, s := range q.sites {
		affected += wrong[s]
		if q.heard {
			r.Unverified += s.unverified
		} else {
			r.Unverified += s.samples
		}
	}
	r.Verdict, r.Summary = q.verdict(min(affected, r.Samples))
}

// firstIf orders what is true before what is false.
func firstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (q *checker) verdict(affected int64) (Verdict, string) {
	r := &q.result
	share := func(samples int64) string {
		return fmt.Sprintf("%s of %s (%s)", words.Number(samples), words.Count(r.Samples, "sample"),
			words.Percent(float64(samples)/float64(r.Samples)))
	}
	switch {
	case len(r.Findings) > 0 && r.Findings[0].Disagreement && affected == 0:
		return Disagree, "The branch records do not fit the code."
	case len(r.Findings) > 0 && r.Findings[0].Disagreement:
		return Disagree, fmt.Sprintf("The answers for %s are in dispute. The largest cause: %s.", share(affected), r.Findings[0].Cause)
	case r.Samples == 0:
		return Unverifiable, "There are no samples to check."
	case !q.heard:
		return Unverifiable, "perf's names could not be checked: " + r.Checks[0].Note + "."
	case 2*r.Unverified > r.Samples:
		return Unverifiable, fmt.Sprintf("The names of %s could be neither confirmed nor refuted.", share(r.Unverified))
	}
	summary := fmt.Sprintf("perf was checked on %s.", words.Count(r.Samples-r.Unverified, "sample"))
	if r.Unverified > 0 {
		summary += fmt.Sprintf(" Another %s could not be checked.", words.Number(r.Unverified))
	}
	if len(r.Findings) > 0 {
		summary += " The findings are too mild or too rare to be a disagreement."
	} else {
		summary += " No wrong name or line was found."
	}
	return Agree, summary
}
