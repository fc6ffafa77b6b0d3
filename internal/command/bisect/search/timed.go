package search

import (
	"cmp"
	"math"
	"slices"
)

// A Share is a part of the gap, with the half-width of its 95% interval.
type Share struct{ Value, Margin float64 }

func (s Share) minus(other Share) Share {
	return Share{s.Value - other.Value, math.Hypot(s.Margin, other.Margin)}
}

const (
	// leastShare is worth a name whatever the gap, and a rest that is smaller leaves the gap explained.
	leastShare = 0.1
	// largeShare is a part of the gap that must not be passed over in silence.
	largeShare = 0.4
	// A timed trial costs a build, so the search gives up sooner than an exact one.
	mostTimedSkips, mostTimedTogether, mostTimedTrials = 3, 4, 60
)

// A Timer measures how much of the gap each set of taken records closes. A
// share is nil for a trial that was skipped or stayed unclear. left guesses how
// many trials will follow.
type Timer func(taken [][]int, left int) ([]*Share, error)

// Timed finds culprits until they close enough of the gap. It tries up to
// width sets at once. The caller has shown that there is a gap.
//
// Each trial takes a little more than an earlier one, so the steps between
// trials add up to the gap, and one trial measures both halves of a step. The
// largest step is halved first. A record counts once it closes its share with
// nothing but the earlier culprits.
func Timed(prior Prior, enough float64, width int, timer Timer) (Findings, error) {
	s := &timed{prior: prior, timer: timer, width: max(width, 1), known: map[string]*Share{keyOf(nil): {}}}
	s.steps = []step{{records: prior.all(), after: Share{Value: 1}}}
	s.Ending, s.least = Spread, min(leastShare, 1-enough)
	for s.Closed.Value < enough && len(s.steps) > 0 && s.err == nil {
		slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(b.share().Value, a.share().Value) })
		next := s.steps[0]
		s.steps = s.steps[1:]
		switch {
		case !s.real(next.share()) || len(without(next.records, s.Taken)) == 0:
		case next.skips >= mostTimedSkips || len(s.known) > mostTimedTrials:
			s.leave(next)
		case len(next.records) > 1:
			s.split(next)
		default:
			s.prove(next)
		}
	}
	if s.err != nil {
		s.Ending = Cut
	} else if s.Closed.Value >= min(enough, 1-leastShare) {
		s.Ending = Explained
	}
	return s.Findings, s.err
}

type timed struct {
	Findings
	prior Prior
	timer Timer
	width int
	least float64
	steps []step
	known map[string]*Share
	err   error
}

// A step is what taking some records adds to a trial that took base.
type step struct {
	base, records []int
	before, after Share
	// partners are in base, and help only with one of the records.
	partners []int
	skips    int
}

func (s step) share() Share { return s.after.minus(s.before) }

// real reports whether a share is worth a name, and is not noise.
func (s *timed) real(share Share) bool { return share.Value >= s.least && share.Value > share.Margin }

// leave gives up on a step, of which nothing can then be said.
func (s *timed) leave(step step) {
	if step.skips > 0 || step.share().Value >= largeShare {
		s.Ending = Unclear
	}
}

func (s *timed) split(whole step) {
	parts := [][]int{s.prior.half(whole.records, whole.skips)}
	if s.width > 1 && whole.skips == 0 {
		parts = nil
		for i := range s.width {
			parts = append(parts, s.prior.part(whole.records, float64(i+1)/float64(s.width+1)))
		}
		parts = slices.CompactFunc(parts, slices.Equal)
	}
	var sets [][]int
	for _, part := range parts {
		sets = append(sets, with(whole.base, part))
	}
	rest := whole
	rest.skips++
	for i, share := range s.measure(s.prior.trialsLeft(whole.records), sets...) {
		if share != nil {
			first := step{rest.base, without(sets[i], rest.base), rest.before, *share, whole.partners, 0}
			s.steps = append(s.steps, first)
			rest = step{sets[i], without(whole.records, parts[i]), *share, whole.after, whole.partners, 0}
		}
	}
	s.steps = append(s.steps, rest)
}

// prove tries a step of one record without the rest of its base.
func (s *timed) prove(last step) {
	group := with(last.partners, last.records)
	closed := s.measure(0, with(s.Taken, group))[0]
	if closed == nil {
		last.skips++
		s.leave(last)
		return
	}
	gain, expected := closed.minus(s.Closed), min(last.share().Value, 1-s.Closed.Value)
	switch {
	case s.real(gain) && gain.Value >= expected/2:
		s.accept(last, group, *closed)
	case expected >= largeShare && len(group) < mostTimedTogether && s.seekPartner(last, group, *closed):
	case s.real(gain):
		s.accept(last, group, *closed)
	}
}

func (s *timed) accept(last step, group []int, closed Share) {
	if len(last.partners) > 0 { // they may have seemed to matter by chance
		alone := s.measure(0, with(s.Taken, last.records))[0]
		if alone != nil && !s.real(closed.minus(*alone)) {
			group, closed = last.records, *alone
		}
	}
	s.Culprits = append(s.Culprits, Culprit{Records: without(group, s.Taken), Share: closed.minus(s.Closed)})
	s.Taken, s.Closed = with(s.Taken, group), closed
}

// seekPartner looks in a step's base for what its record needs.
func (s *timed) seekPartner(last step, group []int, alone Share) bool {
	base := with(s.Taken, group)
	// The end of the very last step is assumed until now.
	together := s.measure(0, with(last.base, last.records))[0]
	switch {
	case together == nil:
		s.leave(last)
		return false
	case !s.real(together.minus(last.before)):
		s.Ending = Elsewhere
		return false
	}
	s.steps = append(s.steps, step{base: base, records: without(last.base, base), before: alone, after: *together, partners: group})
	return true
}

func (s *timed) measure(left int, sets ...[]int) []*Share {
	unknown := slices.DeleteFunc(slices.Clone(sets), func(set []int) bool {
		_, known := s.known[keyOf(set)]
		return known
	})
	if len(unknown) > 0 && s.err == nil {
		var shares []*Share
		shares, s.err = s.timer(unknown, left)
		for i, share := range shares {
			s.known[keyOf(unknown[i])] = share
		}
	}
	shares := make([]*Share, len(sets))
	for i, set := range sets {
		shares[i] = s.known[keyOf(set)]
	}
	return shares
}
