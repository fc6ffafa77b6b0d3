package stats

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/combin"
)

// MannWhitney is the p-value of the rank test: twice the smaller tail, given the ties.
// It is exact up to 50 values a side, and beyond that where one side is small or few
// values are distinct. Otherwise it is the normal approximation, corrected for ties.
func MannWhitney(base, test []float64) (float64, error) {
	if len(base) == 0 || len(test) == 0 {
		return 1, ErrTooFew
	}
	if len(test) < len(base) {
		base, test = test, base
	}
	ties, u := rankSum(base, test)
	if p, ok := exactRankTest(ties, len(base), len(test), u); ok {
		return p, nil
	}
	n, m := float64(len(base)), float64(len(test))
	var tied float64
	for _, size := range ties {
		tied += math.Pow(float64(size), 3) - float64(size)
	}
	sd := math.Sqrt(n * m / 12 * (n + m + 1 - tied/((n+m)*(n+m-1))))
	if distance := math.Abs(float64(u)-n*m)/2 - 0.5; distance > 0 {
		return math.Erfc(distance / sd / math.Sqrt2), nil
	}
	return 1, nil
}

// rankSum returns how often each distinct value occurs, in ascending order, and twice the
// U of a: each pair counts 2 where a's value is the greater, and 1 where they are equal.
func rankSum(a, b []float64) (ties []int, u int) {
	a, b = slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))
	var i, j int
	for _, value := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) {
		belowA, belowB := i, j
		for i < len(a) && a[i] == value {
			i++
		}
		for j < len(b) && b[j] == value {
			j++
		}
		ties, u = append(ties, i-belowA+j-belowB), u+(i-belowA)*(belowB+j)
	}
	return ties, u
}

// A rankState is a value of twice U so far, with its chance.
type rankState struct {
	u      int
	chance float64
}

// exactRankTest deals each group of equal values out to a side of n and one of m in
// every way, and follows the distribution of twice U. It gives up if that is too much work.
func exactRankTest(ties []int, n, m, observed int) (p float64, ok bool) {
	const mostPairs, mostWork, alwaysExact = 1 << 21, 30_000_000, 50
	if n*m > mostPairs || n > alwaysExact && len(ties) > 2*alwaysExact {
		return 0, false
	}
	choose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	// states[k] is the distribution when the side of n has k of the values dealt so far.
	states := make([][]rankState, n+1)
	states[0] = []rankState{{0, 1}}
	place := make([]int, 2*n*m+1) // of a u in the list being made, counted from 1
	dealt, work := 0, 0
	for _, size := range ties {
		left := n + m - dealt
		for k := min(n, dealt+size); k >= 0; k-- { // downwards, since each rests on those below
			var next []rankState
			for had := max(0, k-size); had <= k && dealt+size-k <= m; had++ {
				if work += 1 + len(states[had]); work > mostWork {
					return 0, false
				} else if len(states[had]) == 0 {
					continue
				}
				gets := k - had
				chance := math.Exp(choose(size, gets) + choose(left-size, n-k) - choose(left, n-had))
				for _, s := range states[had] {
					u := s.u + gets*(2*(dealt-had)+size-gets)
					if place[u] == 0 {
						next = append(next, rankState{u: u})
						place[u] = len(next)
					}
					next[place[u]-1].chance += s.chance * chance
				}
			}
			for _, s := range next {
				place[s.u] = 0
			}
			states[k] = next
		}
		dealt += size
	}
	return twoTails(states[n], observed), true
}

func twoTails(distribution []rankState, observed int) float64 {
	var below, above float64
	for _, s := range distribution {
		if s.u <= observed {
			below += s.chance
		}
		if s.u >= observed {
			above += s.chance
		}
	}
	// The logarithms leave an error that could put a p of exactly 0.05 below that.
	p, _ := strconv.ParseFloat(strconv.FormatFloat(2*min(below, above), 'e', 11, 64), 64)
	return min(1, p)
}
