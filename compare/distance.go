package compare

import (
	"math"
	"slices"

	"github.com/proflens/proflens/profile"
)

// A pair is two sides of a table.
type pair struct {
	*table
	base, test *tally
}

func (t *table) pair(base, test int) pair { return pair{t, t.sides[base], t.sides[test]} }

// distance is 1 − Σ min(p, q) for two distributions. It is summed as half the
// absolute differences, which gives exactly 0 for equal ones.
func distance(p, q []float64) float64 {
	var sum float64
	for i := range p {
		sum += math.Abs(p[i] - q[i])
	}
	return min(sum/2, 1)
}

// distance counts the unnamed code of one file as one row, and so too all that
// a listing left out.
func (p pair) distance() float64 {
	return min(distance(p.base.shares, p.test.shares)+math.Abs(p.base.omitted-p.test.omitted)/2, 1)
}

// weighted reports whether a side has weights but no sample counts.
func (p pair) weighted() bool { return p.base.event().Weighted || p.test.event().Weighted }

func (p pair) truncated() bool { return p.base.omitted > 0 || p.test.omitted > 0 }

// slack is the weight on which one side could still overlap with the other.
type slack struct {
	// hidden is weight without a name. It may be anything.
	hidden float64
	// excess is named weight beyond the other side's. Only hidden weight can match it.
	excess float64
}

func mostOverlap(a, b slack) float64 {
	return min(a.hidden+a.excess, b.hidden+b.excess, a.hidden+b.hidden)
}

// bounds are the least and the greatest distance that the samples could show
// if all of them had names and none were left out.
func (p pair) bounds() (low, high float64) {
	// Unnamed code can only be code of its own file. What a listing left out can be any.
	byFile := !p.truncated() && p.by != ByDSO && !slices.ContainsFunc(p.rows, func(r row) bool { return r.role == "" && !r.unknown })
	groups := map[string]int{"": 0}
	room := [][2]slack{{{hidden: p.base.omitted}, {hidden: p.test.omitted}}}
	var named float64
	for i, r := range p.rows {
		group := 0
		if byFile {
			if _, ok := groups[r.role]; !ok {
				groups[r.role] = len(room)
				room = append(room, [2]slack{})
			}
			group = groups[r.role]
		}
		base, test := p.base.shares[i], p.test.shares[i]
		if r.unknown {
			room[group][0].hidden += base
			room[group][1].hidden += test
			continue
		}
		named += min(base, test)
		room[group][0].excess += p.test.couldMatch(base, test)
		room[group][1].excess += p.base.couldMatch(test, base)
	}
	possible := named
	for _, sides := range room {
		possible += mostOverlap(sides[0], sides[1])
	}
	d := p.distance()
	return min(max(1-possible, 0), d), max(min(1-named-p.unnamedOverlap(), 1), d)
}

// couldMatch is how much more of a row's share on the other side this side may
// hold unseen, beyond its own.
func (s *tally) couldMatch(other, own float64) float64 {
	switch {
	case s.omitted == 0:
		return max(other-own, 0)
	case own == 0:
		return min(other, s.ceiling)
	}
	return 0
}

// unnamedOverlap is the overlap of unnamed samples that fall in the same bytes
// of the same file, and so in the same function whatever it is called.
func (p pair) unnamedOverlap() float64 {
	const bytesPerSpot = 64
	type spot struct {
		path, buildID string
		file          profile.FileID
		offset        uint64
	}
	numbers := map[spot]int{}
	var shares [][2]float64
	for side, tally := range []*tally{p.base, p.test} {
		tally.eachSample(func(l *profile.Location, row int32, share float64) {
			if !p.rows[row].unknown || l.Address == 0 || l.Mapping == nil || l.Mapping.Doubt != "" {
				return
			}
			key := spot{buildID: l.Mapping.BuildID, offset: l.Mapping.FileOffset(l.Address) / bytesPerSpot}
			if key.buildID == "" {
				key.path, key.file = l.Mapping.Path, l.Mapping.File
			}
			if _, ok := numbers[key]; !ok {
				numbers[key] = len(shares)
				shares = append(shares, [2]float64{})
			}
			shares[numbers[key]][side] += share
		})
	}
	var overlap float64
	for _, share := range shares {
		overlap += min(share[0], share[1])
	}
	return overlap
}

func (s *tally) unnamedShare(rows []row) float64 {
	var share float64
	for i := range rows {
		if rows[i].unknown {
			share += s.shares[i]
		}
	}
	return share
}

// mostUnnamed is the share without names beyond which rows say little about a side.
const mostUnnamed = 0.5

// wellNamed reports whether both sides are whole and mostly have names.
func (p pair) wellNamed() bool {
	return !p.truncated() && p.base.unnamedShare(p.rows) <= mostUnnamed && p.test.unnamedShare(p.rows) <= mostUnnamed
}
