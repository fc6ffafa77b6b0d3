// Package layout orders code by how it ran: functions for a linker ([FunctionOrder]),
// and basic blocks for clang ([Clusters]).
package layout

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback/execution"
)

// FunctionOrder returns the symbols of the functions that ran, each near its most frequent caller.
func FunctionOrder(e *execution.Execution) []string {
	var names []string
	var nodes []node
	// A linker orders all the functions of one name together.
	index := map[string]int{}
	for _, f := range e.Functions {
		if f.IsStub() || symname.IsCold(f.Name) {
			continue
		}
		if _, known := index[f.Name]; !known {
			index[f.Name], names, nodes = len(names), append(names, f.Name), append(nodes, node{})
		}
		n := &nodes[index[f.Name]]
		n.size, n.count = n.size+f.Size, n.count+f.Weight()
	}
	calls := map[[2]int]uint64{}
	for _, c := range e.Calls() {
		if c.From.Function == nil {
			continue
		}
		from, fromRan := index[c.From.Name]
		to, toRan := index[c.Callee.Name]
		if fromRan && toRan && from != to {
			calls[[2]int{from, to}] += c.Count
		}
	}
	order := make([]string, 0, len(names))
	for _, n := range clusterCalls(nodes, calls) {
		order = append(order, names[n])
	}
	return order
}

const (
	// largestCluster is in bytes. Past a huge page, nearness gains nothing.
	largestCluster = 1 << 20
	// A cluster does not take in code that would leave it this many times less dense.
	worstDilution = 8
)

// clusterCalls is the call-chain clustering of Ottoni and Maher ("Optimizing Function Placement for Large-Scale
// Data-Center Applications"): from the hottest function down, each one's cluster goes after that of its most frequent caller.
func clusterCalls(nodes []node, calls map[[2]int]uint64) []int {
	callers := make([]arc, len(nodes))
	for ends, count := range calls {
		if best := &callers[ends[1]]; count > best.count || count == best.count && ends[0] < best.from {
			*best = arc{from: ends[0], count: count}
		}
	}
	groups, sums, groupOf, hottest := make([][]int, len(nodes)), slices.Clone(nodes), make([]int, len(nodes)), make([]int, len(nodes))
	for n := range nodes {
		groups[n], groupOf[n], hottest[n] = []int{n}, n, n
	}
	density := func(n node) float64 { return float64(n.count) / float64(max(n.size, 1)) }
	slices.SortStableFunc(hottest, func(a, b int) int { return cmp.Compare(density(nodes[b]), density(nodes[a])) })
	for _, n := range hottest {
		into, own := groupOf[callers[n].from], groupOf[n]
		sum := node{sums[into].size + sums[own].size, sums[into].count + sums[own].count}
		if callers[n].count == 0 || into == own || sum.size > largestCluster ||
			worstDilution*density(sum) < max(density(sums[into]), density(sums[own])) {
			continue
		}
		for _, member := range groups[own] {
			groupOf[member] = into
		}
		groups[into], groups[own], sums[into] = append(groups[into], groups[own]...), nil, sum
	}
	return densestFirst(nodes, slices.DeleteFunc(groups, func(group []int) bool { return group == nil }))
}
