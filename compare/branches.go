package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
)

// A BranchResult lists the hot decisions that two profiles make differently.
type BranchResult struct {
	// Flipped are the conditions that mostly go one way in the base and another
	// in the test, and Retargeted the indirect calls that do. The hottest come first.
	Flipped    []Reversal `json:"flipped"`
	Retargeted []Reversal `json:"retargeted"`
	// Compared counts the hot conditions that both sides saw often enough. Untold
	// counts those among them whose code differs too much between builds to tell.
	Compared    int             `json:"compared"`
	Untold      int             `json:"untold"`
	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// A Reversal is a decision whose usual outcome changed.
type Reversal struct {
	// Name is FILE:LINE, or for a compiler profile FUNCTION+OFFSET.
	Name     string `json:"name"`
	Function string `json:"function"`
	// Weight is the greater of its two shares of all conditions, or of all calls.
	Weight float64 `json:"weight"`
	Base   Usual   `json:"base"`
	Test   Usual   `json:"test"`
	// MayBeDirect is set for a call of a compiler profile that has one callee on
	// each side. An edit or a renamed function looks the same.
	MayBeDirect bool `json:"may_be_direct,omitempty"`
}

// Usual is a decision's most frequent outcome on one side.
type Usual struct {
	// Outcome is a callee, or where control goes, such as "line 12".
	Outcome string  `json:"outcome"`
	Share   float64 `json:"share"`
	// OtherShare is the same outcome's share on the other side.
	OtherShare float64 `json:"other_share"`
	// Count is how often the decision was seen made.
	Count uint64 `json:"count"`
}

const (
	// hotDecision is the least share of all decisions that is worth reporting.
	hotDecision = 0.001
	// leastSwing is how far an outcome's share must fall.
	leastSwing = 0.3
	// leastCoverageOfTest is how much of a function must show a test for its bias to be known.
	leastCoverageOfTest = 0.8
	// majorityZ is about 99.5%, one-sided, on each of the two sides.
	majorityZ = 2.6
)

// Branches compares how two profiles decide. It counts a branch stack as one
// observation, however often a branch recurs in it.
func Branches(base, test *lbr.Decisions, opts Options) *BranchResult {
	result := &BranchResult{Flipped: []Reversal{}, Retargeted: []Reversal{}}
	result.Diagnostics = warn.Of(slices.Concat(base.Warnings, test.Warnings), slices.Concat(base.Diagnostics, test.Diagnostics))
	result.Warnings = result.Diagnostics.Messages()
	base, test = keptDecisions(opts.Filter, base), keptDecisions(opts.Filter, test)
	result.compareConditions(base.Conditionals, test.Conditionals, opts)
	result.compareCalls(base.Calls, test.Calls, opts)
	for _, list := range []*[]Reversal{&result.Flipped, &result.Retargeted} {
		slices.SortFunc(*list, func(a, b Reversal) int {
			return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Name, b.Name),
				cmp.Compare(a.Function, b.Function), cmp.Compare(a.Base.Outcome, b.Base.Outcome))
		})
		*list = limited(*list, opts.Limit)
	}
	return result
}

// A vote is how one side made one decision.
type vote[Outcome comparable] struct {
	lbr.Site
	lbr.Position
	counts  map[Outcome]uint64
	total   uint64
	samples int64
}

func (v *vote[Outcome]) add(outcome Outcome, count uint64, samples int64) {
	if v.counts == nil {
		v.counts = map[Outcome]uint64{}
	}
	v.counts[outcome] += count
	v.total += count
	v.samples = max(v.samples, samples)
}

func (v *vote[Outcome]) share(outcome Outcome) float64 {
	return fraction(float64(v.counts[outcome]), float64(v.total))
}

// enough reports whether a unanimous vote would be a majority.
func (v *vote[Outcome]) enough() bool { return float64(v.samples) > majorityZ*majorityZ }

// majority returns the outcome that surely makes up over half, if one does.
func (v *vote[Outcome]) majority() (usual Outcome, sure bool) {
	for outcome := range v.counts {
		if (v.share(outcome)-0.5)*2*math.Sqrt(float64(v.samples)) > majorityZ {
			return outcome, true
		}
	}
	return usual, false
}

// reversed returns each side's usual outcome, if they surely differ.
func reversed[Outcome comparable](base, test *vote[Outcome]) (was, now Outcome, ok bool) {
	was, baseSure := base.majority()
	now, testSure := test.majority()
	return was, now, baseSure && testSure && base.share(was)-test.share(was) >= leastSwing && was != now
}

