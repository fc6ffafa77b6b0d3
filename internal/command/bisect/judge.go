package bisect

import (
	"github.com/proflens/proflens/internal/command/bisect/search"
)

// Tolerance is what a repair may cost a guarded workload, and what it should leave of the gap.
const Tolerance = 0.015

// A rule says when a sheet has enough timings, and whether it is of use once
// its time is up.
type rule func(*sheet) (enough, usable bool)

// gapStatus judges the ends. A gap must reach least, and be surely more than half of that.
func gapStatus(c Check, least float64) Status {
	switch {
	case c.Ratio-1 >= least && c.RatioCI[0]-1 > least/2:
		return Found
	case c.RatioCI[1]-1 < least || c.Ratio-1 < least && margin(c.RatioCI) <= least/4:
		return NoGap
	}
	return GapUnclear
}

func endsRule(least float64) rule {
	return func(s *sheet) (enough, usable bool) {
		c, ok := s.check("")
		status := gapStatus(c, least)
		return ok && (status == NoGap || status == Found && margin(c.RatioCI) <= (c.Ratio-1)/5), ok && status != GapUnclear
	}
}

// searchRule is content with less where a trial plainly closes all or nothing.
func searchRule(s *sheet) (enough, usable bool) {
	share, ok := s.share()
	if ok && share.Value-share.Margin >= 1 { // it beats the good build, and the margin grows with the share
		return true, true
	}
	plain := share.Value < 0.1 || share.Value > 0.9
	return ok && (share.Margin <= 0.12 || plain && share.Margin <= 0.2), ok && share.Margin <= 0.3
}

// checkMargin is close enough for any check.
const checkMargin = Tolerance / 2

// repairRule is for the workload that regressed, where a large gap allows a wider interval.
func repairRule(gap float64) rule {
	return func(s *sheet) (enough, usable bool) {
		c, ok := s.check("")
		return ok && margin(c.RatioCI) <= max(checkMargin, gap/8), ok
	}
}

// guardRule also stops once the cost is surely within the tolerance, or surely far beyond it.
func guardRule(s *sheet) (enough, usable bool) {
	c, ok := s.check("")
	return ok && (margin(c.ToBadCI) <= max(checkMargin, (c.ToBad-1-Tolerance)/3) || c.ToBadCI[1] <= 1+Tolerance), ok
}

// enoughShare is how much of a gap the search tries to explain.
func enoughShare(gap float64) float64 { return min(max(1-Tolerance/gap, 0.75), 0.97) }

func outcomeOf(share search.Share) Outcome {
	switch {
	case share.Value >= 0.75:
		return Good
	case share.Value <= 0.25:
		return Bad
	}
	return Partial
}

// judge sets a repair's verdict from its checks, the first of which is on the workload that regressed.
func (r *Repair) judge(gap float64) {
	first := r.Checks[0]
	allowed := max(Tolerance, gap/5)
	r.Serves = first.Ratio-1 <= min(allowed, gap/2) && first.ToBadCI[1] < 1
	r.Proven = first.RatioCI[1]-1 <= min(2*allowed, gap/2)
	for _, guard := range r.Checks[1:] {
		r.Serves = r.Serves && guard.ToBad-1 <= Tolerance
		r.Proven = r.Proven && guard.ToBadCI[1]-1 <= 2*Tolerance
	}
	r.Proven = r.Proven && r.Serves
}

// regret is the most that a repair loses: to the good build on the first workload, or to the bad one on another.
func (r *Repair) regret() float64 {
	worst := r.Checks[0].Ratio
	for _, guard := range r.Checks[1:] {
		worst = max(worst, guard.ToBad)
	}
	return worst - 1
}
