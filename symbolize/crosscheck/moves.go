package crosscheck

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// missing reports whether the listing lacks a site's share where we would put it.
func (c *comparison) missing(s *site) bool {
	home := c.homes[s]
	return !c.moved[s] && (home == nil || home.surplus < -home.slack() || home == c.unnamed && home.parts == 0)
}

// A move is a site's samples going to the row that a fault would give them.
type move struct {
	site  *site
	row   *row
	guess guess
}

// reproduce replays every fault on the sites that are missing. A fault stands if
// the rows that it names have the surplus for it; the one that accounts for most goes first.
func (c *comparison) reproduce(suspects []*row) {
	var moves []move
	for _, s := range c.sitesWhere(c.missing) {
		var guesses []guess
		if c.byLine {
			guesses = c.frameGuesses(s, innermostLine)
		} else {
			guesses = c.nameGuesses(s)
		}
		for _, g := range guesses {
			if r := c.rows[c.spell(g.answer)]; r != nil && r.surplus > r.slack() && r != c.homes[s] {
				moves = append(moves, move{s, r, g})
			}
		}
	}
	byFault := groupBy(moves, func(m move) fault { return m.guess.fault })
	reach := map[fault]float64{}
	for _, group := range byFault {
		for _, ofSite := range groupBy(group, func(m move) *site { return m.site }) {
			reach[group[0].guess.fault] += math.Min(c.shares[ofSite[0].site], ofSite[0].row.surplus)
		}
	}
	slices.SortStableFunc(byFault, func(a, b []move) int { return cmp.Compare(reach[b[0].guess.fault], reach[a[0].guess.fault]) })
	for _, m := range slices.Concat(byFault...) {
		if c.missing(m.site) && c.shares[m.site] <= m.row.surplus+m.row.slack() && slices.Contains(suspects, m.row) {
			c.apply(m)
		}
	}
}

func (c *comparison) apply(m move) {
	s := m.site
	c.moved[s], m.row.surplus = true, m.row.surplus-c.shares[s]
	if home := c.homes[s]; home != nil {
		home.surplus += c.shares[s]
	}
	d := dispute{tool: c.tool, kind: KindFunction, site: s, claimed: m.row.label, actual: s.name(),
		samples: s.samples, guess: m.guess, listed: true}
	if c.byLine {
		d.kind, d.actual = KindLine, cmp.Or(strings.Join(c.ours(s), ""), unknownName)
	}
	if m.row == c.unnamed {
		d.kind, d.claimed = KindMissingName, unknownName
	} else {
		s.votes = append(s.votes, vote{c.tool, d.kind, d.claimed, false})
	}
	c.disputes = append(c.disputes, d)
}

// forgiveSpelling takes a row that no fault gives for a missing function, if
// their names differ only within brackets: another demangler wrote the listing.
func (c *comparison) forgiveSpelling(suspects []*row) {
	byOutline := map[string][]*row{}
	for _, r := range suspects {
		key := outline(c.spell(r.label))
		byOutline[key] = append(byOutline[key], r)
	}
	for _, s := range c.sitesWhere(func(s *site) bool { return c.homes[s] == nil && !c.moved[s] && s.Symbol != nil }) {
		for _, r := range byOutline[outline(c.spell(s.Symbol.Name))] {
			if strings.ContainsAny(r.label, "<({[") && c.shares[s] <= r.surplus+r.slack() {
				c.homes[s], r.surplus = r, r.surplus-c.shares[s]
				break
			}
		}
	}
}

// blame reports the surplus that no fault reproduces, against the function that misses most.
func (c *comparison) blame(suspects, rows []*row) {
	if c.isFiltered(rows) {
		c.result.Diagnostics.Add(warn.FilteredListing.New())
		return
	}
	missing := groupBy(c.sitesWhere(c.missing), func(s *site) string { return strings.Join(c.ours(s), " ") })
	slices.SortStableFunc(missing, func(a, b []*site) int { return cmp.Compare(samplesOf(b), samplesOf(a)) })
	slices.SortStableFunc(suspects, func(a, b *row) int { return cmp.Compare(b.surplus, a.surplus) })
	for _, r := range suspects {
		if r.surplus <= r.slack() || len(c.sites) == 0 {
			continue
		}
		likely := c.sites[:1]
		if len(missing) > 0 {
			likely = missing[0]
			if len(missing) > 1 {
				missing = missing[1:]
			}
		}
		how := fmt.Sprintf("The listing gives it %s of the whole, and we find %s there. The samples that it lacks most are these.",
			words.Percent(r.share), words.Percent(max(r.share-r.surplus, 0)))
		surplus := r.surplus
		c.apply(move{likely[0], r, guess{fault: unexplained}})
		d := &c.disputes[len(c.disputes)-1]
		d.samples, d.remark = max(1, int64(math.Round(surplus*float64(c.result.Samples)))), how
	}
}

// isFiltered reports whether the rows are ours, scaled up.
func (c *comparison) isFiltered(rows []*row) bool {
	var theirs, ours float64
	for _, r := range rows {
		theirs, ours = theirs+r.share, ours+r.share-r.surplus
	}
	return len(rows) > 1 && ours > 0 && theirs > 1.001*ours && !slices.ContainsFunc(rows, func(r *row) bool {
		return math.Abs(r.share-(r.share-r.surplus)*theirs/ours) > r.slack()+0.01*r.share
	})
}

// account settles the sites that no wrong row took: the listing confirms them,
// has them without a name, or leaves them out.
func (c *comparison) account() {
	for _, s := range c.sites {
		switch home := c.homes[s]; {
		case c.moved[s]:
		case c.missing(s) && s.Symbol != nil && !c.byLine && c.shares[s] <= c.unnamed.surplus+c.unnamed.slack() && c.unnamed.parts > 0:
			// A listing without any name may not be by function at all.
			if why := c.whyNameless(s); why.fault != unexplained || len(c.rows) > 0 {
				c.apply(move{s, c.unnamed, why})
			}
		case home == nil || home == c.unnamed && (home.parts == 0 || s.unreadable()):
			s.unverified = s.samples
		case home != c.unnamed && !c.byLine:
			c.noteFolding(dispute{tool: c.tool, site: s, claimed: home.label, samples: s.samples, listed: true})
		}
	}
	for _, d := range c.disputes {
		if d.listed && d.kind == KindFunction && !d.isDisagreement() {
			d.site.unverified = d.site.samples
		}
	}
}
