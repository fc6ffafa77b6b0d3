package soft

import (
	"math/rand/v2"
	"time"

	"github.com/proflens/proflens/internal/record/sampler"
)

// Bursts start at random times, so slow code starts more of them. To cancel that, each must add
// the branches of the same span of time, a window, whatever its own length turned out to be.

const (
	// assumedSpeed is the instructions in a cycle, where nothing could be measured.
	assumedSpeed = 1.5
	// mostCopies bounds what one burst can add, if it is fast or ends early.
	mostCopies = 8
	// fastestRate is more branches in a nanosecond than any CPU takes.
	fastestRate = 12
)

// A scale says how many branches a burst stands for.
type scale struct {
	cyclesPerNanosecond float64
	// rates has the measurements of each loop, by its extent.
	rates  map[[2]uint64]average
	random *rand.Rand
}

type average struct{ sum, count float64 }

func newScale() scale {
	return scale{cyclesPerNanosecond: clockSpeed(), rates: map[[2]uint64]average{}, random: rand.New(rand.NewPCG(3, 4))}
}

// weigh returns the number of branches that the thread takes in the time that some instructions are assumed to need.
func (s *scale) weigh(b *outcome, instructions float64) (branches int, measured bool) {
	if len(b.branches) == 0 {
		return 0, false
	}
	loop, rate := extent(b.branches), b.rate
	known := s.rates[loop]
	if rate > 0 && rate < fastestRate {
		s.rates[loop] = average{known.sum + rate, known.count + 1}
	} else {
		rate = known.sum / max(known.count, 1)
	}
	wanted := float64(len(b.branches)) * instructions / float64(max(b.instructions, 1))
	if rate > 0 {
		wanted = rate * instructions / (assumedSpeed * s.cyclesPerNanosecond)
	}
	return min(int(wanted+s.random.Float64()), mostCopies*len(b.branches)), rate > 0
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
