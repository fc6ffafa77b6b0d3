package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/feedback"
)

// Measures are other views of how alike two sides are. Each is nil where it is
// undefined, or a side is truncated.
type Measures struct {
	// JensenShannon is the divergence in bits: 0 for equal sides, 1 for disjoint ones.
	JensenShannon *float64 `json:"jensen_shannon"`
	// HotSetOverlap is the rows in both hot sets over the rows in either. A hot
	// set is the fewest rows that hold 90% of a side.
	HotSetOverlap *float64 `json:"hot_set_overlap"`
	// RankCorrelation is Spearman's, over the rows in either hot set.
	RankCorrelation *float64 `json:"rank_correlation"`
	// LLVMSimilarity is what llvm-profdata overlap --sample reports, for two
	// compiler profiles.
	LLVMSimilarity *float64 `json:"llvm_similarity"`
}

const hotSetShare = 0.90

func (p pair) measures() Measures {
	var m Measures
	if !p.wellNamed() {
		return m
	}
	m.JensenShannon = new(jensenShannon(p.base.shares, p.test.shares))
	baseHot, testHot := hotSet(p.base.shares, hotSetShare), hotSet(p.test.shares, hotSetShare)
	var base, test []float64
	var both float64
	for row := range p.rows {
		if baseHot[row] || testHot[row] {
			base, test = append(base, p.base.shares[row]), append(test, p.test.shares[row])
		}
		if baseHot[row] && testHot[row] {
			both++
		}
	}
	m.HotSetOverlap = new(both / float64(len(base)))
	m.RankCorrelation = correlation(ranks(base), ranks(test))
	return m
}

func (c *comparison) llvmSimilarity() *float64 {
	base, test := c.sides[0].runs, c.sides[1].runs
	if len(base) > 1 || len(test) > 1 || base[0].Feedback == nil || test[0].Feedback == nil {
		return nil
	}
	similarity, err := feedback.Similarity(base[0].Feedback, test[0].Feedback)
	if err != nil {
		return nil // it is undefined for profiles of different kinds
	}
	return &similarity
}

func jensenShannon(p, q []float64) float64 {
	var bits float64
	for i := range p {
		for _, share := range [2]float64{p[i], q[i]} {
			if share > 0 {
				bits += share * math.Log2(2*share/(p[i]+q[i])) / 2
			}
		}
	}
	return min(max(bits, 0), 1)
}

// hotSet marks the heaviest rows that together reach cover, and any that tie
// with the last of them, as a compiler's count threshold does.
func hotSet(shares []float64, cover float64) []bool {
	var sum, least float64
	for _, share := range slices.Backward(slices.Sorted(slices.Values(shares))) {
		if sum >= cover || share == 0 {
			break
		}
		sum, least = sum+share, share
	}
	hot := make([]bool, len(shares))
	for row, share := range shares {
		hot[row] = share >= least && share > 0
	}
	return hot
}

// ranks gives tied values the mean of their ranks.
func ranks(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	ranked := make([]float64, len(values))
	for i, value := range values {
		first, _ := slices.BinarySearch(sorted, value)
		end, _ := slices.BinarySearchFunc(sorted, value, func(a, b float64) int { return cmp.Or(cmp.Compare(a, b), -1) })
		ranked[i] = float64(first+end) / 2
	}
	return ranked
}

func correlation(xs, ys []float64) *float64 {
	var xx, yy, xy float64
	meanX, meanY := mean(xs), mean(ys)
	for i := range xs {
		x, y := xs[i]-meanX, ys[i]-meanY
		xx, yy, xy = xx+x*x, yy+y*y, xy+x*y
	}
	if xx == 0 || yy == 0 {
		return nil
	}
	return new(xy / math.Sqrt(xx*yy))
}
