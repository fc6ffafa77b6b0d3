package lbr

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile"
)

// GoodDensity is the density at which LLVM's authors found that more samples
// stop improving the code.
const GoodDensity = 50

// The part of a profile's weight that must be dense. Plain samples and Go's calls
// have a long tail of single sightings, which no length of recording removes.
const (
	hotShare      = 0.99
	roughHotShare = 0.9
)

// A mass is the sum of a function's counts, and their number.
type mass struct{ sum, parts float64 }

// Density says how well a profile that came from this execution is sampled: the
// least mean count of a line among the densest functions that hold 99% of the
// counts. Given nil, it takes basic blocks for lines. Of plain samples it counts
// those per block, in the functions that hold 90%.
func (e *Execution) Density(byLines *profile.Feedback) float64 {
	var masses []mass
	if byLines != nil && !e.ran.Plain {
		for _, f := range byLines.Functions {
			masses = append(masses, lineMass(f))
		}
		return density(masses, hotShare)
	}
	for _, f := range e.ran.Functions {
		var m mass
		for start, end := range f.Blocks() {
			count := float64(f.Runs[start])
			if e.ran.Plain {
				count *= float64(end-start) / execution.PlainScale
			}
			m.sum, m.parts = m.sum+count, m.parts+1
		}
		masses = append(masses, m)
	}
	if e.ran.Plain {
		return density(masses, roughHotShare)
	}
	return density(masses, hotShare)
}

// CallDensity is Density for the profile that Execution.Go returns: the least
// weight among the heaviest calls that hold 90% of it.
func CallDensity(calls *profile.Profile) float64 {
	masses := make([]mass, len(calls.Samples))
	for i, call := range calls.Samples {
		masses[i] = mass{float64(call.Value), 1}
	}
	return density(masses, roughHotShare)
}

func lineMass(f *profile.Function) mass {
	m := mass{sum: float64(feedback.LineSum(f))}
	feedback.Walk(f, func(copied *profile.Function) { m.parts += float64(len(copied.Body)) })
	return m
}

func density(masses []mass, share float64) (least float64) {
	masses = slices.DeleteFunc(masses, func(m mass) bool { return m.sum == 0 })
	slices.SortFunc(masses, func(a, b mass) int { return cmp.Compare(b.sum/b.parts, a.sum/a.parts) })
	var total, covered float64
	for _, m := range masses {
		total += m.sum
	}
	for _, m := range masses {
		if covered >= share*total {
			break
		}
		covered, least = covered+m.sum, m.sum/m.parts
	}
	return least
}
