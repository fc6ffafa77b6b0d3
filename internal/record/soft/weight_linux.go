package soft

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/proflens/proflens/internal/record/sampler"
)

// Bursts start at random times, so slow code starts more of them. To cancel that, each must add
// the branches of the same span of time, a window, whatever its own length turned out to be.

const (
	// instructionsPerCycle is the speed of code that waits for nothing.
	instructionsPerCycle = 3
	// mostCopies bounds what one burst can add, if it is fast or ends early.
	mostCopies = 8
	// fastestRate is more branches in a nanosecond than any CPU takes.
	fastestRate = 12
	// A loop that can be measured less often than this is mostly left and entered again
	// between the glimpse and the stop. Its counters then agree only by coincidence.
	leastMeasured = 1.0 / 8
)

// A scale says how many branches a burst stands for.
type scale struct {
	cyclesPerNanosecond float64
	// loops has the measurements of each, by its extent.
	loops  map[[2]uint64]measurements
	random *rand.Rand
}

// measurements set the branches that a loop took after its glimpses against the time that had passed, in
// instructions, and against what the estimates predicted.
type measurements struct{ tries, successes, counted, instructions, predicted float64 }

func newScale() scale {
	return scale{cyclesPerNanosecond: clockSpeed(), loops: map[[2]uint64]measurements{}, random: rand.New(rand.NewPCG(3, 4))}
}

// weigh returns the number of branches that the thread takes in the time of some instructions that wait for nothing.
func (s *scale) weigh(b *outcome, instructions float64) (branches int, measured bool) {
	if len(b.branches) == 0 {
		return 0, false
	}
	density := float64(len(b.branches)) / float64(max(b.instructions, 1))
	loop := extent(b.branches)
	m, elapsed := s.loops[loop], instructionsPerCycle*s.cyclesPerNanosecond*float64(b.age)
	own := b.before > 0 && b.before < fastestRate*float64(b.age)
	if b.age > 0 {
		if m.tries++; own {
			m = measurements{m.tries, m.successes + 1, m.counted + b.before, m.instructions + elapsed, m.predicted + density*elapsed}
		}
		s.loops[loop] = m
	}
	switch measured = m.successes > leastMeasured*m.tries; {
	case measured && own:
		density = b.before / elapsed
	case measured:
		// The loop's mean ignores whether this burst's data is cached, and the estimate of that is rough. Go halfway.
		density = m.counted * math.Sqrt(density/m.predicted/m.instructions)
	}
	return min(int(density*instructions+s.random.Float64()), mostCopies*len(b.branches)), measured
}

// extent tells loops apart, by the lowest and the highest of their branches.
func extent(branches []sampler.Branch) [2]uint64 {
	low, high := branches[0].From, branches[0].From
	for _, branch := range branches {
		low, high = min(low, branch.From), max(high, branch.From)
	}
	return [2]uint64{low, high}
}

var clockChain uint64 //nolint:unused // storing the result keeps the chain from being optimized away

// clockSpeed times a chain of operations that each take one cycle.
func clockSpeed() float64 {
	const rounds, cyclesPerRound = 10_000, 4
	best := time.Hour
	for range 5 {
		start, x := time.Now(), uint64(1)
		for i := range uint64(rounds) {
			x = (x ^ i + i) ^ i + i
		}
		best, clockChain = min(best, time.Since(start)), x
	}
	return rounds * cyclesPerRound / float64(max(best, 1))
}
