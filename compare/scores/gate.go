package scores

import (
	"fmt"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// gate flags the regressions, and lists what kept it from looking for one.
func (r *Result) gate(threshold float64) {
	var unchecked, unconfirmed []string
	checked := map[seriesKey]bool{}
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		name := c.Benchmark + " (" + c.Metric + ")"
		switch {
		case c.Secondary:
			continue
		case c.Verdict == Improved, c.Verdict == NoDifference && c.Difference != nil && *c.Difference == 0:
		case c.Verdict == Worsened && *c.Base.Mean == 0: // beyond any percentage
			c.Regression = true
		case c.RatioCI == nil, c.Verdict == TooFew:
			unchecked = append(unchecked, name)
			continue
		case c.Better == Lower && c.RatioCI[0] > 1+threshold, c.Better == Higher && c.RatioCI[1] < 1-threshold:
			c.Regression = c.Verdict == Worsened
			if !c.Regression {
				unconfirmed = append(unconfirmed, name)
			}
		}
		checked[seriesKey{c.Benchmark, "", c.Test.Label}] = true
	}
	if len(unchecked) > 0 {
		r.Diagnostics.Add(warn.RegressionUnchecked.New(words.List(unchecked, 3)))
	}
	if len(unconfirmed) > 0 {
		r.Diagnostics.Add(warn.RegressionUnconfirmed.New(words.List(unconfirmed, 3), alpha))
	}
	if r.Unchecked = r.gaps(checked); len(r.Unchecked) > 0 {
		r.Diagnostics.Add(warn.GateIncomplete.New(words.List(r.Unchecked, 3)))
	}
}

// gaps lists the failures, and the base's benchmarks that were not checked on some side.
// A benchmark that the base lacks is new, and cannot have regressed.
func (r *Result) gaps(checked map[seriesKey]bool) []string {
	var gaps []string
	outcomes := map[seriesKey]Outcome{}
	for _, o := range r.Outcomes {
		outcomes[seriesKey{o.Benchmark, "", o.Label}] = o
		if o.Failed > 0 {
			gaps = append(gaps, fmt.Sprintf("%s failed in %s of %s", o.Benchmark, words.Count(o.Failed, "run"), o.Label))
		}
	}
	if len(r.Comparisons) == 0 {
		return append(gaps, "nothing was compared")
	}
	var asked ordered[string, struct{}]
	for _, s := range r.Samples {
		if s.Label == r.Labels[0] && !s.Secondary {
			asked.at(s.Benchmark)
		}
	}
	for _, benchmark := range asked.keys {
		for _, label := range r.Labels[1:] {
			key := seriesKey{benchmark, "", label}
			switch outcome, ran := outcomes[key]; {
			case checked[key] || outcome.Failed > 0:
			case ran:
				gaps = append(gaps, fmt.Sprintf("%s of %s has nothing that could be tested", benchmark, label))
			default:
				gaps = append(gaps, fmt.Sprintf("%s is missing from %s", benchmark, label))
			}
		}
	}
	if len(gaps) == 0 && len(checked) == 0 {
		return []string{"nothing was compared"}
	}
	return gaps
}
