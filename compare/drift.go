package compare

import (
	"math"
	"slices"
)

const (
	// leastAnchorSamples is what a row needs, on each side, to say how fast the machine ran.
	leastAnchorSamples = 30
	leastAnchors       = 3
	// leastAnchorShare is the weight below which the builds have too little in
	// common to tell a slower machine from slower code.
	leastAnchorShare = 0.25
	// anchorDeviations is how many standard errors from the typical ratio an
	// unchanged row may lie.
	anchorDeviations = 2.5
)

// anchors returns the rows that kept their proportions, or nil if too few are left.
//
// When one function gets faster, the shares of all the others grow by one
// factor. When the machine gets faster, all the times shrink by one factor. So
// the rows whose shares keep the typical ratio are the reference for both.
// Whether they are themselves unchanged is for commonChange to say.
func (p pair) anchors(baseShares, testShares []estimate) []int {
	var candidates []int
	var ratios []float64
	logRatio := func(row int) float64 { return math.Log(p.test.shares[row] / p.base.shares[row]) }
	for row := range p.rows {
		if p.base.shares[row]*p.base.count >= leastAnchorSamples && p.test.shares[row]*p.test.count >= leastAnchorSamples {
			candidates, ratios = append(candidates, row), append(ratios, logRatio(row))
		}
	}
	if len(candidates) < leastAnchors {
		return nil
	}
	slices.Sort(ratios)
	typical := (ratios[len(ratios)/2] + ratios[(len(ratios)-1)/2]) / 2
	var anchors []int
	var baseShare, testShare float64
	for _, row := range candidates {
		base, test := p.base.shares[row], p.test.shares[row]
		stdErr := math.Sqrt(baseShares[row].variance/(base*base) + testShares[row].variance/(test*test))
		if math.Abs(logRatio(row)-typical) <= anchorDeviations*stdErr {
			anchors = append(anchors, row)
			baseShare, testShare = baseShare+base, testShare+test
		}
	}
	if 2*len(anchors) <= len(candidates) || min(baseShare, testShare) < leastAnchorShare {
		return nil
	}
	return anchors
}

// anchorWeights is each run's weight in the anchors.
func (s *tally) anchorWeights(anchors []int) []float64 {
	weights := make([]float64, len(s.runs))
	for i, run := range s.runs {
		for _, row := range anchors {
			weights[i] += run.values[row]
		}
	}
	return weights
}

func mean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func square(x float64) float64 { return x * x }
