package crosscheck

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/words"
	"github.com/proflens/proflens/profile"
)

// A comparison matches a listing's shares to our sites. A listing has no
// addresses, so it shows only that some rows have too much and others too little.
type comparison struct {
	*inquiry
	tool   string
	byLine bool
	rows   map[string]*row
	// unnamed is the row of the samples without a name. It is never nil.
	unnamed *row
	shares  map[*site]float64
	// homes holds the row that has our answer for a site, if there is one.
	homes map[*site]*row
	// moved marks the sites that were found under another row.
	moved map[*site]bool
}

func (q *inquiry) compareListing(tool string, listing *profile.Profile, wanted func(*row) bool) (t tally, subject string) {
	c := &comparison{
		inquiry: q, tool: tool, rows: map[string]*row{}, unnamed: &row{},
		shares: q.sharesFor(listing.Events[0].Name), homes: map[*site]*row{}, moved: map[*site]bool{},
	}
	rows := c.index(listedRows(listing, 0))
	for _, s := range q.sites {
		if home := c.homeOf(s); home != nil {
			c.homes[s] = home
			home.surplus -= c.shares[s]
		}
	}
	c.poolAliases()
	suspects := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.surplus <= r.slack() || !wanted(r) })
	t = tally{compared: len(rows), differing: len(suspects)}
	if len(suspects) > 0 {
		c.reproduce(suspects)
		c.blame(suspects, rows)
	}
	if tool == perfName {
		c.account()
	}
	if c.byLine {
		return t, "lines"
	}
	return t, "functions"
}

// sharesFor weighs the sites by the event of this name, or else by the first that has samples.
func (q *inquiry) sharesFor(name string) map[*site]float64 {
	totals := make([]float64, len(q.profile.Events))
	for _, s := range q.sites {
		for event, value := range s.values {
			totals[event] += float64(value)
		}
	}
	event := slices.IndexFunc(q.profile.Events, func(e profile.Event) bool { return e.Name == name })
	if event < 0 || totals[event] == 0 {
		event = slices.IndexFunc(totals, func(total float64) bool { return total > 0 })
	}
	shares := map[*site]float64{}
	for _, s := range q.sites {
		if event >= 0 {
			shares[s] = float64(s.values[event]) / totals[event]
		}
	}
	return shares
}

// index joins the rows that differ only in spelling, and returns the named
// ones, largest first.
func (c *comparison) index(listed []*row) (rows []*row) {
	var lines float64
	for _, r := range listed {
		if r.isLine {
			lines += r.share
		}
	}
	c.byLine = slices.ContainsFunc(listed, func(r *row) bool { return r.isLine }) && !slices.ContainsFunc(listed, func(r *row) bool { return !r.isLine && r.label != "" && r.share > lines })
	for _, r := range listed {
		key, into := c.spell(r.label), c.unnamed
		if r.label != "" && (r.isLine || !c.byLine) {
			if into = c.rows[key]; into == nil {
				into = &row{label: r.label}
				c.rows[key], rows = into, append(rows, into)
			}
		}
		into.share, into.surplus, into.parts = into.share+r.share, into.surplus+r.share, into.parts+r.parts
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(b.share, a.share) })
	return rows
}

// ours returns our answer for a site, and the others that are right too.
func (c *comparison) ours(s *site) []string {
	if c.byLine {
		return innermostLine(s.frames())
	}
	return append(namesOf(s.Symbol), c.synonyms(s)...)
}

func (c *comparison) homeOf(s *site) *row {
	answers := c.ours(s)
	if len(answers) == 0 {
		return c.unnamed
	}
	for _, answer := range answers {
		if r := c.rows[c.spell(answer)]; r != nil {
			return r
		}
	}
	return nil
}

// poolAliases moves sites among the rows that are all right for them.
func (c *comparison) poolAliases() {
	for _, s := range c.sites {
		home := c.homes[s]
		if home == nil || home.surplus >= -home.slack() {
			continue
		}
		for _, answer := range c.ours(s) {
			if r := c.rows[c.spell(answer)]; r != nil && r != home && r.surplus > r.slack() {
				home.surplus, r.surplus, c.homes[s] = home.surplus+c.shares[s], r.surplus-c.shares[s], r
				break
			}
		}
	}
}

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
	d := dispute{tool: c.tool, kind: KindFunction, site: s, claimed: m.row.label, actual: s.name(), samples: s.samples, guess: m.guess, listed: true}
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

// blame reports the surplus that no fault reproduces, against the function that misses most.
func (c *comparison) blame(suspects, rows []*row) {
	if c.isFiltered(rows) {
		c.result.Warnings = append(c.result.Warnings, "the listing's shares are all larger than ours by one factor, "+
			"as when it was made with a filter; its names were compared, but give the same filter to compare the shares")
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
			if likely = missing[0]; len(missing) > 1 {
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
