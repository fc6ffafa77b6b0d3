package compare

import (
	"fmt"
	"math"
)

// A Verdict says whether two sides differ.
type Verdict string

// The verdicts of a diff.
const (
	Same         Verdict = "same"
	Different    Verdict = "different"
	Inconclusive Verdict = "inconclusive"
)

// Spacing is the name under which results embed a DistanceEstimate.
//
// Deprecated: Write DistanceEstimate where the type is meant.
type Spacing = DistanceEstimate

// A DistanceEstimate is the distance between two sides, with what limits its meaning.
type DistanceEstimate struct {
	// Distance is 1 − Σ min(p, q) over the rows' shares. It is nil when a side
	// is a truncated listing.
	Distance *float64 `json:"distance"`
	// Range is where the distance lies, given what is unnamed or left out. It
	// is nil when that is next to nothing.
	Range *[2]float64 `json:"distance_range"`
	// NoiseFloor is the distance that chance stays below 19 times in 20. It is
	// nil where NoiseSource is Unmeasured.
	NoiseFloor  *float64    `json:"noise_floor"`
	NoiseSource NoiseSource `json:"noise_source"`
	// NoiseIsLowerBound is set when no side has repeated runs.
	NoiseIsLowerBound bool `json:"noise_is_lower_bound"`
}

// A Gap is a distance with a verdict on it.
type Gap struct {
	Spacing
	Verdict Verdict `json:"verdict"`
	// Reason is one sentence on why the verdict is what it is.
	Reason string `json:"reason"`
	// RecordMore is about how many times more samples would settle an
	// inconclusive verdict, or nil if more samples would not.
	RecordMore *float64 `json:"record_more"`
}

const (
	// lowerBoundMargin is how far a distance must clear a floor that leaves out
	// the variation between runs.
	lowerBoundMargin = 1.5
	// unmeasuredMargin is how far it must clear the threshold when there is no floor.
	unmeasuredMargin = 2
	// narrowRange is the width below which a range is not worth a reader's time.
	narrowRange    = 0.01
	roundingError  = 1e-9
	mostRecordMore = 100
)

// A measurement is all that a verdict is drawn from.
type measurement struct {
	distance, low, high float64
	overshoot           float64
	truncated, cutNames bool
	// Shares say nothing if just one side is instrumented, or the two are in different ways.
	againstTime, countedUnlike bool
	neverRan                   float64
	noise
}

func (p pair) measure() measurement {
	m := measurement{distance: p.distance(), truncated: p.truncated(), cutNames: len(p.matcher.beginnings) > 0, noise: p.noise()}
	m.low, m.high = p.bounds()
	m.overshoot = p.overshoot()
	m.againstTime, m.countedUnlike, m.neverRan = p.countsAgainstTime(), p.countedUnlike(), p.neverRan()
	return m
}

func (m measurement) estimate() DistanceEstimate {
	s := DistanceEstimate{NoiseSource: m.source, NoiseIsLowerBound: m.source == WithinRun || m.source == SampleCounts}
	if !m.truncated {
		s.Distance = &m.distance
	}
	if m.truncated || m.high-m.low >= narrowRange {
		s.Range = &[2]float64{m.low, m.high}
	}
	if m.source != Unmeasured {
		s.NoiseFloor = &m.floor
	}
	return s
}

func (m measurement) margin() float64 {
	if m.source == BetweenRuns {
		return 1
	}
	return lowerBoundMargin
}

// bar is what a distance must exceed to be called different.
func (m measurement) bar(threshold float64) float64 {
	if m.source == Unmeasured {
		threshold = min(threshold*unmeasuredMargin, (1+threshold)/2)
	} else {
		// Noise alone can carry a smaller distance just past the threshold.
		threshold += m.overshoot + m.spread
	}
	return max(threshold, m.margin()*m.floor)
}

// provesSame needs no correction for the floor: noise lengthens a distance on
// average, so the true one is at most the spread above what was seen, less the overshoot.
func (m measurement) provesSame(distance, threshold float64) bool {
	return distance-m.overshoot+m.margin()*m.spread < threshold && max(distance, m.floor) < threshold
}

const oneRunCaveat = "Runs of one program can differ too, which one run a side cannot show; record --repeat can."

func (m measurement) judge(threshold float64) Gap {
	gap := Gap{Spacing: m.estimate(), Verdict: Inconclusive}
	switch {
	case m.countedUnlike:
		gap.Reason = countedUnlikeReason
	case m.againstTime:
		gap.Verdict, gap.Reason = m.judgeAgainstTime(threshold)
	case m.low > m.bar(threshold):
		gap.Verdict = Different
		gap.Reason = fmt.Sprintf("The distance is above both the noise and the threshold of %g.", threshold)
		if m.source == Unmeasured {
			gap.Reason = fmt.Sprintf("The distance is far above the threshold of %g. "+
				"Weights that are not sample counts cannot show their noise.", threshold)
		} else if gap.NoiseIsLowerBound {
			gap.Reason += " " + oneRunCaveat
		}
	case m.cutNames:
		gap.Reason = "Names that a listing may have cut were matched by their beginnings, which can hide a difference. Make it without -w."
	case m.provesSame(m.high, threshold), m.source == Unmeasured && m.high < roundingError:
		gap.Verdict = Same
		gap.Reason = fmt.Sprintf("The distance is below the threshold of %g, by more than noise could hide.", threshold)
		if m.source == Unmeasured {
			gap.Reason = fmt.Sprintf("The distance is below the threshold of %g, and noise would only have lengthened it.", threshold)
		}
	case m.truncated && m.high-m.low > m.spread:
		gap.Reason = "A listing leaves out too much to tell. Compare whole listings, or the recordings."
	case m.high-m.low > m.spread && (m.distance > m.bar(threshold) || m.provesSame(m.distance, threshold)):
		gap.Reason = "Too much of the weight has no name to tell. Supply the binaries and their debug files, or compare with --by dso."
	case m.source == Unmeasured:
		gap.Reason = fmt.Sprintf("Weights that are not sample counts cannot show their noise, "+
			"and these are too small, or the distance too near the threshold of %g, to do without it. Compare the recordings.", threshold)
	default:
		gap.RecordMore = new(m.recordMore(threshold))
		gap.Reason = fmt.Sprintf("There are too few samples to tell the distance from the threshold of %g. "+
			"Record about %g times as much, best as repeated runs (record --repeat).",
			threshold, *gap.RecordMore)
	}
	return gap
}

// recordMore relies on noise shrinking with the root of the samples.
func (m measurement) recordMore(threshold float64) float64 {
	shrink := m.margin() * m.spread / math.Abs(m.distance-threshold)
	if m.margin()*m.floor > threshold/2 {
		// The distance seen is mostly noise, so its nearness to the threshold means little.
		shrink = (m.floor + m.margin()*m.spread) / (0.7 * threshold)
	}
	return min(max(math.Ceil(shrink*shrink), 2), mostRecordMore)
}
