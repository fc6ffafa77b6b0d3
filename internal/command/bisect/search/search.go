// Package search finds which of many records make a profile bad, in few trials.
// It does no I/O: a record is an index, and a trial is a function.
//
// [Exact] asks a judge that says good or bad, and [Timed] one that measures
// how much of a gap a trial closes. Records come in the order of a [Prior].
package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A Prior is each record's chance of being a culprit, the likeliest first.
type Prior []float64

// NewPrior weighs records, of which the first few are suspects and the rest
// fall in weight. blind is the chance that heat says nothing of the culprit,
// which bounds the cost of a cold one.
func NewPrior(weights []float64, suspects int, blind float64) Prior {
	var weight, ranks float64
	for i, w := range weights {
		weight, ranks = weight+w, ranks+1/float64(i+1)
	}
	prior := make(Prior, len(weights))
	for i, w := range weights {
		// The rank helps where all weights are alike.
		prior[i] = blind/float64(len(weights)) + (1-blind)*(0.7*w/max(weight, math.SmallestNonzeroFloat64)+0.3/float64(i+1)/ranks)
		if i < suspects {
			prior[i] += math.Pow(0.5, float64(i+1))
		}
	}
	return prior
}

// A Culprit is the fewest records that make a difference together.
type Culprit struct {
	Records []int
	// Unresolved is set if skipped trials left open which of the records are needed.
	Unresolved bool
	// Share is the part of the gap that it adds to the culprits before it. Only Timed sets it.
	Share Share
}

// An Ending says why a search stopped.
type Ending int

// The endings. After an error it is Cut.
const (
	Cut Ending = iota
	// Explained means that the culprits' records close the gap.
	Explained
	// Spread means that the rest of the gap lies in many records, each too small to find.
	Spread
	// Unclear means that too many trials were skipped, or stayed unclear.
	Unclear
	// Inconsistent means that the judge kept contradicting itself.
	Inconsistent
	// Elsewhere means that taking every record does not close the gap.
	Elsewhere
)

// Findings are what a search has proved, even if it was cut short.
type Findings struct {
	Culprits []Culprit
	Ending   Ending
	// Taken are the records of the best trial that took only culprits.
	Taken []int
	// Closed is how much of the gap they close. Only Timed sets it.
	Closed Share
	// Contradictions counts the judge's answers that it did not repeat.
	Contradictions int
}

func (p Prior) all() []int {
	all := make([]int, len(p))
	for i := range all {
		all[i] = i
	}
	return all
}

func (p Prior) mass(records []int) (mass float64) {
	for _, record := range records {
		mass += p[record]
	}
	return mass
}

// part is the first records, up to about a fraction of their mass. It is
// neither none nor all of two or more.
func (p Prior) part(records []int, fraction float64) []int {
	left, n := fraction*p.mass(records)-p[records[0]], 1
	for ; n < len(records)-1 && left > p[records[n]]/2; n++ {
		left -= p[records[n]]
	}
	return records[:n:n]
}

// half chooses what to try after some choices were skipped. Whatever spoilt
// those may spoil their neighbours, so later ones differ in both size and kind.
func (p Prior) half(records []int, skips int) []int {
	switch skips {
	case 0:
		return p.part(records, 0.5)
	case 1:
		return without(records, p.part(records, 0.5))
	}
	shuffled := slices.Clone(records)
	rand.New(rand.NewPCG(uint64(skips), uint64(len(records)))).Shuffle(len(shuffled), func(i, j int) {
		shuffled[i], shuffled[j] = shuffled[j], shuffled[i]
	})
	return with(nil, p.part(shuffled, []float64{0.5, 0.25, 0.75}[skips%3]))
}

// trialsLeft is how many halvings the records should need.
func (p Prior) trialsLeft(records []int) int {
	var entropy float64
	mass := p.mass(records)
	for _, record := range records {
		entropy -= p[record] / mass * math.Log2(p[record]/mass)
	}
	return int(math.Ceil(entropy))
}

// with is the union of sets, which are sorted lists.
func with(set []int, more ...[]int) []int {
	union := slices.Concat(append(more, set)...)
	slices.Sort(union)
	return slices.Compact(union)
}

func without(set, less []int) []int {
	return slices.DeleteFunc(slices.Clone(set), func(record int) bool {
		_, found := slices.BinarySearch(less, record)
		return found
	})
}

// Ranges writes a set as runs of records, each from its first to its last.
func Ranges(set []int) [][2]int {
	ranges := [][2]int{}
	for i, record := range set {
		if i > 0 && record == set[i-1]+1 {
			ranges[len(ranges)-1][1] = record
		} else {
			ranges = append(ranges, [2]int{record, record})
		}
	}
	return ranges
}

func keyOf(set []int) string { return fmt.Sprint(Ranges(set)) }