func reversal[Outcome comparable](base, test *vote[Outcome], was, now Outcome,
	name func(*vote[Outcome], Outcome) string, opts Options) Reversal {
	r := Reversal{
		Name: fmt.Sprintf("%s:%d", test.File, test.Line), Function: opts.spell(test.Function),
		Base: Usual{name(test, was), base.share(was), test.share(was), base.total},
		Test: Usual{name(test, now), test.share(now), base.share(now), test.total},
	}
	if test.File == "" {
		r.Name = fmt.Sprintf("%s+%d", r.Function, test.Offset)
	}
	return r
}

// A successor is a destination, and within one build also which way the branch went.
type successor struct {
	lbr.Destination
	taken bool
}

// A conditionKey is an instruction where both sides ran the same build, and
// otherwise a whole line: builds split and join the tests within one.
type conditionKey struct {
	lbr.Site
	build   string
	address uint64
}

func conditionVotes(branches, others []lbr.Conditional) (votes map[conditionKey]*vote[successor], total float64) {
	shared := map[string]bool{}
	for _, other := range others {
		shared[other.Build] = true
	}
	votes = map[conditionKey]*vote[successor]{}
	for _, branch := range branches {
		key, sameBuild := conditionKey{Site: branch.Site}, shared[branch.Build]
		if sameBuild {
			key.build, key.address = branch.Build, branch.Address
		}
		if votes[key] == nil {
			votes[key] = &vote[successor]{Site: branch.Site, Position: branch.Position}
		}
		if !sameBuild && branch.Coverage < leastCoverageOfTest {
			votes[key].add(successor{}, 0, 0) // some outcomes are unknown
		}
		for i, w := range []lbr.Way{branch.NotTaken, branch.Taken} {
			total += float64(w.Count)
			if sameBuild || w.Kind != lbr.ToNextTest {
				votes[key].add(successor{w.Destination, sameBuild && i == 1}, w.Count, branch.Samples)
			}
		}
	}
	return votes, total
}

func (r *BranchResult) compareConditions(base, test []lbr.Conditional, opts Options) {
	baseVotes, baseTotal := conditionVotes(base, test)
	testVotes, testTotal := conditionVotes(test, base)
	for key, b := range baseVotes {
		t := testVotes[key]
		if t == nil || !b.enough() || !t.enough() {
			continue
		}
		weight := max(float64(b.total)/baseTotal, float64(t.total)/testTotal)
		if weight < hotDecision {
			continue
		}
		r.Compared++
		if key.build == "" && (!sameSuccessors(b, t) || !sameSuccessors(t, b)) {
			r.Untold++
		} else if was, now, ok := reversed(b, t); ok {
			flip := reversal(b, t, was, now, successorName, opts)
			flip.Weight = weight
			if flip.Base.Outcome == flip.Test.Outcome {
				flip.Base.Outcome, flip.Test.Outcome = takenName(was), takenName(now)
			}
			r.Flipped = append(r.Flipped, flip)
		}
	}
}

// sameSuccessors reports whether b's code can go wherever a's does, and all of that is known.
func sameSuccessors(a, b *vote[successor]) bool {
	for w := range a.counts {
		if _, possible := b.counts[w]; !possible || w.Kind == lbr.ToUnknown {
			return false
		}
	}
	return len(a.counts) > 1
}

func successorName(v *vote[successor], w successor) string {
	switch w.Kind {
	case lbr.ToLine:
		return fmt.Sprintf("line %d", v.Line+w.Lines)
	case lbr.ToCaller:
		return "return"
	case lbr.ToNextTest:
		return "the line's next test"
	}
	return takenName(w)
}

func takenName(w successor) string {
	if w.taken {
		return "taken"
	}
	return "not taken"
}

func keptDecisions(f Filter, d *lbr.Decisions) *lbr.Decisions {
	if len(f.DSOs)+len(f.Symbols) == 0 {
		return d
	}
	keeps := f.CodeKeeper()
	return &lbr.Decisions{
		Conditionals: slices.DeleteFunc(slices.Clone(d.Conditionals), func(c lbr.Conditional) bool { return !keeps(c.Mapping, c.Symbol) }),
		Calls:        slices.DeleteFunc(slices.Clone(d.Calls), func(c lbr.Call) bool { return !keeps(c.Mapping, c.Symbol) }),
	}
}
