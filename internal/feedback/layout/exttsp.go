package layout

import (
	"cmp"
	"slices"
)

// A node is a block or a function, with how often it ran.
type node struct{ size, count uint64 }

// An arc is the flow from one node to another.
type arc struct {
	from, to int
	count    uint64
	// indirect is set for a jump that stays one wherever its target lies.
	indirect bool
}

// The extended TSP score of Newell and Pupyrev ("Improved Basic Block Reordering"): a
// fall-through counts in full, and a short jump for a tenth at most.
const (
	jumpWeight    = 0.1
	forwardReach  = 1024
	backwardReach = 640
	// longestSplit is the longest chain that another may be put into, which bounds the work.
	longestSplit = 256
)

func (a arc) score(sourceEnd, target uint64) float64 {
	switch {
	case target == sourceEnd && !a.indirect:
		return float64(a.count)
	case target >= sourceEnd:
		return float64(a.count) * jumpWeight * max(0, 1-float64(target-sourceEnd)/forwardReach)
	}
	return float64(a.count) * jumpWeight * max(0, 1-float64(sourceEnd-target)/backwardReach)
}

// A chain is nodes that will stay together.
type chain struct {
	nodes []int
	inner []arc
	score float64
	joins []*join
}

// A join is two chains with arcs between them, and the best way to merge them.
type join struct {
	chains [2]*chain
	arcs   []arc
	gain   float64
	pieces [3][]int
}

func (j *join) other(c *chain) *chain {
	if j.chains[0] == c {
		return j.chains[1]
	}
	return j.chains[0]
}

type merger struct {
	nodes   []node
	address []uint64
}

// extTSP orders blocks by merging chains greedily. Node 0 is the entry, and stays first.
func extTSP(nodes []node, arcs []arc) []int {
	m, chains := merger{nodes, make([]uint64, len(nodes))}, make([]*chain, len(nodes))
	for i := range chains {
		chains[i] = &chain{nodes: []int{i}}
	}
	var joins []*join
	for _, a := range arcs {
		if from, to := chains[a.from], chains[a.to]; from != to {
			j := from.joinWith(to)
			if j == nil {
				j = &join{chains: [2]*chain{from, to}}
				joins, from.joins, to.joins = append(joins, j), append(from.joins, j), append(to.joins, j)
			}
			j.arcs = append(j.arcs, a)
		}
	}
	for _, j := range joins {
		m.weigh(j)
	}
	for len(joins) > 0 {
		best := slices.MaxFunc(joins, func(a, b *join) int { return cmp.Compare(a.gain, b.gain) })
		if best.gain <= 0 {
			break
		}
		m.merge(best)
		joins = slices.DeleteFunc(joins, func(j *join) bool { return j.arcs == nil })
	}
	var groups [][]int
	for _, c := range chains {
		if c.nodes != nil {
			groups = append(groups, c.nodes)
		}
	}
	entry := slices.IndexFunc(groups, func(group []int) bool { return group[0] == 0 })
	first := groups[entry]
	return append(first, densestFirst(nodes, slices.Delete(groups, entry, entry+1))...)
}

func (c *chain) joinWith(other *chain) *join {
	for _, j := range c.joins {
		if j.other(c) == other {
			return j
		}
	}
	return nil
}

// weigh tries the two chains in either order, and each with the other cut where an arc between them ends.
func (m *merger) weigh(j *join) {
	j.gain = 0
	for side, x := range j.chains {
		y := j.chains[1-side]
		m.try(j, x.nodes, y.nodes, nil)
		if len(x.nodes) > longestSplit {
			continue
		}
		for cut := 1; cut < len(x.nodes); cut++ {
			head, tail := x.nodes[:cut], x.nodes[cut:]
			fromHead := slices.ContainsFunc(j.arcs, func(a arc) bool { return a.from == head[cut-1] && a.to == y.nodes[0] })
			toTail := slices.ContainsFunc(j.arcs, func(a arc) bool { return a.from == y.nodes[len(y.nodes)-1] && a.to == tail[0] })
			if fromHead || toTail {
				m.try(j, head, y.nodes, tail)
			}
			if fromHead {
				m.try(j, tail, head, y.nodes)
			}
			if toTail {
				m.try(j, y.nodes, tail, head)
			}
		}
	}
}

func (m *merger) try(j *join, a, b, c []int) {
	x, y := j.chains[0], j.chains[1]
	if (x.nodes[0] == 0 || y.nodes[0] == 0) && a[0] != 0 {
		return
	}
	pieces := [3][]int{a, b, c}
	var end uint64
	for _, piece := range pieces {
		for _, n := range piece {
			m.address[n], end = end, end+m.nodes[n].size
		}
	}
	gain := m.score(j.arcs)
	if c != nil {
		gain += m.score(x.inner) + m.score(y.inner) - x.score - y.score
	}
	if gain > j.gain {
		j.gain, j.pieces = gain, pieces
	}
}

func (m *merger) score(arcs []arc) (sum float64) {
	for _, a := range arcs {
		sum += a.score(m.address[a.from]+m.nodes[a.from].size, m.address[a.to])
	}
	return sum
}

// merge leaves the result in the first chain. A join that is spent has no arcs.
func (m *merger) merge(merged *join) {
	x, y := merged.chains[0], merged.chains[1]
	x.nodes, y.nodes = slices.Concat(merged.pieces[:]...), nil
	x.inner, x.score = slices.Concat(x.inner, y.inner, merged.arcs), x.score+y.score+merged.gain
	merged.arcs = nil
	for _, j := range y.joins {
		if j == merged {
			continue
		}
		other := j.other(y)
		if kept := x.joinWith(other); kept != nil {
			kept.arcs, j.arcs = append(kept.arcs, j.arcs...), nil
			other.joins = slices.DeleteFunc(other.joins, func(spent *join) bool { return spent == j })
		} else {
			j.chains, x.joins = [2]*chain{x, other}, append(x.joins, j)
		}
	}
	x.joins = slices.DeleteFunc(x.joins, func(j *join) bool { return j == merged })
	for _, j := range x.joins {
		m.weigh(j)
	}
}

// densestFirst joins groups of nodes in order of their count per byte.
func densestFirst(nodes []node, groups [][]int) []int {
	density := map[int]float64{}
	for _, group := range groups {
		var sum node
		for _, n := range group {
			sum = node{sum.size + nodes[n].size, sum.count + nodes[n].count}
		}
		density[group[0]] = float64(sum.count) / float64(max(sum.size, 1))
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(density[b[0]], density[a[0]]) })
	return slices.Concat(groups...)
}
