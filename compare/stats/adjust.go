package stats

import (
	"cmp"
	"slices"
)

// Holm adjusts p-values, in their order, so that the chance of any false alarm
// among those at or below a level is at most that level.
func Holm(ps []float64) []float64 {
	adjusted := make([]float64, len(ps))
	highest := 0.0
	for rank, i := range ascending(ps) {
		highest = max(highest, min(1, ps[i]*float64(len(ps)-rank)))
		adjusted[i] = highest
	}
	return adjusted
}

// BenjaminiHochberg adjusts p-values, in their order, so that the expected share
// of false alarms among those at or below a level is at most that level.
func BenjaminiHochberg(ps []float64) []float64 {
	adjusted := make([]float64, len(ps))
	lowest := 1.0
	for rank, i := range slices.Backward(ascending(ps)) {
		lowest = min(lowest, ps[i]*float64(len(ps))/float64(rank+1))
		adjusted[i] = lowest
	}
	return adjusted
}

func ascending(ps []float64) []int {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	return order
}
