package lbr

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/profile"
)

// GoodDensity is the density at which LLVM's authors found that more samples
// stop improving the code.
const GoodDensity = 50

// hotShare is the part of a profile's weight whose functions must be dense.
const hotShare = 0.99

// A mass is the sum of a function's counts, and their number.
type mass struct{ sum, parts float64 }

// Density says how well a profile that came from this execution is sampled: the
// least mean count of a line among the densest functions that hold 99% of the
// counts. Given nil, it takes basic blocks for lines.
func (e *Execution) Density(feedback *profile.Feedback) float64 {
	var masses []mass
	if feedback != nil && !e.plain {
		for _, f := range feedback.Functions {
			masses = append(masses, lineMass(f))
		}
		return density(masses)
	}
	for _, f := range e.functions {
		var m mass
		for start := range f.blocks() {
			m.sum += float64(f.runs[start])
			m.parts++
		}
		if e.plain {
			m.sum /= plainScale
		}
		masses = append(masses, m)
	}
	return density(masses)
}

func lineMass(f *profile.Function) mass {
	m := mass{parts: float64(len(f.Body))}
	for _, line := range f.Body {
		m.sum += float64(line.Count)
	}
	for _, call := range f.Inlined {
		inner := lineMass(call.Callee)
		m.sum, m.parts = m.sum+inner.sum, m.parts+inner.parts
	}
	return m
}

func density(masses []mass) (least float64) {
	masses = slices.DeleteFunc(masses, func(m mass) bool { return m.sum == 0 })
	slices.SortFunc(masses, func(a, b mass) int { return cmp.Compare(b.sum/b.parts, a.sum/a.parts) })
	var total, covered float64
	for _, m := range masses {
		total += m.sum
	}
	for _, m := range masses {
		if covered >= hotShare*total {
			break
		}
		covered, least = covered+m.sum, m.sum/m.parts
	}
	return least
}
