package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// enumerated tries every way to split the values.
func enumerated(base, test []float64) float64 {
	all := slices.Concat(base, test)
	wins := func(set uint) (u int) {
		for i, a := range all {
			for j, b := range all {
				if set>>i&1 == 1 && set>>j&1 == 0 && a >= b {
					u += map[bool]int{true: 1, false: 2}[a == b]
				}
			}
		}
		return u
	}
	observed := wins(1<<len(base) - 1)
	var below, above, ways float64
	for set := range uint(1) << len(all) {
		if bits.OnesCount(set) != len(base) {
			continue
		}
		u := wins(set)
		ways++
		below += float64(min(1, max(0, observed-u+1)))
		above += float64(min(1, max(0, u-observed+1)))
	}
	return min(1, 2*min(below, above)/ways)
}

func TestMannWhitneyAgreesWithEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 300 {
		distinct := 1 + random.IntN(12)
		draw := func(most int) []float64 {
			values := make([]float64, 1+random.IntN(most))
			for i := range values {
				values[i] = float64(random.IntN(distinct))
			}
			return values
		}
		base, test := draw(5), draw(7)
		got, _ := MannWhitney(base, test)
		swapped, _ := MannWhitney(test, base)
		if want := enumerated(base, test); math.Abs(got-want) > 1e-10 || math.Abs(swapped-want) > 1e-10 {
			t.Fatalf("%v against %v: p = %v and, swapped, %v; want %v", base, test, got, swapped, want)
		}
	}
}

func TestMannWhitneyWithManyTies(t *testing.T) {
	for _, sizes := range [][2]int{{5, 10}, {100, 1000}} {
		few := append(slices.Repeat([]float64{100}, sizes[0]-2), 102, 101)
		p, _ := MannWhitney(few, slices.Repeat([]float64{100}, sizes[1]))
		n, all := float64(sizes[0]), float64(sizes[0]+sizes[1])
		near(t, "p", p, 2*n/all*(n-1)/(all-1)) // both odd values fall among the few
	}
}

func TestMannWhitneysApproximationContinuesTheExactTest(t *testing.T) {
	var base, test []float64
	for i := range 51 {
		base, test = append(base, float64(i)), append(test, float64(i)+7.5)
	}
	ties, u := rankSum(base[:50], test[:50])
	exact, ok := exactRankTest(ties, 50, 50, u)
	if approximate, _ := MannWhitney(base, test); !ok || math.Abs(approximate/exact-1) > 0.15 {
		t.Errorf("p = %v for 50 a side (exact: %v), and %v for 51", exact, ok, approximate)
	}
}
