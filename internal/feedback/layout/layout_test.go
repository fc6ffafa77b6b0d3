package layout

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheHotSideOfADiamondFallsThrough(t *testing.T) {
	nodes := []node{{8, 100}, {8, 10}, {8, 90}, {8, 100}}
	arcs := []arc{{from: 0, to: 1, count: 10}, {from: 0, to: 2, count: 90}, {from: 1, to: 3, count: 10}, {from: 2, to: 3, count: 90}}
	if got := extTSP(nodes, arcs); !slices.Equal(got, []int{0, 2, 3, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestAnyGraphKeepsItsEntryFirstAndEachBlockOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		nodes := make([]node, 1+random.IntN(30))
		var arcs []arc
		for i := range nodes {
			nodes[i] = node{1 + random.Uint64N(60), random.Uint64N(1000)}
			for range random.IntN(3) {
				arcs = append(arcs, arc{i, random.IntN(len(nodes)), 1 + random.Uint64N(1000), random.IntN(8) == 0})
			}
		}
		order := extTSP(nodes, arcs)
		if order[0] != 0 || len(order) != len(nodes) || len(slices.Compact(slices.Sorted(slices.Values(order)))) != len(nodes) {
			t.Fatalf("%d blocks with %v gave %v", len(nodes), arcs, order)
		}
	}
}

func TestAFunctionFollowsItsMostFrequentCaller(t *testing.T) {
	// 3 is far too cold to join its caller.
	nodes := []node{{100, 3000}, {100, 5000}, {100, 9000}, {100000, 1}}
	if got := clusterCalls(nodes, map[[2]int]uint64{{0, 2}: 50, {1, 2}: 5, {0, 3}: 1}); !slices.Equal(got, []int{0, 2, 1, 3}) {
		t.Errorf("got %v", got)
	}
}
