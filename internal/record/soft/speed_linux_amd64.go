package soft

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/record/soft/emulate"
)

// A burst cannot be timed, since a stop leaves the caches cold for longer than it lasts. But the
// moment before the stop can. The kernel takes a glimpse of the running thread, and the burst shows
// which registers and stack slots are counters, and how far they move for each branch. So the
// distance from the glimpse to the stop is a count of the branches that were taken in between.

// A state is cut into 32-bit words, which suits counters of either width.
const stateWords = 16 + emulate.StackBytes/4

type state [stateWords]uint32

// glimpsedRegisters are perf's numbers for the registers from ax to ip, and from r8 to r15.
const glimpsedRegisters = 0xff01ff

// perfOrder gives, for each register in the order of their encoding, its place in a glimpse.
var perfOrder = [16]int{0, 2, 3, 1, perfSP, 6, 4, 5, 9, 10, 11, 12, 13, 14, 15, 16}

const perfSP, perfIP = 7, 8

func newState(general *[16]uint64, stack *[emulate.StackBytes]byte) (s state) {
	for i, value := range general {
		s[i] = uint32(value)
	}
	for i := range s[16:] {
		s[16+i] = binary.LittleEndian.Uint32(stack[4*i:])
	}
	return s
}

// branchesSince counts the branches from a glimpse to the start of a burst that watched its place, or returns 0.
func branchesSince(g *glimpse, visits []emulate.Visit) float64 {
	const fewestVisits = 5
	if len(visits) < fewestVisits {
		return 0
	}
	var general [16]uint64
	for i, at := range perfOrder {
		general[i] = g.registers[at]
	}
	then, states, unknown := newState(&general, &g.stack), make([]state, len(visits)), uint16(0)
	for i := range visits {
		states[i], unknown = newState(&visits[i].General, &visits[i].Stack), unknown|visits[i].Unknown
	}
	var counts []float64
	rounds := innerRounds(states, visits)
	for word := range stateWords {
		if unknown>>word&1 != 0 {
			continue
		}
		moved := float64(int32(states[0][word] - then[word]))
		switch step, kind := classify(word, states, visits); {
		case kind == constant && moved != 0: // the loop has been left and entered again
			return 0
		case kind == counter:
			counts = append(counts, moved/step-float64(visits[0].Branches))
		case kind == irregular:
			if step := outerStep(word, states, rounds); step != 0 && math.Abs(moved) <= farthest {
				counts = append(counts, moved/step-float64(visits[0].Branches))
			}
		}
	}
	slices.Sort(counts)
	// Counters must agree. One that has started again does not.
	if len(counts) == 0 || counts[0] <= 0 || counts[len(counts)-1] > 2*counts[0] {
		return 0
	}
	return counts[len(counts)/2]
}

// farthest is the most that a counter may move. A faster one could have wrapped around.
const farthest = 1 << 24

type wordKind int

const (
	irregular wordKind = iota
	constant
	counter
)

// classify also says how far a counter moves for each branch.
func classify(word int, states []state, visits []emulate.Visit) (step float64, kind wordKind) {
	const tolerance = 0.2
	moved := func(i int) float64 { return float64(int32(states[i][word] - states[0][word])) }
	taken := func(i int) float64 { return float64(visits[i].Branches - visits[0].Branches) }
	last := len(states) - 1
	step = moved(last) / taken(last)
	for i := 1; i <= last; i++ {
		if (moved(i)-moved(i-1))*step < 0 || !(math.Abs(moved(i)-step*taken(i)) <= tolerance*math.Abs(moved(last))) {
			return 0, irregular
		}
	}
	switch {
	case step == 0:
		return 0, constant
	case math.Abs(moved(last)) > farthest:
		return 0, irregular
	}
	return step, counter
}

// innerRounds finds where an inner loop starts again: its counter, which otherwise moves evenly, falls back.
// For each visit it returns the branches of a whole round if that happened since the visit before, and else 0.
func innerRounds(states []state, visits []emulate.Visit) []float64 {
	const tolerance = 0.1
	rounds, steps := make([]float64, len(states)), make([]float64, len(states)-1)
	for word := range stateWords {
		for i := range steps {
			steps[i] = float64(int32(states[i+1][word]-states[i][word])) / float64(visits[i+1].Branches-visits[i].Branches)
		}
		usual := slices.Sorted(slices.Values(steps))[len(steps)/2]
		isOdd := func(step float64) bool {
			return step*usual >= 0 && !(math.Abs(step-usual) <= tolerance*math.Abs(usual))
		}
		if usual == 0 || slices.ContainsFunc(steps, isOdd) {
			continue
		}
		for i, step := range steps {
			if step*usual < 0 {
				rounds[i+1] = max(rounds[i+1], (1-step/usual)*float64(visits[i+1].Branches-visits[i].Branches))
			}
		}
	}
	return rounds
}

// outerStep says how far a word moves for each branch if it counts the rounds of an inner loop, and is else 0.
// Such a counter moves too seldom within one burst to show its pace.
func outerStep(word int, states []state, rounds []float64) float64 {
	var step int32
	var moved, branches float64
	for i := 1; i < len(states); i++ {
		change := int32(states[i][word] - states[i-1][word])
		if (change != 0) != (rounds[i] != 0) || change != 0 && step != 0 && change != step {
			return 0
		}
		if change != 0 {
			step, moved, branches = change, moved+float64(change), branches+rounds[i]
		}
	}
	return moved / max(branches, 1)
}
