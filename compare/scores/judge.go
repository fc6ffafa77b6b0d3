package scores

import (
	"slices"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/stream/words"
)

// judge corrects the p-values and gives the verdicts. Secondary metrics are a
// family of their own, so that measuring more does not blunt the main question.
func (r *Result) judge() {
	for _, secondary := range []bool{false, true} {
		var family []*Comparison
		var ps []float64
		for i := range r.Comparisons {
			if c := &r.Comparisons[i]; c.P != nil && c.Secondary == secondary {
				family, ps = append(family, c), append(ps, *c.P)
			}
		}
		switch r.Correction {
		case Holm:
			ps = stats.Holm(ps)
		case BenjaminiHochberg:
			ps = stats.BenjaminiHochberg(ps)
		}
		for i, c := range family {
			c.decide(ps[i])
			c.reconcile(len(family))
		}
	}
}

func (c *Comparison) decide(adjusted float64) {
	c.PAdjusted, c.Significant = &adjusted, adjusted < alpha
	if !c.Significant || c.Difference == nil {
		return
	}
	rise := *c.Difference
	if c.Method == MannWhitney {
		if shift := *c.Test.Median - *c.Base.Median; shift*rise < 0 {
			rise = shift
			c.note("the means and the medians moved in opposite directions; the verdict of a rank test follows the medians")
		}
	}
	c.Verdict = Worsened
	if (rise < 0) == (c.Better == Lower) {
		c.Verdict = Improved
	}
}

// reconcile says why the interval and the verdict disagree, if they do.
func (c *Comparison) reconcile(family int) {
	if c.RatioCI == nil || c.RatioCI.Contains(1) != c.Significant {
		return
	}
	switch {
	case !c.Significant && *c.P < alpha:
		c.Caveat = "significant alone, but not among " + words.Count(family, "comparison")
	case c.Method == MannWhitney:
		c.Caveat = "p compares the ranks, and the interval the means"
	case c.Significant:
		c.Caveat = "the interval is an approximation, and allows no change"
	default:
		c.Caveat = "the values do not vary, and are too few"
	}
	c.note("the interval and the verdict differ (" + c.Caveat + ")")
}

func geoMeans(comparisons []Comparison) []GeoMean {
	type group struct {
		ratios, gains []float64
		leftOut       int
	}
	var groups ordered[seriesKey, group]
	for _, c := range comparisons {
		g := groups.at(seriesKey{metric: c.Metric, label: c.Test.Label})
		if c.Ratio == nil || *c.Ratio <= 0 {
			g.leftOut++
			continue
		}
		g.ratios, g.gains = append(g.ratios, *c.Ratio), append(g.gains, c.Better.gain(*c.Ratio))
	}
	means := []GeoMean{}
	for key, g := range groups.all {
		ratio, ok := stats.GeoMean(g.ratios)
		if gain, _ := stats.GeoMean(g.gains); ok && finite(gain) != nil && finite(ratio) != nil {
			means = append(means, GeoMean{key.metric, key.label, len(g.ratios), ratio, gain - 1, g.leftOut})
		}
	}
	return means
}

func missing(subjects *ordered[subjectKey, []*Series], labels []string) []Missing {
	has := map[seriesKey]bool{}
	for _, sides := range subjects.all {
		for _, series := range *sides {
			has[series.key()], has[seriesKey{series.Benchmark, "", series.Label}] = true, true
		}
	}
	var lacks ordered[Missing, struct{}]
	for _, subject := range subjects.keys {
		for _, label := range labels {
			if !has[seriesKey{subject.benchmark, "", label}] {
				lacks.at(Missing{subject.benchmark, "", label})
			} else if !has[seriesKey{subject.benchmark, subject.metric, label}] {
				lacks.at(Missing{subject.benchmark, subject.metric, label})
			}
		}
	}
	return append([]Missing{}, lacks.keys...)
}

// outcomes counts runs. One run feeds several series, so it takes the longest.
func outcomes(all []*Series) []Outcome {
	var counts ordered[seriesKey, Outcome]
	for _, s := range all {
		count := counts.at(seriesKey{s.Benchmark, "", s.Label})
		*count = Outcome{s.Benchmark, s.Label, max(count.Passed, s.summary().N), max(count.Failed, s.Failed)}
	}
	list := slices.Grow([]Outcome{}, len(counts.keys))
	for _, count := range counts.all {
		list = append(list, *count)
	}
	return list
}
