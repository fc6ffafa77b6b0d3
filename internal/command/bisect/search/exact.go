package search

import (
	"errors"
	"slices"
)

// An Answer is a judge's word on a trial.
type Answer int

// The answers.
const (
	Skip Answer = iota
	Good
	Bad
)

// A Question is a trial for a judge.
type Question struct {
	// Taken are the records that come from the good profile.
	Taken []int
	// Repeat counts how often it was asked before. A repeat needs a fresh answer.
	Repeat int
	// Left guesses how many trials will follow.
	Left int
}

const (
	// A fault that needs more records than this, or has more culprits, is spread.
	mostTogether, mostCulprits = 8, 32
	mostSkips                  = 12
	mostContradictions         = 4
)

// Exact finds culprits until taking them makes the bad profile good. It
// assumes that a bad record never cures another. The caller has checked both ends.
func Exact(prior Prior, judge func(Question) (Answer, error)) (Findings, error) {
	s := &exact{prior: prior, judge: judge, answers: map[string][]Answer{keyOf(prior.all()): {Bad}}}
	s.run()
	if s.err != nil {
		s.Ending = Cut
	}
	return s.Findings, s.err
}

// In an exact search, each set is of the records that stay bad.
type exact struct {
	Findings
	prior   Prior
	judge   func(Question) (Answer, error)
	answers map[string][]Answer
	sawGood bool
	left    int
	// err makes every later answer Skip.
	err error
}

var (
	errContradiction = errors.New("the judge changed its answer")
	errSpread        = errors.New("too many records are needed")
	errSkipped       = errors.New("too many trials were skipped")
)

func (s *exact) run() {
	rest := s.prior.all()
	var cleared []int // good together
	for s.Contradictions < mostContradictions {
		s.left = 0
		answer, tried := s.insist(rest, rest)
		switch {
		case answer == Good:
			s.Ending, s.Taken = Explained, without(s.prior.all(), tried)
			return
		case answer == Skip:
			s.Ending = Unclear
			return
		case len(rest) == 0:
			s.Ending = Elsewhere
			return
		case len(s.Culprits) == mostCulprits:
			s.Ending = Spread
			return
		}
		culprit, remove, good, err := s.isolate(cleared, without(rest, cleared))
		cleared = good
		switch {
		case errors.Is(err, errContradiction):
			continue
		case errors.Is(err, errSpread):
			s.Ending = Spread
			return
		case err != nil || s.err != nil:
			s.Ending = Unclear
			return
		case !s.sawGood && s.ask(nil) == Bad: // then any record would have seemed guilty
			s.Ending = Elsewhere
			return
		}
		s.Culprits, rest = append(s.Culprits, culprit), without(rest, remove)
	}
	s.Ending = Inconsistent
}

// isolate finds a culprit, given that cleared is good and is bad with the
// candidates. It also returns the records whose removal disarms the culprit,
// and some that are good together.
func (s *exact) isolate(cleared, candidates []int) (c Culprit, remove, good []int, err error) {
	if len(candidates) == 0 {
		s.Contradictions++
		return c, nil, nil, errContradiction
	}
	remove, good = s.narrow(nil, cleared, candidates)
	partners := good
	for found := remove; ; found, partners = s.narrow(c.Records, nil, partners) {
		c.Records, c.Unresolved = with(c.Records, found), c.Unresolved || len(found) > 1
		if len(found) > mostTogether {
			return c, nil, nil, errSkipped
		}
		s.left = 1
		answer, _ := s.insist(c.Records, without(s.prior.all(), c.Records))
		switch {
		case answer == Skip:
			c.Unresolved = true
			return c, remove, good, nil
		case answer == Bad:
			return s.minimal(c, remove, good)
		// One wrong "bad" would send the search after partners that do not exist.
		case s.askAgain(with(partners, c.Records)) == Good || len(partners) == 0:
			s.Contradictions++
			return c, nil, nil, errContradiction
		case len(c.Records) >= mostTogether:
			return c, nil, nil, errSpread
		}
	}
}

// minimal checks that each record is needed, because one wrong "good" would
// have added an innocent one.
func (s *exact) minimal(c Culprit, remove, good []int) (_ Culprit, _, _ []int, _ error) {
	for _, record := range c.Records {
		if rest := without(c.Records, []int{record}); !c.Unresolved && len(rest) > 0 && s.askAgain(rest) == Bad {
			s.Contradictions++
			c.Records, remove, good = rest, rest[len(rest)-1:], nil
		}
	}
	return c, remove, good, nil
}

// narrow halves the candidates, given that fixed and good are good together and
// bad with the candidates. That still holds of what it returns.
func (s *exact) narrow(fixed, good, candidates []int) (found, larger []int) {
	for skips := 0; len(candidates) > 1 && skips < mostSkips && s.err == nil; {
		s.left = s.prior.trialsLeft(candidates) + 1
		half := s.prior.half(candidates, skips)
		switch s.ask(with(fixed, good, half)) {
		case Bad:
			candidates, skips = half, 0
		case Good:
			good, candidates, skips = with(good, half), without(candidates, half), 0
		case Skip:
			skips++
		}
	}
	return candidates, good
}

// insist asks about a set, and if that is skipped, about it with one of the
// coldest spare records switched. That record may itself be guilty, so the
// answer that it could have caused must come twice.
func (s *exact) insist(set, spare []int) (_ Answer, tried []int) {
	if answer := s.ask(set); answer != Skip {
		return answer, set
	}
	seen := false
	for i := len(spare) - 1; i >= max(0, len(spare)-mostSkips); i-- {
		tried, doubtful := with(set, spare[i:i+1]), Bad
		if slices.Contains(set, spare[i]) {
			tried, doubtful = without(set, spare[i:i+1]), Good
		}
		answer := s.ask(tried)
		if answer != Skip && (answer != doubtful || seen) {
			return answer, tried
		}
		seen = seen || answer == doubtful
	}
	return Skip, nil
}

func (s *exact) ask(set []int) Answer {
	if known := s.answers[keyOf(set)]; len(known) > 0 && s.err == nil {
		return known[len(known)-1]
	}
	return s.askAgain(set)
}

func (s *exact) askAgain(set []int) Answer {
	if s.err != nil {
		return Skip
	}
	key := keyOf(set)
	answer, err := s.judge(Question{without(s.prior.all(), set), len(s.answers[key]), s.left})
	if s.err = err; err != nil {
		return Skip
	}
	s.answers[key], s.sawGood = append(s.answers[key], answer), s.sawGood || answer == Good
	return answer
}
