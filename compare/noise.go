package compare

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A NoiseSource says what a noise floor was measured from.
type NoiseSource string

// The sources of a noise floor. All but the first give a lower bound.
const (
	// BetweenRuns is the variation between repeated recordings.
	BetweenRuns NoiseSource = "runs"
	// WithinRun is the variation between blocks of time in one recording.
	WithinRun NoiseSource = "blocks"
	// SampleCounts treats samples as independent draws.
	SampleCounts NoiseSource = "counts"
	// Unmeasured is for profiles that hold weights but no sample counts.
	Unmeasured NoiseSource = "none"
)

const (
	resamples = 200
	// z95 is the normal quantile that matches the 95th percentile of the resamples.
	z95 = 1.645
)

// noise says how far chance alone moves a distance.
type noise struct {
	source NoiseSource
	// floor is the distance that two sides with no real difference stay below
	// 19 times in 20.
	floor float64
	// spread is how far a real distance is understated at most, 19 times in 20.
	spread float64
}

func (n *noise) raiseTo(other noise) {
	n.floor, n.spread = max(n.floor, other.floor), max(n.spread, other.spread)
}

func (p pair) noise() noise {
	n := p.countingNoise()
	if p.weighted() {
		n.source = Unmeasured
		return n
	}
	base, test := p.base.scatter(), p.test.scatter()
	switch {
	case p.base.repeated() || p.test.repeated():
		n.source = BetweenRuns
	case base.deviations != nil || test.deviations != nil:
		n.source = WithinRun
	default:
		return n
	}
	n.raiseTo(p.resample(base, test, 1))
	// A lone run is taken to vary as much as each of the other side's runs does.
	if p.base.repeated() && !p.test.repeated() {
		n.raiseTo(p.resample(base, base, math.Sqrt(float64(len(p.base.runs)))))
	} else if p.test.repeated() && !p.base.repeated() {
		n.raiseTo(p.resample(test, test, math.Sqrt(float64(len(p.test.runs)))))
	}
	return n
}

// resample gives each deviation a random sign, and measures the distance that
// their sum makes.
func (p pair) resample(first, second scatter, secondScale float64) noise {
	random := rand.New(rand.NewPCG(1, 2))
	sign := func() float64 { return float64(1 - 2*random.IntN(2)) }
	floors, spreads := make([]float64, resamples), make([]float64, resamples)
	sum := make([]float64, len(p.rows))
	for i := range resamples {
		clear(sum)
		first.addTo(sum, sign)
		second.addTo(sum, func() float64 { return sign() * secondScale })
		for row, e := range sum {
			floors[i] += math.Abs(e) / 2
			// To first order, an error lengthens the distance where it points as the difference does.
			if p.test.shares[row] > p.base.shares[row] {
				spreads[i] += e
			}
		}
		spreads[i] = math.Abs(spreads[i])
	}
	slices.Sort(floors)
	slices.Sort(spreads)
	// Only too short a distance misleads, so half of the largest errors do no harm.
	return noise{floor: min(floors[resamples*95/100], 1), spread: spreads[resamples*90/100]}
}

// countingNoise is the noise of independent draws, by the normal approximation.
func (p pair) countingNoise() noise {
	var deviations, variance float64
	for row := range p.rows {
		v := p.base.countingVariance(p.base.shares[row]) + p.test.countingVariance(p.test.shares[row])
		deviations += math.Sqrt(v)
		variance += v
	}
	// What n draws never showed may still hold 3/n of the weight.
	unseen := 3 / min(p.base.draws(), p.test.draws())
	mean, sd := deviations/math.Sqrt(2*math.Pi), math.Sqrt(variance*(1-2/math.Pi)/2)
	// A distance is the difference in the share of one set of rows, which varies most at a half.
	ofDistance := min(variance/2, p.base.countingVariance(0.5)+p.test.countingVariance(0.5))
	return noise{source: SampleCounts, floor: min(max(mean+z95*sd, unseen), 1), spread: max(z95*math.Sqrt(ofDistance), unseen)}
}

// overshoot is a part of the distance that noise added, whatever the true distance is.
//
// Noise lengthens the differences that are truly near 0, and a row that is seen
// within one standard error of 0 is evidence of such rows. With these constants,
// the expected rest of any row's difference is at least the true one.
func (p pair) overshoot() float64 {
	const atZero, mostUnderstated = 0.75, 0.035
	if p.weighted() {
		return 0
	}
	var credit float64
	for row := range p.rows {
		base, test := p.base.shares[row], p.test.shares[row]
		stdErr := math.Sqrt(p.base.countingVariance(base) + p.test.countingVariance(test))
		if !p.rows[row].unknown {
			credit += atZero * max(stdErr-math.Abs(test-base), 0) / 2
		}
	}
	seen := p.distance()
	return min(max(seen-(seen-credit)/(1-mostUnderstated), 0), seen)
}
