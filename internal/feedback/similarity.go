package feedback

import (
	"errors"
	"math"

	"github.com/proflens/proflens/profile"
)

// Comparable says why the lines of two profiles cannot be matched, if so.
func Comparable(a, b *profile.Feedback) error {
	switch {
	case a.Probes != b.Probes:
		return errors.New("one profile counts pseudo-probes and the other source lines")
	case a.ContextSensitive != b.ContextSensitive:
		return errors.New("one profile is context-sensitive and the other is not")
	}
	return nil
}

// Similarity returns the "Whole program profile similarity" of llvm-profdata
// overlap --sample, as a fraction of 1. It weighs line counts, not totals.
//
// A function on both sides scores the overlap of its two distributions over
// lines, less the change in its share of the profile. The result is the mean
// of the scores, weighted by the functions' mean shares.
func Similarity(base, test *profile.Feedback) (float64, error) {
	if err := Comparable(base, test); err != nil {
		return 0, err
	}
	if base.HashedNames != test.HashedNames {
		base, test = hashed(base), hashed(test)
	}
	var baseWhole, testWhole float64
	byKey := make(map[Key]*profile.Function, len(base.Functions))
	for _, function := range base.Functions {
		byKey[KeyOf(function)] = function
		baseWhole += float64(LineSum(function))
	}
	for _, function := range test.Functions {
		testWhole += float64(LineSum(function))
	}
	if baseWhole == 0 || testWhole == 0 {
		return 0, errors.New("a profile has no line counts")
	}
	similarity := 0.0
	for _, b := range test.Functions {
		a := byKey[KeyOf(b)]
		if a == nil {
			continue
		}
		sums := lineSums{float64(LineSum(a)), float64(LineSum(b))}
		baseShare, testShare := sums.base/baseWhole, sums.test/testWhole
		overlap := snap(1-sums.difference(a, b)/2, 0)
		similarity += overlap * (1 - math.Abs(baseShare-testShare)) * (baseShare + testShare) / 2
	}
	return snap(similarity, 1), nil
}

func hashed(f *profile.Feedback) *profile.Feedback {
	if f.HashedNames {
		return f
	}
	var sum Sum
	for _, function := range f.Functions {
		sum.Add(function, Unscaled)
	}
	clone := &profile.Feedback{Functions: sum.Functions}
	HashNames(clone)
	return clone
}

// snap takes a value within LLVM's tolerance of a bound for the bound.
func snap(value, bound float64) float64 {
	if math.Abs(value-bound) < 5e-6 {
		return bound
	}
	return value
}

// lineSums are the sums of one top-level function's lines on each side.
type lineSums struct{ base, test float64 }

// difference adds up how far each line's share of the function differs.
func (s lineSums) difference(base, test *profile.Function) (sum float64) {
	gap := func(a, b uint64) float64 {
		return math.Abs(float64(a)/max(s.base, 1) - float64(b)/max(s.test, 1))
	}
	pair(base.Body, test.Body, compareCounts, func(a, b *profile.LineCount) {
		switch {
		case a == nil:
			sum += gap(0, b.Count)
		case b == nil:
			sum += gap(a.Count, 0)
		default:
			sum += gap(a.Count, b.Count)
		}
	})
	pair(base.Inlined, test.Inlined, compareCalls, func(a, b *profile.InlinedCall) {
		switch {
		case a == nil:
			sum += gap(0, LineSum(b.Callee))
		case b == nil:
			sum += gap(LineSum(a.Callee), 0)
		default:
			sum += s.difference(a.Callee, b.Callee)
		}
	})
	return sum
}
