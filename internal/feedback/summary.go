package feedback

import (
	"math/bits"
	"slices"

	"github.com/proflens/proflens/profile"
)

// A Summary describes a profile's line counts. Compilers take their thresholds
// for hot and cold code from it.
type Summary struct {
	Total, MaxCount, MaxHead, Counts, Functions uint64
	Cutoffs                                     []Cutoff
}

// A Cutoff says that the Counts lines of at least MinCount hold PerMillion of the total.
type Cutoff struct {
	PerMillion, MinCount, Counts uint64
}

// duplicatedIntoBase is LLVM's attribute of an inlined copy whose counts are
// also in the top-level function.
const duplicatedIntoBase = 1 << 2

// Summarize computes the summary as LLVM does.
func Summarize(f *profile.Feedback) Summary {
	functions := f.Functions
	if f.ContextSensitive {
		functions = withoutContexts(functions)
	}
	var counts []uint64
	var maxHead uint64
	for _, function := range functions {
		counts, maxHead = appendCounts(counts, function), max(maxHead, function.Head)
	}
	summary := SummarizeCounts(counts)
	summary.Functions, summary.MaxHead = uint64(len(functions)), maxHead
	return summary
}

// Thresholds returns the least hot count and the largest cold one, by the
// defaults of LLVM's -profile-summary-cutoff-hot and -profile-summary-cutoff-cold.
func (s Summary) Thresholds() (hot, cold uint64) {
	least := map[uint64]uint64{}
	for _, cutoff := range s.Cutoffs {
		least[cutoff.PerMillion] = cutoff.MinCount
	}
	return least[990000], least[999999]
}

// SummarizeCounts is Summarize without the figures of functions. It sorts the counts.
func SummarizeCounts(counts []uint64) (summary Summary) {
	slices.Sort(counts)
	slices.Reverse(counts)
	summary.Counts = uint64(len(counts))
	for _, count := range counts {
		summary.Total, summary.MaxCount = Add(summary.Total, count), max(summary.MaxCount, count)
	}
	var sum, least uint64
	taken := 0
	for _, perMillion := range []uint64{
		10000, 100000, 200000, 300000, 400000, 500000, 600000, 700000, 800000, 900000,
		950000, 990000, 999000, 999900, 999990, 999999,
	} {
		wanted := portion(summary.Total, perMillion, 1e6)
		for ; taken < len(counts) && (sum < wanted || taken > 0 && counts[taken] == least); taken++ {
			least = counts[taken]
			sum = Add(sum, least)
		}
		summary.Cutoffs = append(summary.Cutoffs, Cutoff{perMillion, least, uint64(taken)})
	}
	return summary
}

// withoutContexts joins each function's contexts, which would otherwise make
// hot lines look like many warm ones.
func withoutContexts(functions []*profile.Function) []*profile.Function {
	var sum Sum
	for _, function := range functions {
		bare := *function
		bare.Callers = nil
		sum.Add(&bare, Unscaled)
	}
	return sum.Functions
}

func appendCounts(counts []uint64, function *profile.Function) []uint64 {
	for i := range function.Body {
		counts = append(counts, function.Body[i].Count)
	}
	for _, call := range function.Inlined {
		if call.Callee.Attributes&duplicatedIntoBase == 0 {
			counts = appendCounts(counts, call.Callee)
		}
	}
	return counts
}

// portion returns amount × part ÷ whole, rounded down, for a part of at most the whole.
func portion(amount, part, whole uint64) uint64 {
	if part >= whole {
		return amount
	}
	high, low := bits.Mul64(amount, part)
	quotient, _ := bits.Div64(high, low, whole)
	return quotient
}
