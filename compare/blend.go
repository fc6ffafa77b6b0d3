package compare

import (
	"math"
	"slices"
)

// A Blend is a merge of the field's and the benchmark's profile, with how much
// of each side the merged profile would treat as hot.
type Blend struct {
	// FieldWeight is the field's share of the merge. The benchmark has the rest.
	FieldWeight       float64 `json:"field_weight"`
	FieldCoverage     float64 `json:"field_coverage"`
	BenchmarkCoverage float64 `json:"benchmark_coverage"`
	Suggested         bool    `json:"suggested"`
}

// A Mixture is the blend of the benchmarks that is closest to the field.
type Mixture struct {
	// Weights are in the order in which the benchmarks were given.
	Weights       []MixtureWeight `json:"weights"`
	Distance      float64         `json:"distance"`
	FieldCoverage float64         `json:"field_coverage"`
}

// A MixtureWeight is one benchmark's share of a mixture.
type MixtureWeight struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
}

// blendSlack is the coverage that a side may give up so that the field keeps more weight.
const blendSlack = 0.01

// blends suggests the most field weight at which the worse-covered side is
// about as well off as it can be.
func (p pair) blends() []Blend {
	blends := []Blend{}
	if !p.wellNamed() {
		return blends
	}
	var best float64
	for _, weight := range []float64{1, 0.9, 0.75, 0.5, 0.25, 0} {
		hot := hotSet(mix([]float64{weight, 1 - weight}, []*tally{p.base, p.test}), compilerHotShare)
		blend := Blend{
			FieldWeight: weight, FieldCoverage: p.coverage(p.base.shares, hot), BenchmarkCoverage: p.coverage(p.test.shares, hot),
		}
		blends, best = append(blends, blend), max(best, blend.worseCoverage())
	}
	blends[slices.IndexFunc(blends, func(b Blend) bool { return b.worseCoverage() >= best-blendSlack })].Suggested = true
	return blends
}

func (b Blend) worseCoverage() float64 { return min(b.FieldCoverage, b.BenchmarkCoverage) }

func mix(weights []float64, sides []*tally) []float64 {
	mixed := make([]float64, len(sides[0].shares))
	for i, side := range sides {
		for n, share := range side.shares {
			mixed[n] += weights[i] * share
		}
	}
	return mixed
}

// closestMixture minimizes the distance from side 0, which is convex in the
// weights, by exponentiated subgradient steps.
func (t *table) closestMixture() *Mixture {
	const steps = 600
	field, benchmarks := t.sides[0].shares, t.sides[1:]
	best := &Mixture{Distance: math.Inf(1)}
	var bestWeights []float64
	try := func(weights []float64) []float64 {
		mixed := mix(weights, benchmarks)
		if d := distance(field, mixed); d < best.Distance {
			best.Distance, bestWeights = d, slices.Clone(weights)
		}
		return mixed
	}
	weights := make([]float64, len(benchmarks))
	for i := range benchmarks {
		if !t.pair(0, i+1).wellNamed() {
			return nil
		}
		// The steps only approach a benchmark that is best alone.
		alone := make([]float64, len(benchmarks))
		alone[i], weights[i] = 1, 1/float64(len(benchmarks))
		try(alone)
	}
	for step := range steps {
		mixed, rate := try(weights), 2*math.Pow(0.99, float64(step))
		for i, benchmark := range benchmarks {
			var wanted float64 // the benchmark's weight in rows of which the mixture has too little
			for n, share := range benchmark.shares {
				if mixed[n] < field[n] {
					wanted += share
				}
			}
			weights[i] *= math.Exp(rate * wanted)
		}
		sum := mean(weights) * float64(len(weights))
		for i := range weights {
			weights[i] /= sum
		}
	}
	for i, benchmark := range benchmarks {
		best.Weights = append(best.Weights, MixtureWeight{benchmark.name, bestWeights[i]})
	}
	best.FieldCoverage = t.coverage(field, hotSet(mix(bestWeights, benchmarks), compilerHotShare))
	return best
}
